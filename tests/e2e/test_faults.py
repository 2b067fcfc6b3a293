"""`replay --store` when it is killed, or memory or the disk fails: a rerun ends as one clean run does."""

import itertools
import random
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from faulting import ALLOCATIONS, FILE_CALLS, WRITES, fault
from replaying import WAIT_S, random_lines, stored_changes, write

IN_MEMORY = "/dev/shm"  # Hundreds of runs would otherwise spend their time in syncs.


class Job:
    """A trace, its clean output, and a store to replay it into."""

    def __init__(self, accrete, folder, lines, *options):
        self.accrete, self.options = accrete, options
        self.store, self.mark = folder / "store", folder / "mark"
        self.trace = write(folder / "trace", lines)
        self.clean = accrete("replay", self.trace, *options).stdout
        self.first_part = folder / "first part"
        accrete(
            "replay", write(folder / "half", lines[: len(lines) // 2]), "--store", self.first_part, *options
        )
        self.first_changes = stored_changes(accrete, self.first_part)

    @property
    def arguments(self):
        return ["replay", self.trace, "--store", self.store, *self.options]

    def reset(self, used):
        """Returns the changes that the store starts with."""
        shutil.rmtree(self.store, ignore_errors=True)
        if used:
            shutil.copytree(self.first_part, self.store)
        return self.first_changes if used else ""

    def check(self, known):
        """The store is sound and holds all that was printed. Returns its changes."""
        if not known and not (self.store / "data.mdb").exists():
            return ""
        self.accrete("verify", "--store", self.store)
        stored = stored_changes(self.accrete, self.store)
        assert stored.startswith(known)
        assert self.clean.startswith(stored)
        return stored

    def finish(self, known):
        stored = self.check(known)
        assert stored + self.accrete(*self.arguments).stdout == self.clean
        assert stored_changes(self.accrete, self.store) == self.clean

    def suffer_each(self, calls, action, used, lasting=False):
        """Yields each run that met the fault, once its store has been checked and finished."""
        for at in itertools.count(1):
            earlier = self.reset(used)
            plan = fault(self.accrete, calls, at, action, self.mark, lasting)
            done = self.accrete(*self.arguments, env=plan, status=None)
            if not self.mark.exists():
                assert at > 5
                assert (done.returncode, earlier + done.stdout) == (0, self.clean)
                return
            if done.returncode == 0:
                assert earlier + done.stdout == self.clean
            self.finish(earlier + done.stdout)
            yield done


@pytest.fixture
def folder():
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as path:
        yield Path(path)


def padded(lines):
    """Long ids, so that a short trace grows the map and makes its runs merge."""
    return ["{:x<2000} {:x<2000} {}\n".format(*line.split()) for line in lines]


@pytest.fixture
def job(accrete, folder):
    lines = padded(f"{n} {n + 1 + n % 3} {n}" for n in range(300))
    return Job(accrete, folder, lines, "--window", "200s")


@pytest.mark.parametrize("used", [False, True], ids=["new", "used"])
@pytest.mark.parametrize("action", ["kill-before", "kill-after"])
def test_a_kill_at_each_write_and_sync(job, action, used):
    for done in job.suffer_each(FILE_CALLS, action, used):
        assert done.returncode == -signal.SIGKILL


@pytest.mark.parametrize("method", ["guarded", "paper"])
def test_kills_at_random_moments(accrete, tmp_path, method):
    job = Job(accrete, tmp_path, random_lines(30_000), "--window", "2h", "--method", method)
    rng = random.Random(1)
    stored, kills, patience_s = "", 0, 0.1
    while stored != job.clean:
        with (tmp_path / "printed").open("w+") as printed:
            process = accrete.start(*job.arguments, "--speed", "20000", stdout=printed)
            time.sleep(rng.uniform(0, patience_s))
            process.kill()
            kills += process.wait() == -signal.SIGKILL
            assert process.returncode in (0, -signal.SIGKILL), process.stderr.read()
            printed.seek(0)
            earlier, stored = stored, job.check(stored + printed.read())
        # Whatever the machine's speed, some kills then fall before the first commit and some after.
        patience_s *= 1.3 if stored == earlier else 0.9
    assert kills > 3
    job.finish(stored)


@pytest.mark.parametrize(
    ("calls", "action", "lasting", "used", "cause"),
    [
        (FILE_CALLS, "ENOSPC", True, False, "No space left on device"),
        (FILE_CALLS, "EIO", False, True, "Input/output error"),
        (WRITES, "short", True, True, "if the disk is full"),
    ],
    ids=["full", "broken", "short"],
)
def test_each_write_fails(job, calls, action, lasting, used, cause):
    for done in job.suffer_each(calls, action, used, lasting):
        assert done.returncode == 1
        assert f"store {job.store}: " in done.stderr
        assert cause in done.stderr


@pytest.fixture(scope="module")
def short_of_memory(accrete):
    """The runs in which an allocation failed, once or for good. Each left a store that was then finished."""
    with tempfile.TemporaryDirectory(dir=IN_MEMORY) as path:
        job = Job(accrete, Path(path), random_lines(20), "--window", "15s")
        sweeps = (job.suffer_each(ALLOCATIONS, "ENOMEM", True, lasting) for lasting in (False, True))
        return list(itertools.chain(*sweeps))


def test_each_allocation_fails_with_its_cause(short_of_memory):
    complaints = [done.stderr for done in short_of_memory if done.returncode > 0]
    assert len(complaints) > 100
    for complaint in complaints:
        assert "memory" in complaint or "cannot start a thread" in complaint


def test_each_allocation_fails_without_a_crash(short_of_memory):
    assert [done.returncode for done in short_of_memory if done.returncode < 0] == []


@pytest.mark.parametrize("command", ["replay", "query"])
def test_json_fails_each_allocation_without_a_crash(accrete, folder, command):
    """Escapes, a long id and a broken line each make the parser allocate."""
    trace, store, mark = folder / "trace", folder / "store", folder / "mark"
    trace.write_text('{"src":"a\\n","dst":"\\t' + "b" * 3000 + '"}\n{"src":?}\n{"src":1,"dst":2}\n')
    accrete("replay", trace, "--skip-bad", "--store", store)
    arguments = {"replay": [trace, "--skip-bad"], "query": ["stats", "--store", store]}[command]
    clean = accrete(command, *arguments).stdout
    for at in itertools.count(1):
        done = accrete(command, *arguments, env=fault(accrete, ALLOCATIONS, at, "ENOMEM", mark), status=None)
        assert done.returncode in (0, 1)
        assert done.returncode == 1 or done.stdout == clean
        if not mark.exists():
            break
    assert at > 5


@pytest.mark.parametrize("kibibytes", [0, 4, 200, 700, 1500])
def test_a_file_size_limit_is_an_error_and_not_a_signal(accrete, job, kibibytes):
    limit = (kibibytes * 1024,) * 2
    process = accrete.start(
        *job.arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    printed, complaint = process.communicate(timeout=WAIT_S)
    assert process.returncode == 1
    assert f"store {job.store}: " in complaint
    assert "make room" in complaint
    job.finish(printed)


@pytest.fixture
def small_disk(folder):
    disk = folder / "disk"
    disk.mkdir()
    mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], capture_output=True)
    if mounted.returncode != 0:
        pytest.skip("mounting is not allowed here")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_disk_that_really_fills_up(accrete, job, small_disk):
    job.store = small_disk / "store"
    ballast = small_disk / "ballast"
    for free_pages in [*range(10), 30, 100, 200]:
        job.reset(used=False)
        ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - free_pages * 4096))
        done = accrete(*job.arguments, status=1)
        assert "if the disk is full, make room" in done.stderr
        ballast.unlink()
        job.finish(done.stdout)
