"""Finds how long the engine takes over single events, with the machine's own pauses left out."""

import argparse
import functools

import numpy as np

from benchmarks import PROGRAM, Integers, engine, plots, streams
from benchmarks.report import Report
from benchmarks.streams import Stream

TIMER = PROGRAM.with_name("accrete-event-times")
RUNS = 2
ALLOWANCE_NS = 1000  # For each node that an event's changes name, and each edge that it expires.
PERCENTILES = {"Median": 50, "p99": 99, "p99.9": 99.9, "Longest": 100}
TARGETS_US = {"p99.9": 200, "Longest": 20_000}


def samples(stream: Stream) -> Integers:
    """A row for each event: nanoseconds, nodes moved and edges expired."""
    printed = engine.run([TIMER, stream.trace, str(stream.window)])
    return np.frombuffer(printed, np.int64).reshape(len(stream), 3)


def run(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Stream", *(f"{name} µs" for name in PERCENTILES))
    figures: dict[str, list[float]] = {name: [] for name in PERCENTILES}
    plain: dict[str, list[float]] = {name: [] for name in PERCENTILES}
    for stream in map(streams.load, arguments.streams):
        # The engine does the same work in each run, and a pause seldom strikes the same event twice.
        whole, moved, expired = functools.reduce(
            np.minimum, (samples(stream) for _ in range(arguments.runs))
        ).T
        beyond = np.maximum(whole - ALLOWANCE_NS * (moved + expired), 0)
        for name, percentile in PERCENTILES.items():
            plain[name].append(float(np.percentile(whole, percentile)) / 1000)
            figures[name].append(float(np.percentile(beyond, percentile)) / 1000)
        cells = (
            f"{plain[name][-1]:,.1f}" + (f" ({figures[name][-1]:,.1f})" if name in TARGETS_US else "")
            for name in PERCENTILES
        )
        report.row(stream.name, *cells)
    svg = plots.dots(arguments.streams, plain, "Microseconds for one event, with nothing taken off")
    report.plot("latency", "Engine time for one event", svg)
    for name, limit in TARGETS_US.items():
        figure, where = max(zip(figures[name], arguments.streams, strict=True))
        what = f"Engine µs for one event, {name.lower()}, on the worst stream ({where})"
        report.at_most(what, figure, limit, ",.0f")
