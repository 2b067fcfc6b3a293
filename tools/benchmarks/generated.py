"""Makes the large streams that come from generators: LFR with removals, and the two papers' models.

A table has one row for each event: 1 to add or 0 to remove, the two ends, and the time.
"""

import itertools
import json
import subprocess
from pathlib import Path

import numpy as np

from benchmarks import CACHE, PROGRAM, BenchError, Integers, save

LFR_NODES = 500_000
LFR_DEGREES = (20, 200, -2)  # The mean, the highest, and the power law's exponent.
LFR_SIZES = (20, 1000, -1)  # Of communities: the least, the most, and the exponent.
LFR_MIXING = 0.3
LFR_SHARE_REMOVED = 0.18
MODEL_EVENTS = 10_000_000


def lfr() -> Integers:
    """The edges of an LFR graph in random order. Some are removed again later, and come back later still."""
    import networkit  # Only tools/bench installs it, and the tests load this module too.

    networkit.setNumberOfThreads(1)  # Its threads would draw in no fixed order.
    networkit.setSeed(1, False)
    generator = networkit.generators.LFRGenerator(LFR_NODES)
    generator.generatePowerlawDegreeSequence(*LFR_DEGREES)
    generator.generatePowerlawCommunitySizeSequence(*LFR_SIZES)
    generator.setMu(LFR_MIXING)
    random = np.random.RandomState(1)
    edges = random.permutation(np.fromiter(generator.generate().iterEdges(), np.dtype((np.int64, 2))))
    removed = int(len(edges) * LFR_SHARE_REMOVED)
    moments = np.append(np.sort(random.rand(removed, 3)), random.rand(len(edges) - removed))
    ends = np.concatenate((np.repeat(edges[:removed], 3, axis=0), edges[removed:]))
    adds = np.append(np.tile([1, 0, 1], removed), np.ones(len(edges) - removed, np.int64))
    table: Integers = np.column_stack((adds, ends, np.zeros_like(adds)))[np.argsort(moments, kind="stable")]
    return table


def model_trace(model: str) -> Path:
    """The first events of `accrete generate MODEL`, as it writes them."""
    path = CACHE / f"{model}.jsonl"
    if not path.exists():
        command = [str(PROGRAM), "generate", model, "--steps", str(MODEL_EVENTS)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            lines = list(itertools.islice(process.stdout, MODEL_EVENTS))
            process.kill()
        if len(lines) < MODEL_EVENTS:
            raise BenchError(f"{' '.join(command)} ended after {len(lines):,} events")
        save(path, b"".join(lines))
    return path


def read_model(trace: Path) -> Integers:
    def row(line: bytes) -> tuple[int, int, int, int]:
        event = json.loads(line)
        src, dst = (event["node"],) * 2 if event["op"] == "add_node" else (event["src"], event["dst"])
        return event["op"] != "remove_edge", int(src), int(dst), event["time"]

    with trace.open("rb") as lines:
        return np.fromiter(map(row, lines), np.dtype((np.int64, 4)))
