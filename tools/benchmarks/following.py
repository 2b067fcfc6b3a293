"""Takes a peer along a stream in batches: over a sample to time it, or to its end to score it."""

import dataclasses
import json
import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks import Integers, leiden, save, scores
from benchmarks.peers import Batch, Peer
from benchmarks.streams import Stream

LEAST_EVENTS = 50  # In a timed sample, whatever the budget.
CHURN_SAMPLES = 100


@dataclass(frozen=True)
class Sample:
    events: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.events / self.seconds


def numbered_by_arrival(stream: Stream) -> Stream:
    """So that a peer's arrays hold no node that has yet to come."""
    nodes, first = np.unique(np.column_stack((stream.src, stream.dst)), return_index=True)
    numbers = np.zeros(stream.node_limit, np.int64)
    numbers[nodes[np.argsort(first)]] = np.arange(len(nodes))
    return dataclasses.replace(stream, src=numbers[stream.src], dst=numbers[stream.dst], source=None)


def batches(stream: Stream, counts: Iterable[int]) -> Iterator[Batch]:
    before = nodes = 0
    for count in counts:
        nodes = max(nodes, int(max(stream.src[before:count].max(), stream.dst[before:count].max())) + 1)
        yield Batch(count, nodes, *stream.difference(before, count))
        before = count


def sample(peer: Peer, numbered: Stream, budget: float) -> Sample:
    """Time the batches that follow the middle of the stream, where its graph has about its mean size."""
    middle = len(numbered) // 2
    counts = numbered.cuts(middle, peer.step)

    def on(threads: int) -> Sample:
        tracker = peer.create(threads)
        remaining = batches(numbered, map(int, counts))
        tracker.apply(next(remaining))
        seconds, deadline = 0.0, time.perf_counter() + budget / len(peer.threads)
        for batch in remaining:
            seconds += tracker.apply(batch)
            if time.perf_counter() > deadline and batch.count - middle >= LEAST_EVENTS:
                break
        return Sample(batch.count - middle, seconds)

    return max(map(on, peer.threads), key=lambda found: found.rate)


def renamed_apart(before: Integers, after: Integers) -> int:
    """Nodes whose community differs, once each new label has taken over the old one that suits it best."""
    present = (before != 0) & (after != 0)
    pairs, overlaps = np.unique(before[present] << 32 | after[present], return_counts=True)
    order = np.argsort(-overlaps, kind="stable")
    taken_old, taken_new, stayed = set(), set(), 0
    for pair, overlap in zip(pairs[order].tolist(), overlaps[order].tolist(), strict=True):
        old, new = divmod(pair, 1 << 32)
        if old not in taken_old and new not in taken_new:
            taken_old.add(old)
            taken_new.add(new)
            stayed += overlap
    return int(np.count_nonzero(present)) - stayed


def follow(peer: Peer, stream: Stream, start: int) -> scores.Quality:
    """The peer gets the graph after `start` events in one piece, and is scored at the later checkpoints."""
    numbered = numbered_by_arrival(stream)
    checkpoints = scores.checkpoints(stream, start)
    snapshots = stream.cuts(scores.churn_start(stream), max(peer.step, scores.churn_step(stream)))
    spans = np.column_stack((snapshots[:-1], snapshots[1:]))
    spans = spans[:: -(-len(spans) // CHURN_SAMPLES)]
    wanted = {*checkpoints, *spans.ravel().tolist()}
    cuts = stream.cuts(start, peer.step)
    # The batches of the last fifth line up with the snapshots.
    later = np.append(stream.cuts(snapshots[0], peer.step), checkpoints)
    counts = np.union1d(cuts[(cuts > 0) & (cuts < snapshots[0])], later)

    tracker, views = peer.create(1), {}
    degrees = np.zeros(numbered.node_limit, np.int64)
    for batch in batches(numbered, counts.tolist()):
        tracker.apply(batch)
        np.add.at(degrees, batch.added, 1)
        np.subtract.at(degrees, batch.removed, 1)
        if batch.count in wanted:
            labels = np.pad(tracker.membership() + 1, (0, len(degrees) - batch.nodes))
            views[batch.count] = np.where(degrees > 0, labels, 0)

    ratios = [
        scores.modularity(numbered.edges_after(count), views[count]) / leiden.reference(stream, count)
        for count in checkpoints
    ]
    differing = sum(renamed_apart(views[first], views[last]) for first, last in spans)
    churn = differing / int(np.diff(stream.edge_changes[spans]).sum())
    # Snapshots further apart hide more moves, so that figure could not be set beside the others.
    return scores.Quality(ratios, churn if peer.step <= scores.churn_step(stream) else math.nan)


def quality(peer: Peer, stream: Stream, start: int) -> scores.Quality:
    """From the cache if it is there."""
    path = stream.folder / f"{peer.name}, from {start}.json"
    if not path.exists():
        save(path, json.dumps(dataclasses.asdict(follow(peer, stream, start))).encode())
    return scores.Quality(**json.loads(path.read_text()))
