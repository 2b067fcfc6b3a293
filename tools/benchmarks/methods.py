"""Times both methods on real streams, and on made-up ones whose hubs or shape could make them slow."""

import itertools
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks import CACHE, PROGRAM, engine, save, streams

METHODS = ("guarded", "paper")
REAL = ("com-dblp", "email-Enron", "sx-mathoverflow", "as-733")
SIZE = 1_000_000
SIDE = 1000

Pairs = Iterable[tuple[int, int]]

SHAPES: dict[str, Callable[[], Pairs]] = {
    "star": lambda: ((0, leaf) for leaf in range(1, SIZE + 1)),
    "path": lambda: itertools.pairwise(range(SIZE + 1)),
    "grid": lambda: (
        (node, node + step)
        for node in range(SIZE // 2)
        for step in (1, SIDE)
        if (node + 1) % SIDE or step > 1
    ),
}


def cases() -> Iterator[tuple[str, Path, list[str]]]:
    """Each stream's name, its trace and the options that it needs."""
    for stream in map(streams.load, REAL):
        yield stream.name, stream.trace, stream.options
    evolving = CACHE / "shapes" / "evolving"
    save(evolving, engine.run([PROGRAM, "generate", "evolving", "--steps", "125000"]))
    yield "evolving model", evolving, []
    for name, pairs in SHAPES.items():
        path = CACHE / "shapes" / name
        save(path, "".join(f"{a} {b}\n" for a, b in pairs()).encode())
        yield name, path, []


def rate(trace: Path, method: str, options: list[str]) -> float:
    """Events a second in one whole process that keeps and prints nothing."""
    start = time.perf_counter()
    done = engine.run_process(
        [PROGRAM, "replay", trace, "--quiet", "--method", method, *options], subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    return engine.events_in_summary(done.stderr) / seconds
