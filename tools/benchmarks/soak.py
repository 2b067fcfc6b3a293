"""Runs a long stream through a window, and checks that memory and disk use level off."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import PROGRAM, engine, feed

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


def anonymous_bytes(process: int) -> int:
    """Leaves out the store's mapped pages, which the kernel takes back when it needs them."""
    found = re.search(r"RssAnon:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def disk_bytes(store: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in store.glob("data.mdb"))


def measure(events: int, options: Sequence[str]) -> Iterator[Sample]:
    chunks = feed.chunks(NODES, GROUP_NODES, NEW_NODES_PER_CHUNK)
    stage_chunks = max(1, events // feed.CHUNK_EVENTS // STAGES)
    start = time.perf_counter()
    with feed.new_store() as store, feed.Replay(store, [*OPTIONS, *options]) as replay:
        for stage in range(1, STAGES + 1):
            memory = 0
            for _ in range(stage_chunks):
                replay.send(next(chunks))
                memory = max(memory, anonymous_bytes(replay.process.pid))
            sent = stage * stage_chunks * feed.CHUNK_EVENTS
            yield Sample(sent, time.perf_counter() - start, memory, disk_bytes(store))
        replay.finish()
        engine.run([PROGRAM, "verify", "--store", store])


def misses(samples: Sequence[Sample]) -> list[str]:
    uses = {
        "memory": [sample.memory_bytes for sample in samples],
        "disk use": [sample.disk_bytes for sample in samples],
    }
    growths = {name: max(use) / max(use[: len(use) // 2]) for name, use in uses.items()}
    return [
        f"{name} grew by {growth - 1:.0%} in the second half"
        for name, growth in growths.items()
        if growth > GROWTH_MAX
    ]
