"""Rebuilds Table 5 of the attraction paper: EQ on four graphs, by Accrete's methods and by igraph's."""

import argparse
import functools
import json
import multiprocessing
import random
import statistics
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import igraph

from benchmarks import DATA, PROGRAM, BenchError, engine
from benchmarks.report import Report

SEEDS = 5

# Each graph's file, and the number of communities that the paper's Table 4 gives it.
GRAPHS = {
    "Karate": ("karate", 2),
    "Football": ("football", 12),
    "Email-Eu-core": ("email-Eu-core", 10),
    "Polblogs": ("polblogs", 4),
}


class Graph:
    """A data set as an undirected graph, without loops, repeats or nodes that have no edge."""

    def __init__(self, name: str, patience_s: float) -> None:
        stem, self.community_count = GRAPHS[name]
        self.path = DATA / f"{stem}.edges"
        self.patience_s = patience_s
        if not self.path.is_file():
            raise BenchError(f"{self.path} is missing; set ACCRETE_DATA to the folder of data sets")
        pairs = (line.split() for line in self.path.read_text().splitlines())
        self.graph = igraph.Graph.TupleList(pair for pair in pairs if pair[0] != pair[1]).simplify()

    def eq(self, members: bytes) -> float:
        with tempfile.NamedTemporaryFile() as file:
            file.write(members)
            file.flush()
            return float(json.loads(engine.run([PROGRAM, "score", self.path, file.name]))["eq"])

    def eq_of(self, membership: Sequence[int]) -> float:
        rows = zip(self.graph.vs["name"], membership, strict=True)
        return self.eq("".join(f"{node} {community}\n" for node, community in rows).encode())


def accrete(options: str, graph: Graph) -> float:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        engine.run([PROGRAM, "replay", graph.path, "--store", store, "--quiet", *options.split()])
        return graph.eq(engine.run([PROGRAM, "export", "members", "--store", store]))


def median_over_seeds(find: Callable[[Graph], list[int]], graph: Graph) -> float:
    scores = []
    for seed in range(SEEDS):
        random.seed(seed)  # igraph draws from Python's generator.
        scores.append(graph.eq_of(find(graph)))
    return statistics.median(scores)


def louvain(graph: Graph) -> list[int]:
    return list(graph.graph.community_multilevel().membership)


def leiden(graph: Graph) -> list[int]:
    return list(graph.graph.community_leiden(objective_function="modularity", n_iterations=-1).membership)


def spectral(graph: Graph) -> list[int]:
    return list(graph.graph.community_leading_eigenvector().membership)


def fluid(graph: Graph) -> list[int]:
    """It needs a connected graph, so it divides the largest component, and the others stay whole."""
    components = graph.graph.connected_components()
    membership = [graph.community_count + component for component in components.membership]
    largest = max(components, key=len)
    found = graph.graph.subgraph(largest).community_fluid_communities(graph.community_count)
    for node, community in zip(largest, found.membership, strict=True):
        membership[node] = community
    return membership


def cut_by_betweenness(graph: Graph) -> list[int]:
    return list(graph.graph.community_edge_betweenness(directed=False).as_clustering().membership)


def girvan_newman(graph: Graph) -> float | None:
    """In a process of its own, which can be ended when patience runs out."""
    with multiprocessing.Pool(1) as pool:
        try:
            return graph.eq_of(pool.apply_async(cut_by_betweenness, (graph,)).get(graph.patience_s))
        except multiprocessing.TimeoutError:
            return None


Printed = tuple[float, float, float, float]

# Each method's name, how to score it (None: it did not finish), and the paper's row for it.
METHODS: tuple[tuple[str, Callable[[Graph], float | None], Printed | None], ...] = (
    ("--method guarded", functools.partial(accrete, "--method guarded"), None),
    (
        "--method paper --alpha 1",
        functools.partial(accrete, "--method paper --alpha 1"),
        (0.5686, 0.5122, 0.3813, 0.4008),
    ),
    ("Louvain", functools.partial(median_over_seeds, louvain), (0.3025, 0.1596, 0.1760, 0.2967)),
    ("Leiden", functools.partial(median_over_seeds, leiden), None),
    ("Girvan–Newman", girvan_newman, (0.3590, 0.5510, 0.2593, 0.3540)),
    ("Fluid communities", functools.partial(median_over_seeds, fluid), (0.2045, 0.2415, 0.2891, 0.3047)),
    ("Spectral", functools.partial(median_over_seeds, spectral), (0.5686, 0.3469, 0.3054, 0.1969)),
)


def run(arguments: argparse.Namespace, report: Report) -> None:
    graphs = [Graph(name, arguments.patience) for name in GRAPHS]
    report.table("Method", *GRAPHS)
    for name, measure, printed in METHODS:
        cells = ["-" if eq is None else f"{eq:z.4f}" for eq in map(measure, graphs)]
        if printed is not None:
            cells = [f"{cell} ({value:.4f})" for cell, value in zip(cells, printed, strict=True)]
        report.row(name, *cells)
    report.text(f"EQ, with the paper's in brackets. A dash did not finish in {arguments.patience} s.")
