"""The other programs that follow a changing graph, behind one interface. Nodes are numbered from 0."""

import ctypes
import functools
import hashlib
import random
import subprocess
import sys
import time
import weakref
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import igraph
import numpy as np

from benchmarks import CACHE, CORES, BenchError, Integers, engine, leiden, streams

BATCH = 1000


@dataclass(frozen=True)
class Batch:
    count: int  # Events of the stream, up to the end of this batch.
    nodes: int
    removed: Integers  # A row for each edge.
    added: Integers


class Tracker(Protocol):
    def apply(self, batch: Batch) -> float:
        """Returns the seconds of finding the communities, without those of changing the graph."""

    def membership(self) -> Integers: ...


class WarmLeiden:
    def __init__(self, threads: int) -> None:
        random.seed(0)
        self._graph = igraph.Graph()
        self._membership: list[int] = []

    def apply(self, batch: Batch) -> float:
        self._graph.add_vertices(batch.nodes - len(self._membership))
        self._membership += range(len(self._membership), batch.nodes)
        if len(batch.removed):
            self._graph.delete_edges(self._graph.get_eids(batch.removed.tolist()))
        self._graph.add_edges(batch.added)
        start = time.perf_counter()
        found = leiden.communities(self._graph, self._membership)
        seconds = time.perf_counter() - start
        self._membership = found.membership
        return seconds

    def membership(self) -> Integers:
        return np.array(self._membership)


@functools.cache
def df_library() -> ctypes.CDLL:
    headers = Path(sys.prefix, "df-louvain", "src", "cpp_src", "inc")
    if not headers.is_dir():
        raise BenchError(f"{headers} is missing; run tools/install peers")
    source = Path(__file__).with_name("df_louvain.cpp")
    path = CACHE / f"df-louvain-{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}.so"
    if not path.exists():
        # The package's own flags.
        flags = ["-std=c++17", "-O3", "-DNDEBUG", "-fopenmp", "-shared", "-fPIC"]
        engine.run(["g++", *flags, "-I", headers, source, "-o", path], subprocess.DEVNULL)
    library = ctypes.CDLL(str(path))
    numbers, size, peer = np.ctypeslib.ndpointer(np.int64, flags="C"), ctypes.c_size_t, ctypes.c_void_p
    library.peer_create.restype = peer
    library.peer_destroy.argtypes = [peer]
    library.peer_apply.argtypes = [peer, size, numbers, size, numbers, size]
    library.peer_apply.restype = ctypes.c_double
    library.peer_membership.argtypes = [peer, numbers]
    return library


class DfLouvain:
    def __init__(self, threads: int) -> None:
        self._peer = df_library().peer_create(threads)
        self._nodes = 0
        weakref.finalize(self, df_library().peer_destroy, self._peer)

    def apply(self, batch: Batch) -> float:
        self._nodes = batch.nodes
        milliseconds: float = df_library().peer_apply(
            self._peer, batch.nodes, batch.removed, len(batch.removed), batch.added, len(batch.added)
        )
        return milliseconds / 1000

    def membership(self) -> Integers:
        membership = np.empty(self._nodes, np.int64)
        df_library().peer_membership(self._peer, membership)
        return membership


@dataclass(frozen=True)
class Peer:
    name: str
    create: Callable[[int], Tracker]
    step: int  # Edge changes in a batch.
    threads: tuple[int, ...]  # Each is timed, and the quickest counts.
    # It is scored only where that takes minutes at most: from the first event, or over the last fifth.
    whole: Collection[str]
    last_fifth: Collection[str]


SMALL = (*streams.TIMED, "email-Enron")
DF_EACH_EVENT = Peer("DF-Louvain, each event", DfLouvain, 1, (1, CORES), streams.TIMED, SMALL)
PEERS = (
    DF_EACH_EVENT,
    Peer(
        "DF-Louvain, batches", DfLouvain, BATCH, (1, CORES), (*SMALL, "com-dblp", "cnr-2000"), streams.NAMES
    ),
    Peer("Warm Leiden, batches", WarmLeiden, BATCH, (1,), SMALL, (*SMALL, "com-dblp")),
)
