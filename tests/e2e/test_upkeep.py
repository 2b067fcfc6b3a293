"""Looking after a store: bounded history, a memory budget and backups."""

import os
import re
import subprocess

import pytest

from replaying import changes_in, members_of, random_lines, read_until, stats_of, stored_changes, write


def test_old_changes_are_dropped_and_a_reader_is_told(accrete, tmp_path):
    lines = random_lines(20_000)
    store = tmp_path / "store"
    printed = ""
    for end in range(2000, len(lines) + 1, 2000):
        trace = write(tmp_path / "trace", lines[:end])
        printed += accrete("replay", trace, "--store", store, "--history", "16KiB").stdout
    assert printed == accrete("replay", trace).stdout

    kept = accrete("export", "--store", store, "changes")
    dropped = changes_in(kept.stdout)[0]["seq"] - 1
    assert dropped > 0
    assert printed.endswith(kept.stdout)
    assert f"up to seq {dropped} " in kept.stderr
    complete = accrete("export", "--store", store, "changes", "--after-seq", dropped)
    assert (complete.stdout, complete.stderr) == (kept.stdout, "")
    for seq in (0, dropped - 1):
        refused = accrete("export", "--store", store, "changes", "--after-seq", seq, status=1)
        assert "--history" in refused.stderr
        assert refused.stdout == ""
    accrete("verify", "--store", store)


def test_a_run_over_its_memory_budget_stops_whole_and_resumes(accrete, tmp_path):
    # The ids alone take 80 MB.
    trace = write(tmp_path / "trace", (f"a{number:01000} b{number:01000}\n" for number in range(40_000)))
    store = tmp_path / "store"
    stopped = accrete("replay", trace, "--store", store, "--max-memory", "64MiB", status=1)
    assert "higher --max-memory" in stopped.stderr
    assert 0 < stats_of(accrete, store)["events"] < 40_000
    assert stored_changes(accrete, store) == stopped.stdout
    accrete("replay", trace, "--store", store, "--max-memory", "64GiB", "--quiet")
    assert stats_of(accrete, store)["events"] == 40_000
    accrete("verify", "--store", store)


@pytest.mark.parametrize(("size", "mebibytes"), [("0.5MiB", "0.5"), ("200k", "0.2"), ("0.37MB", "0.4")])
def test_sizes(accrete, size, mebibytes):
    trace = "".join(random_lines(100_000))
    done = accrete("replay", "-", "--sort", "--max-memory", size, stdin=trace, status=1)
    assert re.search(rf"--max-memory \({mebibytes} MiB\)", done.stderr)


def test_a_backup_beside_a_running_engine_can_be_resumed_from(accrete, tmp_path):
    lines = random_lines(5000)
    store, copy = tmp_path / "store", tmp_path / "copy"
    process = accrete.start("replay", write(tmp_path / "trace", lines), "--store", store, "--speed", "20")
    read_until(process.stdout.fileno(), '"seq":10,')
    accrete("backup", "--store", store, copy)
    assert process.poll() is None
    accrete("verify", "--store", copy)
    assert 0 < stats_of(accrete, copy)["events"] < len(lines)
    accrete("replay", tmp_path / "trace", "--store", copy)
    assert stored_changes(accrete, copy) == accrete("replay", tmp_path / "trace").stdout


def test_a_backup_never_replaces_a_store(accrete, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    accrete("replay", "-", "--store", first, stdin="a b\n")
    accrete("replay", "-", "--store", second, stdin="c d\n")
    for destination in (first, second):
        assert str(destination) in accrete("backup", "--store", first, destination, status=1).stderr
    assert (members_of(accrete, first), members_of(accrete, second)) == ({"a": 1, "b": 1}, {"c": 1, "d": 1})


def test_a_backup_of_a_missing_store_leaves_nothing(accrete, tmp_path):
    assert "absent" in accrete("backup", "--store", tmp_path / "absent", tmp_path / "copy", status=1).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_reader_that_cannot_write_the_lock_file_is_told_so(accrete, tmp_path):
    accrete("replay", "-", "--store", tmp_path, stdin="a b\n")
    (tmp_path / "lock.mdb").chmod(0o444)
    # Root may write any file unless it gives that right up.
    humbly = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*humbly, *accrete.command(["query", "--store", tmp_path, "stats"])]
    done = subprocess.run(command, env=accrete.environment(None), capture_output=True, text=True, check=False)
    assert (done.returncode, "write lock.mdb" in done.stderr) == (1, True), done.stderr
