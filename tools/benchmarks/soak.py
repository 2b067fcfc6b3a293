"""Runs a long stream through a window, and checks that memory and disk use level off."""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import PROGRAM, engine, feed
from benchmarks.report import Report

EVENTS = 100_000_000
NODES = 50_000
GROUP_NODES = 20
NEW_NODES_PER_CHUNK = 2_000  # So ids never stop coming, and what the old ones held must be freed.
OPTIONS = ["--window", "2s", "--history", "16MiB"]
STAGES = 10
GROWTH_MAX = 1.1  # At the end, over the highest figure of the first half.


@dataclass(frozen=True)
class Sample:
    """The highest use during one stage."""

    events: int
    seconds: float
    memory_bytes: int
    disk_bytes: int


def disk_bytes(store: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in store.glob("data.mdb"))


def measure(events: int, options: Sequence[str]) -> Iterator[Sample]:
    chunks = feed.chunks(NODES, GROUP_NODES, NEW_NODES_PER_CHUNK)
    stage_chunks = max(1, events // feed.CHUNK_EVENTS // STAGES)
    start = time.perf_counter()
    with engine.new_store() as store, feed.Replay(store, [*OPTIONS, *options]) as replay:
        for stage in range(1, STAGES + 1):
            memory = 0
            for _ in range(stage_chunks):
                replay.send(next(chunks))
                memory = max(memory, engine.anonymous_bytes(replay.process.pid))
            sent = stage * stage_chunks * feed.CHUNK_EVENTS
            yield Sample(sent, time.perf_counter() - start, memory, disk_bytes(store))
        replay.finish()
        engine.run([PROGRAM, "verify", "--store", store])


def run(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Events sent", "Seconds", "Memory MiB", "Disk MiB")
    memory, disk = [], []
    for sample in measure(arguments.events, arguments.options):
        sizes = (f"{size / 2**20:.1f}" for size in (sample.memory_bytes, sample.disk_bytes))
        report.row(f"{sample.events:,}", f"{sample.seconds:.0f}", *sizes)
        memory.append(sample.memory_bytes)
        disk.append(sample.disk_bytes)
    for name, use in (("memory", memory), ("disk use", disk)):
        growth = max(use) / max(use[: len(use) // 2])
        what = f"Peak {name} in the soak ÷ that of its first half"
        report.at_most(what, growth, GROWTH_MAX)
