"""Turns public data sets into streams of events, and works out their graphs without the engine."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import CACHE, DATA, BenchError, Integers, save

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

SHUFFLE_SEED = 1
WINDOW_SHARE = 5  # A window holds about one record in this many.


@dataclass(frozen=True)
class Stream:
    """Event i, which the engine numbers i + 1, adds or removes the edge src[i]–dst[i] at time[i]."""

    name: str
    src: Integers
    dst: Integers
    time: Integers  # Seconds, ascending. All 0 in a shuffled stream.
    adds: NDArray[np.bool_]
    window: int = 0  # Seconds; 0 for none.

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
        timed = bool(self.time.any())
        path = self.folder / ("trace.csv" if timed else "trace.txt")
        if not path.exists():
            pairs = self.src.tolist(), self.dst.tolist()
            if timed:
                ops = np.where(self.adds, "add_edge", "remove_edge").tolist()
                rows = map("{},{},{},{}\n".format, ops, *pairs, self.time.tolist())
                text = "op,src,dst,time\n" + "".join(rows)
            else:
                text = "".join(map("{} {}\n".format, *pairs))
            save(path, text.encode())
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

    def edge_changes(self) -> Integers:
        """Element i counts the edges that the first i events made, removed or expired."""
        changes = np.bincount(np.concatenate(self._lives), minlength=len(self) + 1)[:-1]
        return np.concatenate(([0], np.cumsum(changes)))


def pair_keys(src: Integers, dst: Integers) -> Integers:
    keys: Integers = np.minimum(src, dst) << 32 | np.maximum(src, dst)
    return keys


def read_table(name: str) -> Integers:
    """The data set's records, parsed once and kept in binary form."""
    source = DATA / FILES[name]
    if not source.is_file():
        raise BenchError(f"{source} is missing; set ACCRETE_DATA to the folder of data sets")
    parsed = CACHE / f"{name}-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}.npy"
    if not parsed.exists():
        if name in WITH_REMOVALS:
            is_add = {"add_edge": 1, "remove_edge": 0}.__getitem__
            table = np.loadtxt(source, np.int64, delimiter=",", skiprows=1, converters={0: is_add})
        else:
            table = np.loadtxt(source, np.int64)
        content = io.BytesIO()
        np.save(content, table)
        save(parsed, content.getvalue())
    loaded: Integers = np.load(parsed)
    return loaded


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


def load(name: str) -> Stream:
    table = read_table(name)
    if name in SHUFFLED:
        return shuffled(name, table[:, 0], table[:, 1])
    if name in WINDOWED:
        return windowed(name, table)
    adds, src, dst, time = table.T
    return Stream(name, src, dst, time, adds == 1)
