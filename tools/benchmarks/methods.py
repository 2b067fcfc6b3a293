"""Times both methods on real streams, and on made-up ones whose hubs or shape could make them slow."""

import argparse
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import CACHE, PROGRAM, engine, save, shapes, streams
from benchmarks.report import Report

METHODS = ("guarded", "paper")
REAL = ("com-dblp", "email-Enron", "sx-mathoverflow", "as-733")
SHAPES = ("star of a million leaves", "path of a million nodes", "grid of a million nodes")


def cases() -> Iterator[tuple[str, Path, list[str]]]:
    """Each stream's name, its trace and the options that it needs."""
    for stream in map(streams.load, REAL):
        yield stream.name, stream.trace, stream.options
    evolving = CACHE / "shapes" / "evolving"
    save(evolving, engine.run([PROGRAM, "generate", "evolving", "--steps", "125000"]))
    yield "evolving model, 125,000 steps", evolving, []
    for name in SHAPES:
        yield name, shapes.shape_trace(name), []


def rate(trace: Path, method: str, options: list[str]) -> float:
    """Events a second in one whole process that keeps and prints nothing."""
    start = time.perf_counter()
    done = engine.run_process(
        [PROGRAM, "replay", trace, "--quiet", "--method", method, *options], subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    return engine.in_summary("event", done.stderr) / seconds


def run(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Stream", *(f"{method}, events/s" for method in METHODS))
    for name, trace, own in cases():
        report.row(name, *(f"{rate(trace, method, own + arguments.options):,.0f}" for method in METHODS))
