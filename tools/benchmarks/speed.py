"""Times a durable replay of each stream, and sets it beside static runs, the peers and the memory target."""

import argparse
import dataclasses
import functools
import statistics
import time
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np

from benchmarks import CORES, Integers, engine, following, leiden, plots, rounds, scores, streams
from benchmarks.peers import DF_EACH_EVENT, PEERS
from benchmarks.report import Report
from benchmarks.streams import Stream

RACED = ("com-dblp", "cnr-2000", "LFR")
LEIDEN_TARGET = 1.0  # At most this many times the time of one run.
DF_TARGET = 100  # At least this many times its rate.
EDGE_BYTES, NODE_BYTES = 64, 160
# In a smaller graph, the fixed buffers outweigh all that is allowed for its edges and nodes.
LARGE = (*RACED, *streams.MODELS)


@functools.cache
def timed(trace: Path, options: tuple[str, ...], runs: int) -> engine.DurableRun:
    """The median time and the highest memory. The sections of one run share it."""
    replays = [engine.replay_durably(trace, options) for _ in rounds(runs)]
    seconds = statistics.median(replay.seconds for replay in replays)
    return dataclasses.replace(max(replays, key=lambda replay: replay.peak_bytes), seconds=seconds)


def replay(stream: Stream, arguments: argparse.Namespace) -> engine.DurableRun:
    return timed(stream.trace, (*stream.options, *arguments.options), arguments.runs)


def plm(edges: Integers, seeds: Iterable[int]) -> leiden.Result:
    """NetworKit's parallel Louvain, with its defaults. Only the call is timed."""
    import networkit  # Only tools/bench installs it, and the tests load this module too.

    nodes, ends = np.unique(edges, return_inverse=True)
    ends = ends.reshape(-1, 2)
    graph = networkit.GraphFromCoo(tuple(np.ascontiguousarray(ends.T)), len(nodes))
    networkit.setNumberOfThreads(CORES)
    seconds, found = [], []
    for seed in seeds:
        networkit.setSeed(seed, True)
        start = time.perf_counter()
        method = networkit.community.PLM(graph).run()
        seconds.append(time.perf_counter() - start)
        found.append(scores.modularity(ends, np.array(method.getPartition().getVector()) + 1))
    return leiden.Result(statistics.median(seconds), statistics.median(found))


def beside_static(arguments: argparse.Namespace, report: Report) -> None:
    report.table(
        "Stream", "Events", "Replay s", "Events/s", "Leiden s", "Replay ÷ Leiden", "PLM s", "Replay ÷ PLM",
        "PLM's modularity ÷ Leiden's",
    )  # fmt: skip
    ratios: dict[str, list[float]] = {"Leiden": [], "PLM": []}
    for stream in map(streams.load, arguments.streams):
        seconds = replay(stream, arguments).seconds
        edges = stream.edges_after(len(stream))
        reference = leiden.Graph(edges).leiden(rounds(arguments.runs))
        louvain = plm(edges, rounds(arguments.runs))
        cells = []
        for name, result in (("Leiden", reference), ("PLM", louvain)):
            ratios[name].append(seconds / result.seconds)
            cells += [f"{result.seconds:.4f}", f"{ratios[name][-1]:.2f}"]
        report.row(
            stream.name,
            f"{len(stream):,}",
            f"{seconds:.3f}",
            f"{len(stream) / seconds:,.0f}",
            *cells,
            f"{louvain.modularity / reference.modularity:.4f}",
        )
        if stream.name in RACED:
            what = f"Durable replay ÷ one Leiden run, {stream.name}"
            report.at_most(what, ratios["Leiden"][-1], LEIDEN_TARGET)
    quicker = {name: list(compress(arguments.streams, np.greater(own, 1))) for name, own in ratios.items()}
    report.wins("One run on the final graph is quicker than the whole replay", quicker)
    svg = plots.dots(arguments.streams, ratios, "Time of the whole replay ÷ that of one static run")
    report.plot("static", "Durable replay beside one static run", svg)


def beside_peers(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Stream", "Accrete", *(peer.name for peer in PEERS))
    ours: list[float] = []
    theirs: dict[str, list[float]] = {peer.name: [] for peer in PEERS}
    for stream in map(streams.load, arguments.streams):
        ours.append(len(stream) / replay(stream, arguments).seconds)
        numbered, cells = following.numbered_by_arrival(stream), []
        for peer in PEERS:
            sample = following.sample(peer, numbered, arguments.budget)
            theirs[peer.name].append(sample.rate)
            cells.append(f"{sample.rate:,.0f} ({sample.events:,})")
        report.row(stream.name, f"{ours[-1]:,.0f}", *cells)
        if stream.name in RACED:
            lead = ours[-1] / theirs[DF_EACH_EVENT.name][-1]
            report.at_least(f"Rate ÷ DF-Louvain's event by event, {stream.name}", lead, DF_TARGET, ",.0f")
    faster = {name: list(compress(arguments.streams, np.greater(own, ours))) for name, own in theirs.items()}
    report.wins("More events a second than Accrete", faster)
    svg = plots.dots(arguments.streams, {"Accrete": ours} | theirs, "Events a second")
    report.plot("peers", "Events a second, by Accrete and the peers", svg)


def id_bytes(stream: Stream) -> int:
    nodes = np.flatnonzero(np.bincount(np.append(stream.src, stream.dst)))
    return int(np.strings.str_len(nodes.astype(str)).sum())


def memory(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Stream", "Nodes", "Edges", "Peak MiB, less ids", "Allowed MiB", "Share")
    shares = []
    for stream in map(streams.load, arguments.streams):
        result = replay(stream, arguments)
        used = result.peak_bytes - id_bytes(stream)
        allowed = EDGE_BYTES * result.edges + NODE_BYTES * result.nodes
        sizes = (f"{size / 2**20:,.1f}" for size in (used, allowed))
        report.row(stream.name, f"{result.nodes:,}", f"{result.edges:,}", *sizes, f"{used / allowed:.2f}")
        shares.append((used / allowed, stream.name))
    share, name = max(shares)
    what = f"Memory ÷ ({EDGE_BYTES} B an edge + {NODE_BYTES} B a node), highest stream ({name})"
    report.at_most(what, share, 1)
