"""The benchmarks behind tools/bench, and where they find things."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / ".cache" / "bench"
DATA = Path(os.environ.get("ACCRETE_DATA") or ROOT.parent / "shared" / "data")
PROGRAM = Path(os.environ.get("ACCRETE_BIN") or ROOT / "build" / "accrete")
CORES = len(os.sched_getaffinity(0))
RUNS = 5
PATIENCE_SECONDS = 12

Integers = NDArray[np.int64]


class BenchError(Exception):
    """A measurement could not be made. The message says why."""


def rounds(most: int) -> Iterator[int]:
    """Numbers the runs of one timing. Slow ones get fewer."""
    deadline = time.perf_counter() + PATIENCE_SECONDS
    for number in range(most):
        yield number
        if time.perf_counter() > deadline:
            return


def save(path: Path, content: bytes) -> None:
    """Write a cache file whole or not at all, so that an interrupted run leaves nothing to trip over."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.write_bytes(content)
    partial.replace(path)
