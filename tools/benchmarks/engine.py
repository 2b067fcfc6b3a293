"""Runs the accrete program on a stream, and reads what it prints."""

import io
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from benchmarks import CACHE, PROGRAM, BenchError, Integers
from benchmarks.streams import Stream

# Several times faster than a JSON parser, and enough for ids that are numbers.
MOVED = re.compile(rb'"event":(\d+),"time":[^,]*,"type":"moved","nodes":\[([^\]]*)\],"from":\d+,"to":(\d+)')
CHUNK_BYTES = 1 << 20
MEMORY_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Moves:
    """One element for each node of each `moved` change, in order."""

    event: Integers
    node: Integers
    to: Integers


@dataclass(frozen=True)
class DurableRun:
    seconds: float
    peak_bytes: int  # Anonymous memory.
    events: int
    nodes: int
    edges: int


@contextmanager
def started(
    command: Sequence[str | Path], output: IO[bytes] | int, log: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """The end of the block waits for the process, which must succeed."""
    if isinstance(command[0], Path) and not command[0].is_file():
        raise BenchError(f"{command[0]} is missing; build the target `benchmarks`, or set ACCRETE_BIN")
    with subprocess.Popen(command, stdout=output, stderr=log) as process:
        yield process
    log.seek(0)
    if process.returncode != 0:
        cause = log.read().decode(errors="replace").strip()
        raise BenchError(f"{' '.join(map(str, command))} ended with status {process.returncode}: {cause}")


def run_process(command: Sequence[str | Path], output: IO[bytes] | int) -> subprocess.CompletedProcess[bytes]:
    with tempfile.TemporaryFile() as log:
        with started(command, output, log) as process:
            printed, _ = process.communicate()
        return subprocess.CompletedProcess(command, 0, printed, log.read())


def run(command: Sequence[str | Path], output: IO[bytes] | int = subprocess.PIPE) -> bytes:
    return run_process(command, output).stdout


def in_summary(word: str, stderr: bytes) -> int:
    """The number before `word` in the program's closing line."""
    found = re.findall(rf"(\d+) {word}".encode(), stderr)
    if not found:
        raise BenchError(f"the program did not say how many {word}s there were")
    return int(found[-1])


def anonymous_bytes(process: int) -> int:
    """Leaves out the store's mapped pages, which the kernel takes back when it needs them."""
    try:
        found = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return int(found[1]) * 1024 if found else 0


@contextmanager
def new_store() -> Iterator[Path]:
    CACHE.mkdir(parents=True, exist_ok=True)
    # Not the system's temporary folder, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        yield Path(folder, "store")


def parse_moves(changes: bytes) -> Integers:
    """The three fields of Moves, as rows."""
    found = MOVED.findall(changes)
    if len(found) != changes.count(b'"moved"'):
        raise BenchError("the printed changes do not have the expected form")
    events, lists, targets = ([match[group] for match in found] for group in range(3))

    def numbers(texts: list[bytes]) -> Integers:
        return np.fromstring(b",".join(texts).replace(b'"', b""), np.int64, sep=",")

    sizes = np.array([nodes.count(b",") + 1 for nodes in lists], np.int64)
    return np.stack((np.repeat(numbers(events), sizes), numbers(lists), np.repeat(numbers(targets), sizes)))


def replay(stream: Stream, options: Sequence[str]) -> Moves:
    command: list[str | Path] = [PROGRAM, "replay", stream.trace, *stream.options, *options]
    parts = []
    with tempfile.TemporaryFile() as log, started(command, subprocess.PIPE, log) as process:
        assert process.stdout is not None
        while chunk := process.stdout.read(CHUNK_BYTES):
            parts.append(parse_moves(chunk + process.stdout.readline()))
    return Moves(*np.concatenate(parts, axis=1))


def replay_durably(trace: Path, options: Sequence[str]) -> DurableRun:
    """Replay into a new store, with the changes going to a file, and time the whole process."""
    sizes, ended = [0], threading.Event()

    def watch(process: int) -> None:
        while not ended.wait(MEMORY_POLL_SECONDS):
            sizes.append(anonymous_bytes(process))

    with (
        new_store() as store,
        store.with_name("changes.jsonl").open("wb") as changes,
        tempfile.TemporaryFile() as log,
    ):
        start = time.perf_counter()
        with started([PROGRAM, "replay", trace, "--store", store, *options], changes, log) as process:
            threading.Thread(target=watch, args=[process.pid], daemon=True).start()
            process.wait()
            seconds = time.perf_counter() - start
            ended.set()
        summary = log.read()
    return DurableRun(seconds, max(sizes), *(in_summary(word, summary) for word in ("event", "node", "edge")))


def stored_membership(stream: Stream) -> Integers:
    """Each node's community at the end, from `export members`; 0 for none."""
    with new_store() as store:
        run([PROGRAM, "replay", stream.trace, "--store", store, *stream.options], subprocess.DEVNULL)
        members = run([PROGRAM, "export", "--store", store, "members"])
    node, community = np.loadtxt(io.BytesIO(members), np.int64, delimiter=",", skiprows=1, ndmin=2).T
    membership = np.zeros(stream.node_limit, np.int64)
    membership[node] = community
    return membership
