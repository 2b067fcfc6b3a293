"""Holds the communities along each stream against Leiden's and the peers', and against the targets."""

import argparse
import itertools
import statistics
from collections.abc import Mapping, Sequence

from benchmarks import engine, following, leiden, plots, scores, streams
from benchmarks.peers import PEERS
from benchmarks.report import Report
from benchmarks.scores import Quality
from benchmarks.streams import Stream

MEAN_TARGET = 0.995
STREAM_TARGET = 0.98
CHECKPOINT_TARGET = 0.95
CHURN_TARGETS = {"sx-mathoverflow": 0.1, "com-dblp": 0.15, "CollegeMsg": 0.5}


def measure(stream: Stream, options: Sequence[str]) -> Quality:
    moves = engine.replay(stream, options)
    counts = scores.checkpoints(stream)
    ratios = [
        scores.modularity(stream.edges_after(count), membership) / leiden.reference(stream, count)
        for count, membership in zip(counts, scores.snapshots(stream, moves, counts), strict=True)
    ]
    return Quality(ratios, scores.churn(stream, moves, scores.churn_step(stream)))


def cell(result: Quality) -> str:
    return f"{result.mean:.4f} ({result.worst:.4f}); {result.churn:.3f}".replace("nan", "–")


def hold_to_targets(results: Mapping[str, Quality], report: Report) -> None:
    mean = statistics.fmean(result.mean for result in results.values())
    report.at_least(f"Modularity ÷ Leiden's, mean of {len(results)} streams", mean, MEAN_TARGET, ".4f")
    lowest, name = min((result.mean, name) for name, result in results.items())
    report.at_least(f"Modularity ÷ Leiden's, lowest stream ({name})", lowest, STREAM_TARGET, ".4f")
    lowest, name = min((result.worst, name) for name, result in results.items())
    report.at_least(f"Modularity ÷ Leiden's, lowest checkpoint ({name})", lowest, CHECKPOINT_TARGET, ".4f")
    for name, limit in CHURN_TARGETS.items():
        if name in results:
            report.at_most(f"Churn on {name}", results[name].churn, limit, ".3f")


def beside_peers(ours: Mapping[str, Quality], head_start: bool, report: Report) -> None:
    report.table("Stream", "Accrete", *(peer.name for peer in PEERS))
    better: dict[str, list[str]] = {peer.name: [] for peer in PEERS}
    steadier: dict[str, list[str]] = {peer.name: [] for peer in PEERS}
    for name, own in ours.items():
        stream, cells = streams.load(name), []
        start = scores.churn_start(stream) if head_start else 0
        own = Quality(own.ratios[-len(scores.checkpoints(stream, start)) :], own.churn)
        for peer in PEERS:
            if name not in (peer.last_fifth if head_start else peer.whole):
                cells.append("–")
                continue
            theirs = following.quality(peer, stream, start)
            cells.append(cell(theirs))
            if theirs.mean > own.mean:
                better[peer.name].append(name)
            if theirs.churn < own.churn:
                steadier[peer.name].append(name)
        report.row(name, cell(own), *cells)
    report.wins("Higher mean modularity than Accrete's", better)
    report.wins("Less churn than Accrete's", steadier)


def run(arguments: argparse.Namespace, report: Report) -> None:
    ours = {name: measure(streams.load(name), arguments.options) for name in arguments.streams}
    report.text("Each program starts from an empty graph:")
    beside_peers(ours, False, report)
    report.text("The last fifth only. The peers start it from a static run, and Accrete just goes on:")
    beside_peers(ours, True, report)
    shares = [100 * step / scores.CHECKPOINTS for step in range(1, scores.CHECKPOINTS + 1)]
    curves = {name: result.ratios for name, result in ours.items()}
    svg = plots.curves(shares, curves, "% of the events", "Accrete's modularity ÷ Leiden's")
    report.plot("quality", "Modularity along each stream", svg)
    hold_to_targets(ours, report)


def sweep(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Alpha", "Time scale", *arguments.streams, "Mean", "Churn")
    for alpha, scale in itertools.product(arguments.alphas.split(","), arguments.time_scales.split(",")):
        setting = ["--alpha", alpha, "--time-scale", scale, *arguments.options]
        results = [measure(streams.load(name), setting) for name in arguments.streams]
        report.row(
            alpha,
            scale,
            *map(cell, results),
            f"{statistics.fmean(result.mean for result in results):.4f}",
            f"{statistics.fmean(result.churn for result in results):.3f}",
        )
