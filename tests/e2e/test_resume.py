"""Replaying into a used store: whatever happened in between, nothing is lost or applied twice."""

import gzip
import random
import signal

import pytest

from replaying import changes_in, finish, random_lines, read_until, stats_of, stored_changes, write

LINES = random_lines(12_000)
FIRST, SECOND, THIRD = LINES[:5000], LINES[5000:9000], LINES[9000:]


@pytest.fixture(scope="module")
def clean(accrete):
    return accrete("replay", "-", stdin="".join(LINES)).stdout


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def replay(accrete, tmp_path, store):
    def run(lines, *options, status=0):
        trace = write(tmp_path / "trace", lines)
        return accrete("replay", trace, "--store", store, *options, status=status)

    return run


@pytest.mark.parametrize("options", [[], ["--append"], ["--sort"]])
def test_a_grown_file_resumes(accrete, replay, store, clean, options):
    runs = [replay(lines, *options) for lines in (FIRST, FIRST + SECOND, LINES, LINES)]
    assert "after 5000 records" in runs[1].stderr
    assert "".join(run.stdout for run in runs) == clean
    assert stats_of(accrete, store)["events"] == len(LINES)


def test_a_file_resumes_after_being_compressed_and_saved_otherwise(accrete, replay, tmp_path, store, clean):
    printed = replay(FIRST).stdout
    text = "src,dst,time\r\n" + "".join(LINES).replace(" ", ",").replace("\n", "\r\n")
    (tmp_path / "trace.gz").write_bytes(gzip.compress(text.encode()))
    assert printed + accrete("replay", tmp_path / "trace.gz", "--store", store).stdout == clean


def test_a_mended_file_resumes(accrete, replay, store, clean):
    spoiled = [*FIRST, "a b never\n", *SECOND, *THIRD]
    stopped = replay(spoiled, status=1)
    assert "trace:5001: " in stopped.stderr
    assert "never" in stopped.stderr
    assert stats_of(accrete, store)["events"] == 5000
    assert replay(spoiled, status=1).stdout == ""
    assert stopped.stdout + replay(LINES).stdout == clean


def test_skipped_lines_are_not_counted_again(accrete, replay, store, clean):
    spoiled = [*FIRST, "a b never\n", *SECOND]
    printed = replay(spoiled, "--skip-bad").stdout
    assert printed + replay(spoiled + THIRD).stdout == clean
    assert stats_of(accrete, store)["skipped"] == 1


OTHER_TRACES = {
    "the next part": SECOND,
    "shorter": FIRST[:-1],
    "another id": ["98 99 1700000000\n", *LINES[1:]],
    "another time": [*FIRST[:-1], FIRST[-1].replace("\n", ".5\n"), *SECOND],
    "another order": [FIRST[1], FIRST[0], *LINES[2:]],
}


@pytest.mark.parametrize("other", OTHER_TRACES)
def test_another_file_is_refused_and_changes_nothing(accrete, replay, store, clean, other):
    printed = replay(FIRST).stdout
    before = stats_of(accrete, store)
    refused = replay(OTHER_TRACES[other], status=1)
    assert "--append" in refused.stderr
    assert refused.stdout == ""
    assert stats_of(accrete, store) == before
    assert printed + replay(LINES).stdout == clean


def test_stdin_needs_append(accrete, replay, store, clean):
    printed = replay(FIRST).stdout
    rest = "".join(SECOND + THIRD)
    assert "--append" in accrete("replay", "-", "--store", store, stdin=rest, status=1).stderr
    assert printed + accrete("replay", "-", "--store", store, "--append", stdin=rest).stdout == clean


@pytest.mark.parametrize("options", [[], ["--append"]])
@pytest.mark.parametrize("start", [SECOND, FIRST + SECOND], ids=["latest input", "all input"])
def test_an_appended_file_resumes_too(accrete, replay, store, clean, start, options):
    printed = replay(FIRST).stdout + replay(SECOND, "--append").stdout
    assert accrete("replay", write(store.parent / "empty", []), "--store", store, "--append").stdout == ""
    assert replay(start, *options).stdout == ""
    assert printed + replay(start + THIRD, *options).stdout == clean
    assert stats_of(accrete, store)["events"] == len(LINES)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_the_rerun_prints_the_rest(accrete, tmp_path, store, clean, number):
    trace = write(tmp_path / "trace", LINES)
    process = accrete.start("replay", trace, "--store", store, "--speed", "20")
    printed = read_until(process.stdout.fileno(), '"seq":10,')
    process.send_signal(number)
    printed += finish(process)[0]
    assert process.returncode == 0
    assert 0 < stats_of(accrete, store)["events"] < len(LINES)
    assert printed + accrete("replay", trace, "--store", store).stdout == clean


def test_kills_leave_the_changes_of_one_clean_run(accrete, tmp_path, store):
    lines = random_lines(150_000)
    trace = write(tmp_path / "trace", lines)
    options = ["--window", "10h", "--repeats", "sum"]
    clean = accrete("replay", trace, *options).stdout
    rng = random.Random(1)
    stored = ""
    for _ in range(8):
        process = accrete.start("replay", trace, "--store", store, "--speed", "20000", *options)
        seq = stored.count("\n") + rng.randrange(1, 3000)
        printed = read_until(process.stdout.fileno(), f'"seq":{seq},')
        process.kill()
        printed += finish(process)[0]
        earlier, stored = stored, stored_changes(accrete, store)
        assert stored.startswith(earlier + printed)
        assert clean.startswith(stored)
        assert changes_in(stored[stored.rindex('{"seq"') :])[0]["last"]
        accrete("verify", "--store", store)
        if clean.count("\n") - stored.count("\n") < 3000:
            break
    accrete("replay", trace, "--store", store, "--quiet")
    assert stored_changes(accrete, store) == clean
    assert stats_of(accrete, store)["events"] == len(lines)
