"""Kills a busy replay into a large store, and times how long the next one takes to print a change."""

import itertools
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks import PROGRAM, engine, feed

EDGES = 10_000_000
EDGES_PER_NODE = 10
GROUP_NODES = 100
TARGET_SECONDS = 10
SPARE = 1.2  # Some events are repeats or self-loops, and the kill loses the last ones.


@dataclass(frozen=True)
class Recovery:
    wanted_edges: int
    edges: int
    nodes: int
    seconds: float

    def misses(self) -> list[str]:
        found = []
        if self.edges < self.wanted_edges:
            found.append(f"the store held only {self.edges:,} edges of {self.wanted_edges:,}")
        if self.seconds > TARGET_SECONDS:
            found.append(f"recovery took {self.seconds:.1f} s, over {TARGET_SECONDS}")
        return found


def measure(edges: int, options: Sequence[str]) -> Recovery:
    chunks = feed.chunks(max(edges // EDGES_PER_NODE, feed.CHUNK_EVENTS), GROUP_NODES)
    with feed.new_store() as store:
        with feed.Replay(store, options) as killed:
            for chunk in itertools.islice(chunks, int(edges * SPARE) // feed.CHUNK_EVENTS + 10):
                killed.send(chunk)
        held = feed.stats(store)

        # New nodes, so that there is sure to be a change.
        first_line = b"new other 100000000\n"
        start = time.perf_counter()
        with feed.Replay(store, options, subprocess.PIPE) as restarted:
            assert restarted.process.stdout is not None
            restarted.send(first_line)
            if not restarted.process.stdout.readline():
                raise restarted.failure()
            seconds = time.perf_counter() - start
        engine.run([PROGRAM, "verify", "--store", store])
    return Recovery(edges, held["edges"], held["nodes"], seconds)
