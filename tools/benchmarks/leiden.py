"""The reference: igraph's Leiden from scratch, for modularity, with 2 iterations."""

import random
import statistics
import time
from collections.abc import Iterable
from dataclasses import dataclass

import igraph
import numpy as np

from benchmarks import RUNS, Integers, save
from benchmarks.streams import Stream

ITERATIONS = 2
# Above this many edges Leiden is slow and its seeds agree closely, so a cached reference takes one run.
LARGE = 250_000


@dataclass(frozen=True)
class Result:
    seconds: float
    modularity: float


def communities(graph: igraph.Graph, start: list[int] | None = None) -> igraph.VertexClustering:
    return graph.community_leiden("modularity", n_iterations=ITERATIONS, initial_membership=start)


class Graph:
    """The linked nodes and their edges, in igraph."""

    def __init__(self, edges: Integers) -> None:
        self._nodes, ends = np.unique(edges, return_inverse=True)
        self._graph = igraph.Graph(len(self._nodes), ends.reshape(-1, 2))

    def modularity(self, membership: Integers) -> float:
        _, labels = np.unique(membership[self._nodes], return_inverse=True)
        return float(self._graph.modularity(labels.tolist()))

    def leiden(self, seeds: Iterable[int]) -> Result:
        """The medians over the seeds. Only the call to Leiden is timed."""
        seconds, scores = [], []
        for seed in seeds:
            random.seed(seed)  # igraph draws from Python's generator.
            start = time.perf_counter()
            found = communities(self._graph)
            seconds.append(time.perf_counter() - start)
            scores.append(self._graph.modularity(found.membership))
        return Result(statistics.median(seconds), statistics.median(scores))


def reference(stream: Stream, count: int) -> float:
    """Leiden's modularity on the graph after `count` events, from the cache if it is there."""
    path = stream.folder / f"leiden-{igraph.__version__}-{count}"
    if not path.exists():
        edges = stream.edges_after(count)
        save(path, repr(Graph(edges).leiden(range(1 if len(edges) > LARGE else RUNS)).modularity).encode())
    return float(path.read_text())
