"""Scores the partitions along a stream: modularity at checkpoints, and churn."""

import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks import BenchError, Integers, engine
from benchmarks.streams import Stream

CHECKPOINTS = 10
CHURN_STEP = 1000
CHURN_STEPS = {"CollegeMsg": 100}  # Its whole graph has only a few thousand edges at a time.


@dataclass(frozen=True)
class Quality:
    ratios: list[float]  # Modularity ÷ Leiden's, at each checkpoint.
    churn: float

    @property
    def mean(self) -> float:
        return statistics.fmean(self.ratios)

    @property
    def worst(self) -> float:
        return min(self.ratios)


def checkpoints(stream: Stream, after: int = 0) -> list[int]:
    counts = (len(stream) * step // CHECKPOINTS for step in range(1, CHECKPOINTS + 1))
    return [count for count in counts if count > after]


def churn_start(stream: Stream) -> int:
    return len(stream) * 4 // 5


def churn_step(stream: Stream) -> int:
    return CHURN_STEPS.get(stream.name, CHURN_STEP)


def snapshots(stream: Stream, moves: engine.Moves, counts: Iterable[int]) -> Iterator[Integers]:
    """Each node's community after each of the ascending numbers of events, as a subscriber has it."""
    membership = np.zeros(stream.node_limit, np.int64)
    latest = np.zeros(stream.node_limit, np.int64)
    start = 0
    for count in counts:
        end = int(np.searchsorted(moves.event, count, side="right"))
        nodes = moves.node[start:end]
        # numpy does not promise that the last of several assignments to one element wins.
        np.maximum.at(latest, nodes, np.arange(start, end))
        membership[nodes] = moves.to[latest[nodes]]
        start = end
        yield membership.copy()


def check_membership(edges: Integers, membership: Integers) -> None:
    """A score means nothing unless the engine had the same graph in mind."""
    linked = np.bincount(edges.ravel(), minlength=len(membership)) > 0
    wrong = np.flatnonzero(linked != (membership != 0))
    if len(wrong):
        state = "edges but no community" if linked[wrong[0]] else "a community but no edges"
        raise BenchError(f"node {wrong[0]} has {state}; {len(wrong)} nodes disagree with the graph")


def modularity(edges: Integers, membership: Integers) -> float:
    """Loading each checkpoint into igraph would take far longer than the engine's whole run."""
    check_membership(edges, membership)
    ends = membership[edges]
    shares = np.bincount(ends.ravel()) / ends.size
    return float(np.mean(ends[:, 0] == ends[:, 1]) - np.sum(shares**2))


def churn(stream: Stream, moves: engine.Moves, step: int) -> float:
    """Nodes whose community differs between snapshots `step` edge changes apart, for each such change."""
    counts = stream.cuts(churn_start(stream), step)
    views = snapshots(stream, moves, counts.tolist())
    before = next(views)
    differing = 0
    for after in views:
        changed = np.flatnonzero(before != after)
        # A node that arrives or leaves has no choice in it.
        differing += int(np.count_nonzero((before[changed] != 0) & (after[changed] != 0)))
        before = after
    return differing / int(stream.edge_changes[counts[-1]] - stream.edge_changes[counts[0]])
