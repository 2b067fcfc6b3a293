"""Runs the accrete program on a stream, and reads what it prints."""

import io
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from benchmarks import CACHE, PROGRAM, BenchError, Integers
from benchmarks.streams import Stream

# Several times faster than a JSON parser, and enough for ids that are numbers.
MOVED = re.compile(rb'"event":(\d+),"time":[^,]*,"type":"moved","nodes":\[([^\]]*)\],"from":\d+,"to":(\d+)')


@dataclass(frozen=True)
class Moves:
    """One element for each node of each `moved` change, in order."""

    event: Integers
    node: Integers
    to: Integers


@dataclass(frozen=True)
class DurableRun:
    seconds: float
    peak_bytes: int
    membership: Integers  # By node, from `export members`; 0 for none.


def run_process(command: Sequence[str | Path], output: IO[bytes] | int) -> subprocess.CompletedProcess[bytes]:
    if not PROGRAM.is_file():
        raise BenchError(f"{PROGRAM} is missing; build it, or set ACCRETE_BIN")
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE)
    if done.returncode != 0:
        cause = done.stderr.decode(errors="replace").strip()
        raise BenchError(f"{' '.join(map(str, command))} ended with status {done.returncode}: {cause}")
    return done


def run(command: Sequence[str | Path], output: IO[bytes] | int = subprocess.PIPE) -> bytes:
    return run_process(command, output).stdout


def events_in_summary(stderr: bytes) -> int:
    summary = re.search(rb"(\d+) events", stderr)
    if summary is None:
        raise BenchError("the program did not say how many events there were")
    return int(summary[1])


def parse_moves(changes: bytes) -> Moves:
    found = MOVED.findall(changes)
    if not found or len(found) != changes.count(b'"moved"'):
        raise BenchError("the printed changes do not have the expected form")
    events, lists, targets = ([match[group] for match in found] for group in range(3))

    def numbers(texts: list[bytes]) -> Integers:
        return np.fromstring(b",".join(texts).replace(b'"', b""), np.int64, sep=",")

    sizes = np.array([nodes.count(b",") + 1 for nodes in lists])
    return Moves(np.repeat(numbers(events), sizes), numbers(lists), np.repeat(numbers(targets), sizes))


def replay(stream: Stream, options: Sequence[str]) -> Moves:
    return parse_moves(run([PROGRAM, "replay", stream.trace, *stream.options, *options]))


def replay_durably(stream: Stream, options: Sequence[str] = ()) -> DurableRun:
    """Replay into a new store, with the changes going to a file, and time the whole process."""
    trace = stream.trace
    # Not the system's temporary folder, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        store, peak = Path(folder, "store"), Path(folder, "peak")
        # A direct child would report this process's peak as its own, so GNU time stands between.
        measure: list[str | Path] = ["time", "--format=%M", "--output", peak]
        with Path(folder, "changes.jsonl").open("wb") as changes:
            start = time.perf_counter()
            run([*measure, PROGRAM, "replay", trace, "--store", store, *stream.options, *options], changes)
            seconds = time.perf_counter() - start
        members = run([PROGRAM, "export", "--store", store, "members"])
        peak_bytes = int(peak.read_text()) * 1024
    node, community = np.loadtxt(io.BytesIO(members), np.int64, delimiter=",", skiprows=1, ndmin=2).T
    membership = np.zeros(stream.node_limit, np.int64)
    membership[node] = community
    return DurableRun(seconds, peak_bytes, membership)
