"""Turns public data sets into streams of events, and works out their graphs without the engine."""

import hashlib
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import CACHE, DATA, BenchError, Integers, generated, save

SHUFFLED = {
    "email-Eu-core": "email-Eu-core.edges",
    "polblogs": "polblogs.edges",
    "email-Enron": "email-Enron.txt.gz",
    "com-dblp": "com-dblp.ungraph.txt.gz",
    "cnr-2000": "cnr-2000.edges.gz",
}
WINDOWED = {"CollegeMsg": "CollegeMsg.txt.gz", "sx-mathoverflow": "sx-mathoverflow.txt.gz"}
WITH_REMOVALS = {"as-733": "as-733.csv.gz"}
TIMED = WINDOWED | WITH_REMOVALS
FILES = SHUFFLED | TIMED
MODELS = ("evolving", "web")
NAMES = (*FILES, "LFR", *MODELS)
COMPARED = ("CollegeMsg", "sx-mathoverflow", "as-733", "email-Enron", "com-dblp", "cnr-2000", "LFR", *MODELS)

SHUFFLE_SEED = 1
WINDOW_SHARE = 5  # A window holds about one record in this many.


@dataclass(frozen=True)
class Stream:
    """Event i, which the engine numbers i + 1, adds or removes the edge src[i]–dst[i] at time[i].

    An event that only names a node is kept as a loop, which changes no edge either.
    """

    name: str
    src: Integers
    dst: Integers
    time: Integers  # Seconds, ascending. All 0 in a shuffled stream.
    adds: NDArray[np.bool_]
    window: int = 0  # Seconds; 0 for none.
    source: Path | None = None  # The trace that the stream was read from, if it is to be replayed as it is.

    def __len__(self) -> int:
        return len(self.src)

    @property
    def node_limit(self) -> int:
        return int(max(self.src.max(), self.dst.max())) + 1

    @property
    def options(self) -> list[str]:
        return ["--window", f"{self.window}s"] if self.window else []

    @cached_property
    def folder(self) -> Path:
        """For what is derived from the stream. Named after its content, so it cannot go stale."""
        digest = hashlib.sha256(str(self.window).encode())
        for column in (self.src, self.dst, self.time, self.adds):
            digest.update(column.tobytes())
        return CACHE / f"{self.name}-{digest.hexdigest()[:12]}"

    @cached_property
    def trace(self) -> Path:
        """The stream as a file for `accrete replay`."""
        if self.source:
            return self.source
        timed = bool(self.time.any())
        plain = not timed and self.adds.all()
        path = self.folder / ("trace.txt" if plain else "trace.csv")
        if not path.exists():
            columns = {"src": self.src, "dst": self.dst}
            if not plain:
                columns = {"op": np.where(self.adds, "add_edge", "remove_edge")} | columns
            if timed:
                columns["time"] = self.time
            row = (" " if plain else ",").join(["{}"] * len(columns)) + "\n"
            rows = "".join(map(row.format, *(column.tolist() for column in columns.values())))
            save(path, (rows if plain else row.format(*columns) + rows).encode())
        return path

    @cached_property
    def _lives(self) -> tuple[Integers, Integers]:
        """For each unbroken life of an edge, in order of pair: the events that begin and end it.

        An edge that outlives the stream ends at len(self).
        """
        pairs = pair_keys(self.src, self.dst)
        events = np.argsort(pairs, kind="stable")
        events = events[self.src[events] != self.dst[events]]
        same_pair = np.append(pairs[events][1:] == pairs[events][:-1], False)
        following = np.where(same_pair, np.roll(events, -1), len(self))
        expiry = np.full(len(events), len(self))
        if self.window:
            expiry = np.searchsorted(self.time, self.time[events] + self.window)
        adds = self.adds[events]
        # An edge expires before the event that moves the clock, so a repeat at that event starts a new life.
        renewed = adds & same_pair & np.roll(adds, -1) & (following < expiry)
        return events[adds & ~np.roll(renewed, 1)], np.minimum(following, expiry)[adds & ~renewed]

    def edges_after(self, count: int) -> Integers:
        """The graph after `count` events, one row for each edge."""
        begins, ends = self._lives
        alive = begins[(begins < count) & (ends >= count)]
        return np.column_stack((self.src[alive], self.dst[alive]))

    @cached_property
    def edge_changes(self) -> Integers:
        """Element i counts the edges that the first i events made, removed or expired."""
        changes = np.bincount(np.concatenate(self._lives), minlength=len(self) + 1)[:-1]
        return np.concatenate(([0], np.cumsum(changes)))

    def cuts(self, first: int, step: int) -> Integers:
        """`first`, and then the numbers of events that each bring `step` more edge changes."""
        changes = self.edge_changes
        later = np.searchsorted(changes, np.arange(changes[first] + step, changes[-1] + 1, step))
        return np.append(first, later[np.diff(later, prepend=first) > 0])

    @cached_property
    def _turns(self) -> tuple[Integers, Integers, Integers]:
        """Each edge change in order: its event, its pair, and 1 if the edge begins or −1 if it ends."""
        begins, ends = self._lives
        events = np.concatenate((begins, ends))
        order = np.argsort(events)
        pairs = np.tile(pair_keys(self.src[begins], self.dst[begins]), 2)
        return events[order], pairs[order], np.where(order < len(begins), 1, -1)

    def difference(self, before: int, after: int) -> tuple[Integers, Integers]:
        """The edges to remove and to add, to turn the graph after one number of events into another's."""
        events, pairs, signs = self._turns
        span = slice(*np.searchsorted(events, (before, after)))
        changed, index = np.unique(pairs[span], return_inverse=True)
        net = np.bincount(index, signs[span])
        edges = np.column_stack(np.divmod(changed, 1 << 32))
        return edges[net < 0], edges[net > 0]


def pair_keys(src: Integers, dst: Integers) -> Integers:
    keys: Integers = np.minimum(src, dst) << 32 | np.maximum(src, dst)
    return keys


def kept(name: str, make: Callable[[], Integers]) -> Integers:
    """A table that is made once, and kept in binary form."""
    path = CACHE / f"{name}.npy"
    if not path.exists():
        content = io.BytesIO()
        np.save(content, make())
        save(path, content.getvalue())
    loaded: Integers = np.load(path)
    return loaded


def read_table(name: str) -> Integers:
    """The data set's records."""
    source = DATA / FILES[name]
    if not source.is_file():
        raise BenchError(f"{source} is missing; set ACCRETE_DATA to the folder of data sets")

    def parse() -> Integers:
        if name in WITH_REMOVALS:
            is_add = {"add_edge": 1, "remove_edge": 0}.__getitem__
            return np.loadtxt(source, np.int64, delimiter=",", skiprows=1, converters={0: is_add})
        return np.loadtxt(source, np.int64)

    return kept(f"{name}-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}", parse)


def shuffled(name: str, src: Integers, dst: Integers) -> Stream:
    keys = np.sort(pair_keys(src, dst)[src != dst])
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    # numpy promises that RandomState, unlike Generator, draws the same numbers in every release.
    keys = np.random.RandomState(SHUFFLE_SEED).permutation(keys)
    return Stream(name, keys >> 32, keys & 0xFFFFFFFF, np.zeros_like(keys), np.ones(len(keys), np.bool_))


def windowed(name: str, table: Integers) -> Stream:
    src, dst, time = table[np.argsort(table[:, 2], kind="stable")].T
    held = len(time) // WINDOW_SHARE
    window = int(np.median(time[held:] - time[:-held]))
    return Stream(name, src, dst, time, np.ones(len(time), np.bool_), window)


def with_removals(name: str, table: Integers, source: Path | None = None) -> Stream:
    adds, src, dst, time = np.ascontiguousarray(table.T)
    return Stream(name, src, dst, time, adds == 1, source=source)


@cache
def load(name: str) -> Stream:
    if name == "LFR":
        return with_removals(name, kept(name, generated.lfr))
    if name in MODELS:
        trace = generated.model_trace(name)
        return with_removals(name, kept(name, lambda: generated.read_model(trace)), trace)
    table = read_table(name)
    if name in SHUFFLED:
        return shuffled(name, table[:, 0], table[:, 1])
    if name in WINDOWED:
        return windowed(name, table)
    return with_removals(name, table)
