"""Times the generators at rising lengths, and holds their rate and its steadiness against the targets."""

import argparse
import subprocess
import time
from dataclasses import dataclass

from benchmarks import PROGRAM, engine
from benchmarks.report import Report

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
    return Timing(steps, engine.in_summary("event", done.stderr), min(seconds))


def run(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Generator", "Steps", "Events", "Seconds", "Events/s", "Time a step")
    for generator in GENERATORS:
        timings = [measure(generator, steps, arguments.runs) for steps in STEPS]
        for timing in timings:
            report.row(
                generator,
                f"{timing.steps:,}",
                f"{timing.events:,}",
                f"{timing.seconds:.3f}",
                f"{timing.rate:,.0f}",
                f"{timing.growth(timings[0]):.2f}",
            )
        slowest = min(timing.rate for timing in timings)
        report.at_least(f"Events/s of {generator}", slowest, RATE_TARGET, ",.0f")
        growth = timings[-1].growth(timings[0])
        report.at_most(f"A step of {generator}, longest run ÷ shortest", growth, GROWTH_TARGET)
