"""Each way for the pipeline's threads to meet and part. tools/test also runs these under ThreadSanitizer,
whose report shows as an unexpected exit status."""

import gzip
import resource
import signal

import pytest

from replaying import WAIT_S, finish, random_lines, read_until, stored_changes, write

LINES = random_lines(12_000)
OPTIONS = ["--window", "1h"]


@pytest.fixture(scope="module")
def clean(accrete):
    return accrete("replay", "-", *OPTIONS, stdin="".join(LINES)).stdout


@pytest.fixture
def replay(tmp_path):
    return ["replay", write(tmp_path / "trace", LINES), "--store", tmp_path / "store", *OPTIONS]


def test_a_signal_a_backup_and_a_resumed_run(accrete, replay, tmp_path, clean):
    process = accrete.start(*replay, "--speed", "1000")
    printed = read_until(process.stdout.fileno(), '"seq":1000,')
    accrete("backup", "--store", tmp_path / "store", tmp_path / "copy")
    process.send_signal(signal.SIGTERM)
    rest, log = finish(process)
    assert process.returncode == 0, log
    assert printed + rest + accrete(*replay).stdout == clean


def test_the_reading_thread_fails(accrete, replay, tmp_path, clean):
    (tmp_path / "trace").write_bytes(gzip.compress("".join(LINES).encode())[:-5000])
    assert clean.startswith(accrete(*replay, status=1).stdout)


def test_the_engine_thread_fails(accrete, replay, tmp_path, clean):
    write(tmp_path / "trace", [*LINES[:6000], "late edge 1\n", *LINES[6000:]])
    stopped = accrete(*replay, status=1)
    assert "trace:6001: " in stopped.stderr
    assert stopped.stdout + accrete(*replay, "--skip-bad").stdout == clean


def test_the_writing_thread_cannot_print(accrete, replay, tmp_path, clean):
    process = accrete.start(*replay)
    read_until(process.stdout.fileno(), '"seq":10,')
    process.stdout.close()
    assert process.wait(WAIT_S) == 1, process.stderr.read()
    assert clean.startswith(stored_changes(accrete, tmp_path / "store"))


def test_the_writing_thread_cannot_store(accrete, replay, clean):
    process = accrete.start(
        *replay, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19,) * 2)
    )
    printed, log = finish(process)
    assert process.returncode == 1, log
    assert printed + accrete(*replay).stdout == clean
