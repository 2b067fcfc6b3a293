"""Times a durable replay beside Leiden on the final graph, and holds the result against the targets."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from benchmarks import engine, leiden, quality
from benchmarks.streams import SHUFFLED, Stream

MODULARITY_TARGET = 0.98  # At least this share of Leiden's, on every shuffled stream.
TIME_TARGETS = {"com-dblp": 3.0}  # At most this many times Leiden's time.


@dataclass(frozen=True)
class Comparison:
    name: str
    seconds: float
    peak_bytes: int
    modularity: float
    reference: leiden.Result

    @property
    def time_ratio(self) -> float:
        return self.seconds / self.reference.seconds

    @property
    def modularity_ratio(self) -> float:
        return self.modularity / self.reference.modularity

    def misses(self) -> list[str]:
        found = []
        if self.name in SHUFFLED and self.modularity_ratio < MODULARITY_TARGET:
            found.append(f"modularity is {self.modularity_ratio:.4f} of Leiden's, under {MODULARITY_TARGET}")
        if self.name in TIME_TARGETS and self.time_ratio > TIME_TARGETS[self.name]:
            found.append(f"replay took {self.time_ratio:.2f} times Leiden, over {TIME_TARGETS[self.name]}")
        return [f"{self.name}: {miss}" for miss in found]


def compare(stream: Stream, options: Sequence[str], runs: int) -> Comparison:
    replays = [engine.replay_durably(stream, options) for _ in range(runs)]
    edges = stream.edges_after(len(stream))
    quality.check_membership(edges, replays[0].membership)
    graph = leiden.Graph(edges)
    return Comparison(
        stream.name,
        statistics.median(replay.seconds for replay in replays),
        max(replay.peak_bytes for replay in replays),
        graph.modularity(replays[0].membership),
        graph.leiden(runs),
    )
