"""Times the generators at rising lengths, and holds their rate and its steadiness against the targets."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks import PROGRAM, engine

GENERATORS = ("evolving", "evolving --removal pair", "web", "planted")
STEPS = (250_000, 1_000_000, 4_000_000)
RATE_TARGET = 2_000_000  # Events a second, at every length.
# A step of the longest run may cost this many times one of the shortest, whose graph fits in the cache.
# In quadratic time it would cost 16 times as much.
GROWTH_TARGET = 4.0


@dataclass(frozen=True)
class Timing:
    steps: int
    events: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.events / self.seconds

    def growth(self, shortest: "Timing") -> float:
        """The time of a step, relative to that in the shortest run."""
        return (self.seconds / self.steps) / (shortest.seconds / shortest.steps)


def measure(generator: str, steps: int, runs: int) -> Timing:
    """The quickest of `runs` whole processes. The text is made in full, and written to the null device."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        done = engine.run_process(
            [PROGRAM, "generate", *generator.split(), "--steps", str(steps)], subprocess.DEVNULL
        )
        seconds.append(time.perf_counter() - start)
    return Timing(steps, engine.events_in_summary(done.stderr), min(seconds))


def misses(generator: str, timings: Sequence[Timing]) -> list[str]:
    found = [
        f"{timing.rate:,.0f} events a second at {timing.steps:,} steps, under {RATE_TARGET:,}"
        for timing in timings
        if timing.rate < RATE_TARGET
    ]
    growth = timings[-1].growth(timings[0])
    if growth > GROWTH_TARGET:
        found.append(f"a step of the longest run took {growth:.2f} times as long, over {GROWTH_TARGET}")
    return [f"{generator}: {miss}" for miss in found]
