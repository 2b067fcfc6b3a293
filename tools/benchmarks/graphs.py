"""Runs many graphs in one instance: their rate, and their memory while busy and once idle."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import BenchError, feed, instances, kafka
from benchmarks.report import Report

PARTITIONS = 12
# Graphs, the edges of each, and the nodes that those are drawn among.
SIZES = ((10_000, 100, 48), (10_000, 100, 12_000), (1000, 2000, 504), (12, 250_000, 62_496))
WRITES_A_SECOND = 100
GROUP_NODES = 12
IDLE_SECONDS = 16  # The largest of them is unloaded by then.
TARGET_MIB = 1024


def edges_of(edges: int, nodes: int, random: np.random.RandomState) -> Iterator[tuple[int, int]]:
    """So many different ones, mostly within groups."""
    seen = set[tuple[int, int]]()
    while True:
        src, anywhere = random.randint(nodes, size=(2, edges))
        within = src - src % GROUP_NODES + random.randint(GROUP_NODES, size=edges)
        dst = np.where(random.rand(edges) < feed.SHARE_WITHIN_GROUPS, within, anywhere)
        for pair in zip(np.minimum(src, dst).tolist(), np.maximum(src, dst).tolist(), strict=True):
            if pair[0] != pair[1] and pair not in seen:
                seen.add(pair)
                yield pair
                if len(seen) == edges:
                    return


def trace(graphs: int, edges: int, nodes: int) -> bytes:
    """The graphs' events are mixed at random, so that all are busy at once."""
    random = np.random.RandomState(1)
    rows = np.array([(graph, *pair) for graph in range(graphs) for pair in edges_of(edges, nodes, random)])
    return b"graph src dst\n" + feed.text_of(*random.permutation(rows).T)


def disk_bytes(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.glob("*/data.mdb"))


def resident_peak_bytes(process: int) -> int:
    """With the store's mapped pages."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024


def paced(lines: list[bytes], running: instances.Instance) -> Iterator[bytes]:
    """At the rate of the delay benchmark, with a reading of the instance's memory for each write."""
    for chunk in feed.paced(lines, kafka.LOAD_RATE, WRITES_A_SECOND):
        running.memory_bytes()
        yield chunk


def measure(
    broker: kafka.Broker, size: tuple[int, int, int], live: bool, options: list[str], report: Report
) -> int:
    graphs, edges, _ = size
    topics = instances.Topics.new(broker)
    header, *lines = trace(*size).splitlines(keepends=True)
    early = 1 if live else len(lines)
    sending = ("--graph-per-key", f"--partitions={PARTITIONS}")
    instances.send(broker, topics.source, [header + b"".join(lines[:early])], *sending)
    start = time.perf_counter()
    with instances.instance(broker, topics, "--graph-per-key", *options) as running:
        if live:
            instances.await_caught_up(broker, topics, running)
            start = time.perf_counter()
            instances.send(broker, topics.source, paced([header, *lines[early:]], running), *sending)
        instances.await_caught_up(broker, topics, running)
        seconds = time.perf_counter() - start
        resident = resident_peak_bytes(running.process.pid)
        held = feed.stats(running.store)
        if held["edges"] != graphs * edges:
            raise BenchError(f"the graphs hold {held['edges']:,} edges of {graphs * edges:,}")
        time.sleep(IDLE_SECONDS)
        sizes = (running.peak_bytes, resident, running.memory_bytes(), disk_bytes(running.store))
    report.row(
        "Live" if live else "Backlog",
        f"{graphs:,}",
        f"{edges:,}",
        f"{held['nodes'] / graphs:,.0f}",
        f"{graphs * edges / seconds:,.0f}",
        *(f"{each / 2**20:,.0f}" for each in sizes),
    )
    return resident


def run(arguments: argparse.Namespace, report: Report) -> None:
    report.table(
        "Input",
        "Graphs",
        "Edges each",
        "Nodes each",
        "Events/s",
        "Peak MiB",
        "With mapped pages",
        "Idle MiB",
        "Disk MiB",
    )
    with kafka.local_broker() as broker:
        for live, size in [*((False, size) for size in SIZES), *((True, size) for size in SIZES[:2])]:
            peak = measure(broker, size, live, arguments.options, report)
            if size in SIZES[:2]:
                shape = "in groups" if size == SIZES[0] else "that hardly touch"
                graphs = f"{size[0]:,} graphs of {size[1]} edges {shape}"
                what = f"Peak MiB with mapped pages for {graphs}, {'live' if live else 'from a backlog'}"
                report.at_most(what, peak / 2**20, TARGET_MIB, ",.0f")
