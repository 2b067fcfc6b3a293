"""Runs many graphs in one instance: their rate, and their memory while busy and once idle."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import BenchError, feed, instances, kafka
from benchmarks.report import Report

PARTITIONS = 12
SIZES = ((10_000, 100), (1000, 2000), (12, 250_000))  # Graphs, and the edges of each.
EDGES_PER_NODE = 4
GROUP_NODES = 12
IDLE_SECONDS = 16  # The largest of them is unloaded by then.
TARGET_MIB = 1024


def edges_of(edges: int, random: np.random.RandomState) -> Iterator[tuple[int, int]]:
    """So many different ones, mostly within groups."""
    nodes, seen = max(edges // EDGES_PER_NODE, 4 * GROUP_NODES), set[tuple[int, int]]()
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


def trace(graphs: int, edges: int) -> bytes:
    """The graphs' events are mixed at random, so that all are busy at once."""
    random = np.random.RandomState(1)
    rows = np.array([(graph, *pair) for graph in range(graphs) for pair in edges_of(edges, random)])
    return b"graph src dst\n" + feed.text_of(*random.permutation(rows).T)


def disk_bytes(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.glob("*/data.mdb"))


def resident_peak_bytes(process: int) -> int:
    """With the store's mapped pages."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024


def measure(broker: kafka.Broker, graphs: int, edges: int, options: list[str], report: Report) -> int:
    topics = instances.Topics.new(broker)
    instances.send(
        broker, topics.source, [trace(graphs, edges)], "--graph-per-key", f"--partitions={PARTITIONS}"
    )
    start = time.perf_counter()
    with instances.instance(broker, topics, "--graph-per-key", *options) as running:
        instances.await_caught_up(broker, topics, running)
        seconds = time.perf_counter() - start
        resident = resident_peak_bytes(running.process.pid)
        held = feed.stats(running.store)
        if held["edges"] != graphs * edges:
            raise BenchError(f"the graphs hold {held['edges']:,} edges of {graphs * edges:,}")
        time.sleep(IDLE_SECONDS)
        sizes = (running.peak_bytes, resident, running.memory_bytes(), disk_bytes(running.store))
    report.row(
        f"{graphs:,}",
        f"{edges:,}",
        f"{graphs * edges / seconds:,.0f}",
        *(f"{size / 2**20:,.0f}" for size in sizes),
    )
    return resident


def run(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Graphs", "Edges each", "Events/s", "Peak MiB", "With mapped pages", "Idle MiB", "Disk MiB")
    with kafka.local_broker() as broker:
        peaks = [measure(broker, graphs, edges, arguments.options, report) for graphs, edges in SIZES]
    measure_name = f"Peak MiB for {SIZES[0][0]:,} graphs of {SIZES[0][1]} edges, with mapped pages"
    report.at_most(measure_name, peaks[0] / 2**20, TARGET_MIB, ",.0f")
