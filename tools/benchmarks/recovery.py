"""Kills a busy replay into a large store, and times how long the next one takes to print a change."""

import argparse
import itertools
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks import PROGRAM, BenchError, engine, feed
from benchmarks.report import Report

EDGES = 10_000_000
EDGES_PER_NODE = 10
GROUP_NODES = 100
TARGET_SECONDS = 10
SPARE = 1.2  # Some events are repeats or self-loops, and the kill loses the last ones.


@dataclass(frozen=True)
class Recovery:
    edges: int
    nodes: int
    seconds: float


def measure(edges: int, options: Sequence[str]) -> Recovery:
    chunks = feed.chunks(max(edges // EDGES_PER_NODE, feed.CHUNK_EVENTS), GROUP_NODES)
    with engine.new_store() as store:
        with feed.Replay(store, options) as killed:
            for chunk in itertools.islice(chunks, int(edges * SPARE) // feed.CHUNK_EVENTS + 10):
                killed.send(chunk)
        held = feed.stats(store)
        if held["edges"] < edges:
            raise BenchError(f"the store held only {held['edges']:,} edges of {edges:,}")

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
    return Recovery(held["edges"], held["nodes"], seconds)


def run(arguments: argparse.Namespace, report: Report) -> None:
    result = measure(arguments.edges, arguments.options)
    report.table("Edges stored", "Nodes", "Seconds to the first change")
    report.row(f"{result.edges:,}", f"{result.nodes:,}", f"{result.seconds:.2f}")
    report.at_most("Seconds from a restart after kill -9 to a change", result.seconds, TARGET_SECONDS)
