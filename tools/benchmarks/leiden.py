"""The reference: igraph's Leiden from scratch, for modularity, with 2 iterations."""

import random
import statistics
import time
from dataclasses import dataclass

import igraph
import numpy as np

from benchmarks import Integers, save
from benchmarks.streams import Stream

ITERATIONS = 2
RUNS = 5
# Above this many edges Leiden is slow and its seeds agree closely, so a cached reference takes one run.
LARGE = 250_000


@dataclass(frozen=True)
class Result:
    seconds: float
    modularity: float


class Graph:
    """The linked nodes and their edges, in igraph."""

    def __init__(self, edges: Integers) -> None:
        self._nodes, ends = np.unique(edges, return_inverse=True)
        self._graph = igraph.Graph(len(self._nodes), ends.reshape(-1, 2))

    def modularity(self, membership: Integers) -> float:
        _, labels = np.unique(membership[self._nodes], return_inverse=True)
        return float(self._graph.modularity(labels.tolist()))

    def leiden(self, runs: int) -> Result:
        """The medians over seeds 0 to runs − 1. Only the call to Leiden is timed."""
        seconds, scores = [], []
        for seed in range(runs):
            random.seed(seed)  # igraph draws from Python's generator.
            start = time.perf_counter()
            found = self._graph.community_leiden(objective_function="modularity", n_iterations=ITERATIONS)
            seconds.append(time.perf_counter() - start)
            scores.append(self._graph.modularity(found.membership))
        return Result(statistics.median(seconds), statistics.median(scores))


def reference(stream: Stream, count: int) -> float:
    """Leiden's modularity on the graph after `count` events, from the cache if it is there."""
    path = stream.folder / f"leiden-{igraph.__version__}-{count}"
    if not path.exists():
        edges = stream.edges_after(count)
        save(path, repr(Graph(edges).leiden(1 if len(edges) > LARGE else RUNS).modularity).encode())
    return float(path.read_text())
