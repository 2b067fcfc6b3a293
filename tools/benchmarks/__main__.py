"""The command line of tools/bench."""

import argparse
import os
import sys
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from benchmarks import (
    RUNS,
    BenchError,
    capacity,
    changelog,
    commands,
    failover,
    graphs,
    kafka,
    latency,
    methods,
    models,
    quality,
    queries,
    recovery,
    report,
    shapes,
    soak,
    speed,
    streams,
    table5,
)

EPILOG = "Words after -- go to accrete replay. ACCRETE_BIN names the program, ACCRETE_DATA the data sets."
FLAGS = {
    "runs": "the most runs of each timing",
    "budget": "seconds for each peer on each stream",
    "edges": "in the graph",
    "events": "to send",
    "patience": "seconds for Girvan–Newman on each graph",
    "alphas": "with commas between",
    "time_scales": "with commas between",
}


@dataclass(frozen=True)
class Section:
    run: Callable[[argparse.Namespace, report.Report], None]
    job: str
    streams: Collection[str] = ()
    flags: dict[str, int | str] = field(default_factory=dict)  # With their defaults.
    takes_options: bool = True
    on_page: bool = True


COMPARISON = {
    "static": Section(
        speed.beside_static,
        "durable replay beside one run of Leiden and of PLM",
        streams.COMPARED,
        {"runs": RUNS},
    ),
    "peers": Section(
        speed.beside_peers,
        "events a second, beside DF-Louvain and warm Leiden",
        streams.COMPARED,
        {"runs": RUNS, "budget": 4},
    ),
    "memory": Section(speed.memory, "peak memory outside the store's pages", speed.LARGE, {"runs": RUNS}),
    "quality": Section(quality.run, "modularity ÷ Leiden's at 10 checkpoints, and churn", streams.COMPARED),
    "latency": Section(
        latency.run,
        "the engine's time for single events",
        streams.COMPARED,
        {"runs": latency.RUNS},
        takes_options=False,
    ),
    "shapes": Section(shapes.hard, "stars, hubs, a clique, a path, a grid and bridges", flags={"runs": 3}),
    "growth": Section(
        shapes.growth,
        "the time for an event, on a graph and one ten times larger",
        flags={"runs": 3, "edges": shapes.GROWTH_EDGES},
    ),
    "kafka": Section(kafka.run, "rate and delay between two topics", kafka.STREAMS, {"runs": kafka.RUNS}),
}
SECTIONS = COMPARISON | {
    "sweep": Section(
        quality.sweep,
        "quality over a grid of --alpha and --time-scale",
        streams.TIMED,
        {"alphas": "0.1,0.5,0.9,1", "time_scales": "1h,1d,30d"},
    ),
    "methods": Section(methods.run, "the rate of each method, on real streams and on graphs with hubs"),
    "recovery": Section(
        recovery.run, "time from a restart after kill -9 to a change", flags={"edges": recovery.EDGES}
    ),
    "queries": Section(
        queries.run,
        "queries beside a busy engine, and the cost of open pages",
        flags={"edges": queries.EDGES},
    ),
    "soak": Section(soak.run, "memory and disk use on a long windowed stream", flags={"events": soak.EVENTS}),
    "changelog": Section(
        changelog.run,
        "what the changelog costs in rate, and its size on a windowed stream",
        changelog.STREAMS,
        {"runs": RUNS, "events": changelog.EVENTS},
    ),
    "failover": Section(
        failover.run,
        "time from kill -9 until a standby publishes, and the rate of a restore",
        flags={"runs": failover.RUNS, "edges": recovery.EDGES},
    ),
    "graphs": Section(graphs.run, "rate and memory with many graphs in one instance"),
    "capacity": Section(
        capacity.run, "the edges that fit in a given memory", flags={"edges": capacity.EDGES}
    ),
    "models": Section(
        models.run,
        "the generators' rate, and how it holds as the steps rise",
        flags={"runs": 3},
        takes_options=False,
        on_page=False,
    ),
    "commands": Section(
        commands.run,
        "each input format and file command, on a small input and a large one",
        flags={"runs": 2, "events": 1_000_000},
        takes_options=False,
        on_page=False,
    ),
    "table5": Section(
        table5.run,
        "the attraction paper's Table 5, by both methods and igraph's",
        flags={"patience": 30},
        takes_options=False,
        on_page=False,
    ),
}


def stream_name(text: str) -> str:
    if text not in streams.NAMES:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(streams.NAMES)}")
    return text


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    job = f"With no section named, run the whole comparison: {', '.join(COMPARISON)}."
    parser = argparse.ArgumentParser(prog="tools/bench", description=job, epilog=EPILOG)
    writing = "put the tables and plots into docs/benchmarks.md"
    parser.add_argument("--write", action="store_true", help=writing)
    choices = parser.add_subparsers(dest="section", metavar="SECTION")
    for name, section in SECTIONS.items():
        command = choices.add_parser(name, help=section.job, description=section.job, epilog=EPILOG)
        if section.streams:
            usual = f"default: {' '.join(section.streams)}"
            command.add_argument("streams", nargs="*", type=stream_name, metavar="STREAM", help=usual)
            command.set_defaults(streams=list(section.streams))
        for flag, default in section.flags.items():
            command.add_argument(
                f"--{flag.replace('_', '-')}",
                type=positive if isinstance(default, int) else str,
                default=default,
                help=f"{FLAGS[flag]}; default: %(default)s",
            )
        if section.on_page:
            command.add_argument("--write", action="store_true", default=argparse.SUPPRESS, help=writing)
    return parser


def run(arguments: argparse.Namespace, write: bool) -> list[str]:
    """Run one section, and return what went wrong. A failure does not cost the other sections their turn."""
    name, found, start = arguments.section, report.Report(), time.perf_counter()
    print(f"\n### {name}: {SECTIONS[name].job}")
    try:
        SECTIONS[name].run(arguments, found)
        found.finish()
        if write:
            report.write(name, found)
    except BenchError as error:
        return [f"{name}: {error}"]
    print(f"\ntools/bench: {name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    return found.misses


WORDS_ARE_GOOD = 3  # For tools/bench, which asks before it installs the peers.


def main(words: list[str]) -> int:
    own = words.index("--") if "--" in words else len(words)
    options, parser = words[own + 1 :], make_parser()
    given = parser.parse_args(words[:own])
    chosen = [given] if given.section else [parser.parse_args([name]) for name in COMPARISON]
    for arguments in chosen:
        arguments.options = options
        if options and not SECTIONS[arguments.section].takes_options:
            parser.error(f"{arguments.section} takes no words after --")
        if given.write and not SECTIONS[arguments.section].on_page:
            parser.error(f"{arguments.section} has no place in docs/benchmarks.md")
    if options and given.write:
        parser.error("the page is for default settings, so --write takes no words after --")

    if os.environ.get("BENCH_CHECK_ONLY"):
        return WORDS_ARE_GOOD
    print(report.machine())
    problems = [problem for arguments in chosen for problem in run(arguments, given.write)]
    for problem in problems:
        print(f"tools/bench: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
