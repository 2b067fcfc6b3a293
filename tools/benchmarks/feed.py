"""Makes an endless stream of edges, and pipes it into a running `accrete replay`."""

import itertools
import json
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from benchmarks import PROGRAM, BenchError, Integers, engine

CHUNK_EVENTS = 100_000
SHARE_WITHIN_GROUPS = 0.9
DIGITS = 9


def text_of(*columns: Integers) -> bytes:
    """Lines of numbers, all of one width, which is many times faster than formatting each."""
    cells = np.full((len(columns[0]), len(columns), DIGITS + 1), ord(" "), np.uint8)
    rest = np.column_stack(columns).astype(np.uint32) + 10 ** (DIGITS - 1)
    for place in reversed(range(DIGITS)):
        rest, digit = np.divmod(rest, 10)
        cells[:, :, place] = digit + ord("0")
    cells[:, -1, -1] = ord("\n")
    return cells.tobytes()


def pairs(nodes: int, group_nodes: int, new_nodes_per_chunk: int = 0) -> Iterator[tuple[Integers, Integers]]:
    """Chunks of random edges, mostly within groups. Old nodes retire as new ones come."""
    random = np.random.RandomState(1)
    for chunk in itertools.count():
        src, anywhere = chunk * new_nodes_per_chunk + random.randint(nodes, size=(2, CHUNK_EVENTS))
        within = src - src % group_nodes + random.randint(group_nodes, size=CHUNK_EVENTS)
        yield src, np.where(random.rand(CHUNK_EVENTS) < SHARE_WITHIN_GROUPS, within, anywhere)


def paced(lines: Iterable[bytes], rate: int, writes_a_second: int) -> Iterator[bytes]:
    """So many lines a second, joined for each write."""
    rest, start = iter(lines), time.perf_counter()
    for writes in itertools.count():
        if not (chunk := b"".join(itertools.islice(rest, rate // writes_a_second))):
            return
        time.sleep(max(0, start + writes / writes_a_second - time.perf_counter()))
        yield chunk


def chunks(nodes: int, group_nodes: int, new_nodes_per_chunk: int = 0) -> Iterator[bytes]:
    """The same as lines of `u v time`. A chunk takes one second."""
    for second, ends in enumerate(pairs(nodes, group_nodes, new_nodes_per_chunk)):
        yield text_of(*ends, np.full(CHUNK_EVENTS, second))


def stats(store: Path) -> dict[str, int]:
    found: dict[str, int] = json.loads(engine.run([PROGRAM, "query", "--store", store, "stats"]))
    return found


class Replay:
    """A running program that reads a pipe. It is killed at the end of the `with` block."""

    def __init__(self, store: Path, options: Sequence[str], output: int = subprocess.DEVNULL) -> None:
        engine.run([PROGRAM, "--version"])
        self._log = store.with_name("log")
        command = [str(PROGRAM), "replay", "-", "--append", "--store", str(store), *options]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, stderr=log)
        assert self.process.stdin is not None
        self._input: IO[bytes] = self.process.stdin

    def __enter__(self) -> "Replay":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self._input.close()

    def log(self) -> str:
        return self._log.read_text().strip()

    def failure(self) -> BenchError:
        status = self.process.wait()
        return BenchError(f"replay ended with status {status}: {self.log()}")

    def send(self, chunk: bytes) -> None:
        try:
            self._input.write(chunk)
            self._input.flush()
        except BrokenPipeError:
            raise self.failure() from None

    def finish(self) -> None:
        self._input.close()
        if self.process.wait() != 0:
            raise self.failure()
