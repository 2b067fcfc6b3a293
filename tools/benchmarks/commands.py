"""Times each input format and each file command, on a small input and a large one."""

import argparse
import gzip
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import PROGRAM, engine
from benchmarks.report import Report

SMALL_EVENTS = 1000
EVENTS_PER_NODE = 10
GROUP_NODES = 100
FIRST_TIME = 1_700_000_000
JSON_LINE = '{{"src":"{0}","dst":"{1}","time":{2}}}\n'
# The header, and a line made of the source, the target, the time and the time as a date.
FORMATS = {
    "edge list": ("", "{0} {1} {2}\n"),
    "CSV": ("src,dst,time,weight\n", "{0},{1},{2},1.0\n"),
    "CSV with quotes and dates": ("source,target,timestamp\r\n", '"{0}","{1}",{3}Z\r\n'),
    "JSON Lines": ("", JSON_LINE),
}


@dataclass(frozen=True)
class Case:
    name: str
    words: Sequence[str | Path]
    stdin: Path | None = None  # Sent through a pipe.


def edge_rows(events: int) -> list[tuple[int, int, int, str]]:
    """Timed edges, nine in ten of them within a group."""
    random = np.random.default_rng(1)
    sources, strangers = random.integers(max(events // EVENTS_PER_NODE, GROUP_NODES), size=(2, events))
    friends = sources - sources % GROUP_NODES + random.integers(GROUP_NODES, size=events)
    targets = np.where(random.random(events) < 0.9, friends, strangers)
    times = FIRST_TIME + np.arange(events)
    dates = np.datetime_as_string(times.astype("datetime64[s]"))
    return list(zip(sources.tolist(), targets.tolist(), times.tolist(), dates.tolist(), strict=True))


def format_cases(folder: Path, events: int) -> Iterator[Case]:
    rows = edge_rows(events)
    for name, (header, line) in FORMATS.items():
        (folder / name).write_text(header + "".join(line.format(*row) for row in rows))
        yield Case(f"replay: {name}", ["replay", folder / name])
    plain = folder / "edge list"
    (folder / "gzip").write_bytes(gzip.compress(plain.read_bytes(), 6))
    yield Case("replay: edge list, gzip", ["replay", folder / "gzip"])
    yield Case("replay: edge list, through a pipe", ["replay", "-"], plain)
    order = np.random.default_rng(2).permutation(events)
    (folder / "shuffled").write_text("".join(FORMATS["edge list"][1].format(*rows[index]) for index in order))
    yield Case("replay --sort: shuffled edge list", ["replay", folder / "shuffled", "--sort"])


def store_cases(folder: Path) -> Iterator[Case]:
    trace, store, members = folder / "edge list", folder / "store", folder / "members.csv"
    yield Case("replay --store", ["replay", trace, "--store", folder / "output"])
    engine.run([PROGRAM, "replay", trace, "--store", store, "--quiet"])
    yield Case("replay --store, with nothing new", ["replay", trace, "--store", store])
    for words in ("query stats", "export members", "export edges", "export changes", "verify"):
        yield Case(words, [*words.split(), "--store", store])
    yield Case("backup", ["backup", "--store", store, folder / "output"])
    members.write_bytes(engine.run([PROGRAM, "export", "members", "--store", store]))
    yield Case("score --truth", ["score", trace, members, "--truth", members])


def model_cases(folder: Path, events: int) -> Iterator[Case]:
    """A step of this model is ten events."""
    model = ["evolving", "--m", "8", "--c", "1"]
    for suffix in ("", ".gz", ".zst"):
        trace = folder / f"model.jsonl{suffix}"
        words: list[str | Path] = ["generate", *model, "--steps", str(events // 10), "--output", trace]
        yield Case(f"generate: {trace.name}", words)
        yield Case(f"replay: {trace.name}", ["replay", trace])
    yield Case("predict", ["predict", *model])
    yield Case("predict, beside a trace", ["predict", *model, folder / "model.jsonl"])


def seconds_of(case: Case, folder: Path) -> float:
    shutil.rmtree(folder / "output", ignore_errors=True)
    command: list[str | Path] = [PROGRAM, *case.words]
    if case.stdin is not None:
        command = ["sh", "-c", 'cat "$0" | "$@"', case.stdin, *command]
    start = time.perf_counter()
    engine.run(command, subprocess.DEVNULL)
    return time.perf_counter() - start


def measure(events: int, runs: int) -> dict[str, float]:
    """The quickest of `runs` whole processes. A case may read the files that those before it made."""
    with engine.new_store() as store:
        folder = store.parent
        groups = (format_cases(folder, events), store_cases(folder), model_cases(folder, events))
        return {
            case.name: min(seconds_of(case, folder) for _ in range(runs))
            for group in groups
            for case in group
        }


def run(arguments: argparse.Namespace, report: Report) -> None:
    small, large = (measure(events, arguments.runs) for events in (SMALL_EVENTS, arguments.events))
    report.table("Command", f"ms for {SMALL_EVENTS:,} events", f"ms for {arguments.events:,}", "ns an event")
    for name, seconds in large.items():
        report.row(
            name,
            f"{small[name] * 1e3:.1f}",
            f"{seconds * 1e3:,.0f}",
            f"{seconds / arguments.events * 1e9:,.0f}",
        )
