"""Times made-up graphs whose shape or size could make the engine slow."""

import argparse
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks import CACHE, feed, save, speed, streams
from benchmarks.report import Report

MILLION = 1_000_000
USUAL_STREAM = "com-dblp"
USUAL_TARGET = 10
LARGER = 4  # In quadratic time, an event of a shape this many times larger would cost this many times more.
LARGER_TARGET = 3
CLIQUE = "clique of 1,000"

GROWTH_EDGES = 5 * MILLION
GROWTH_FACTOR = 10
GROWTH_TARGET = 2
EDGES_PER_NODE = 10
GROUP_NODES = 100
SPARE = 1.12  # Some events are repeats or self-loops.

Event = tuple[str, int, int]


def added(pairs: Iterable[tuple[int, int]]) -> Iterator[Event]:
    return (("add_edge", *pair) for pair in pairs)


def star(leaves: int, hub: int = 0) -> Iterator[Event]:
    return added((hub, hub + leaf) for leaf in range(1, leaves + 1))


def path(nodes: int, first: int = 0) -> Iterator[Event]:
    return added(itertools.pairwise(range(first, first + nodes)))


def two_hubs(shared: int) -> Iterator[Event]:
    return added([(0, 1), *((hub, node) for node in range(2, shared + 2) for hub in (0, 1))])


def clique(nodes: int) -> Iterator[Event]:
    return added(itertools.combinations(range(nodes), 2))


def grid(side: int) -> Iterator[Event]:
    for node in range(side * side):
        if node % side:
            yield "add_edge", node - 1, node
        if node >= side:
            yield "add_edge", node - side, node


def bridge(side: Callable[[int, int], Iterator[Event]], toggles: int) -> Iterator[Event]:
    """The sides grow with the toggles, so that a search of one at each toggle would take quadratic time."""
    size = toggles // 20
    ends = 0, size + 1
    toggling = itertools.cycle([("add_edge", *ends), ("remove_edge", *ends)])
    return itertools.chain(side(size, ends[0]), side(size, ends[1]), itertools.islice(toggling, toggles))


# Each takes a scale, which multiplies its number of events.
SHAPES: dict[str, Callable[[int], Iterator[Event]]] = {
    "star of a million leaves": lambda scale: star(MILLION * scale),
    "two hubs that share 100,000 neighbours": lambda scale: two_hubs(100_000 * scale),
    CLIQUE: lambda scale: clique(math.isqrt(MILLION * scale)),
    "path of a million nodes": lambda scale: path(MILLION * scale),
    "grid of a million nodes": lambda scale: grid(math.isqrt(MILLION * scale)),
    "bridge between stars, a million toggles": lambda scale: bridge(star, MILLION * scale),
    "bridge between paths, a million toggles": lambda scale: bridge(path, MILLION * scale),
}


def shape_trace(name: str, scale: int = 1) -> Path:
    trace = CACHE / "shapes" / f"{name} × {scale}.csv"
    if not trace.exists():
        save(
            trace,
            ("op,src,dst\n" + "".join(itertools.starmap("{},{},{}\n".format, SHAPES[name](scale)))).encode(),
        )
    return trace


def growth_trace(edges: int) -> Path:
    trace = CACHE / "shapes" / f"groups × {edges}.txt"
    if not trace.exists():
        chunks = feed.pairs(max(edges // EDGES_PER_NODE, GROUP_NODES), GROUP_NODES)
        wanted = itertools.islice(chunks, math.ceil(edges * SPARE / feed.CHUNK_EVENTS))
        save(trace, b"".join(itertools.starmap(feed.text_of, wanted)))
    return trace


def hard(arguments: argparse.Namespace, report: Report) -> None:
    def microseconds(trace: Path, runs: int) -> float:
        result = speed.timed(trace, tuple(arguments.options), runs)
        return result.seconds / result.events * MILLION

    usual = microseconds(streams.load(USUAL_STREAM).trace, arguments.runs)
    report.table("Shape", "µs an event", f"÷ {USUAL_STREAM}'s", f"µs at {LARGER} × the events", "Rise")
    slowest, steepest = [], []
    for name in SHAPES:
        own = microseconds(shape_trace(name), arguments.runs)
        larger = microseconds(shape_trace(name, LARGER), 1)
        report.row(name, *(f"{figure:.2f}" for figure in (own, own / usual, larger, larger / own)))
        steepest.append((larger / own, name))
        if name != CLIQUE:
            slowest.append((own / usual, name))
    ratio, name = max(slowest)
    report.at_most(f"Time for an event ÷ the usual, slowest hard shape ({name})", ratio, USUAL_TARGET)
    ratio, name = max(steepest)
    report.at_most(f"Rise at {LARGER} × the events, steepest hard shape ({name})", ratio, LARGER_TARGET)


def growth(arguments: argparse.Namespace, report: Report) -> None:
    report.table("Edges", "Nodes", "Events", "Replay s", "µs an event", "Peak MiB")
    sizes, costs = (arguments.edges, arguments.edges * GROWTH_FACTOR), []
    for edges in sizes:
        result = speed.timed(growth_trace(edges), tuple(arguments.options), arguments.runs)
        costs.append(result.seconds / result.events * MILLION)
        counts = (f"{count:,}" for count in (result.edges, result.nodes, result.events))
        report.row(*counts, f"{result.seconds:.1f}", f"{costs[-1]:.2f}", f"{result.peak_bytes / 2**20:,.0f}")
    what = f"Time for an event at {sizes[1] / MILLION:g} million edges ÷ at {sizes[0] / MILLION:g} million"
    report.at_most(what, costs[1] / costs[0], GROWTH_TARGET)
