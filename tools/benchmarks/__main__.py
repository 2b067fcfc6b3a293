"""The command line of tools/bench. Tables are printed as Markdown, ready for docs/benchmarks.md."""

import argparse
import itertools
import statistics
import sys
from collections.abc import Callable, Iterable

from benchmarks import BenchError, leiden, methods, models, quality, recovery, soak, speed, streams, table5

WIDTHS = {"Stream": 15, "Generator": 23, "Events": 10, "Events/s": 10, "Method": 24} | dict.fromkeys(
    table5.GRAPHS, 15
)


class Table:
    """Prints each row as soon as it is measured."""

    def __init__(self, *headings: str) -> None:
        self._widths = [max(len(heading), WIDTHS.get(heading, 9)) for heading in headings]
        self.row(*headings)
        self.row(*("-" * (width - 1) + ":" for width in self._widths))

    def row(self, *cells: str) -> None:
        padded = (cell.rjust(width) for cell, width in zip(cells, self._widths, strict=True))
        print("|", " | ".join(padded), "|", flush=True)


def run_speed(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    table = Table(
        "Stream", "Events", "Replay s", "Events/s", "Peak MiB", "Leiden s", "Time ratio",
        "Modularity", "Leiden's", "Ratio",
    )  # fmt: skip
    misses = []
    for stream in map(streams.load, arguments.streams):
        result = speed.compare(stream, options, arguments.runs)
        table.row(
            stream.name,
            f"{len(stream):,}",
            f"{result.seconds:.3f}",
            f"{len(stream) / result.seconds:,.0f}",
            f"{result.peak_bytes / 2**20:.0f}",
            f"{result.reference.seconds:.3f}",
            f"{result.time_ratio:.2f}",
            f"{result.modularity:.4f}",
            f"{result.reference.modularity:.4f}",
            f"{result.modularity_ratio:.4f}",
        )
        misses += result.misses()
    return misses


def run_quality(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    table = Table("Stream", "Window d", "Mean", "Worst", "At the end", "Churn", "Moves/event")
    for stream in map(streams.load, arguments.streams):
        result = quality.measure(stream, options)
        table.row(
            stream.name,
            f"{stream.window / 86400:.1f}" if stream.window else "",
            *(f"{ratio:.4f}" for ratio in (result.mean, result.worst, result.ratios[-1])),
            f"{result.churn:.3f}",
            f"{result.moves_per_event:.3f}",
        )
    return []


def run_sweep(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    loaded = [streams.load(name) for name in arguments.streams]
    headings = (f"{stream.name}: mean (worst); churn" for stream in loaded)
    table = Table("Alpha", "Time scale", *headings, "Mean", "Churn")
    for alpha, scale in itertools.product(arguments.alphas.split(","), arguments.time_scales.split(",")):
        setting = ["--alpha", alpha, "--time-scale", scale, *options]
        results = [quality.measure(stream, setting) for stream in loaded]
        table.row(
            alpha,
            scale,
            *(f"{result.mean:.4f} ({result.worst:.4f}); {result.churn:.3f}" for result in results),
            f"{statistics.fmean(result.mean for result in results):.4f}",
            f"{statistics.fmean(result.churn for result in results):.3f}",
        )
    return []


def refuse(options: list[str]) -> None:
    if options:
        raise BenchError("this benchmark takes no words after --")


def run_models(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    refuse(options)
    table = Table("Generator", "Steps", "Events", "Seconds", "Events/s", "Time a step")
    misses = []
    for generator in models.GENERATORS:
        timings = [models.measure(generator, steps, arguments.runs) for steps in models.STEPS]
        for timing in timings:
            table.row(
                generator,
                f"{timing.steps:,}",
                f"{timing.events:,}",
                f"{timing.seconds:.3f}",
                f"{timing.rate:,.0f}",
                f"{timing.growth(timings[0]):.2f}",
            )
        misses += models.misses(generator, timings)
    return misses


def run_table5(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    refuse(options)
    graphs = [table5.Graph(name, arguments.patience) for name in table5.GRAPHS]
    table = Table("Method", *table5.GRAPHS)
    for name, measure, printed in table5.METHODS:
        cells = ["-" if eq is None else f"{eq:z.4f}" for eq in map(measure, graphs)]
        if printed is not None:
            cells = [f"{cell} ({value:.4f})" for cell, value in zip(cells, printed, strict=True)]
        table.row(name, *cells)
    print(f"\nEQ, with the paper's in brackets. A dash did not finish in {arguments.patience} s.")
    return []


def run_methods(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    table = Table("Stream", *(f"{method}, events/s" for method in methods.METHODS))
    for name, trace, own in methods.cases():
        table.row(name, *(f"{methods.rate(trace, method, own + options):,.0f}" for method in methods.METHODS))
    return []


def run_recovery(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    table = Table("Edges stored", "Nodes", "Seconds to the first change")
    result = recovery.measure(arguments.edges, options)
    table.row(f"{result.edges:,}", f"{result.nodes:,}", f"{result.seconds:.2f}")
    return result.misses()


def run_soak(arguments: argparse.Namespace, options: list[str]) -> list[str]:
    table = Table("Events sent", "Seconds", "Memory MiB", "Disk MiB")
    samples = []
    for sample in soak.measure(arguments.events, options):
        sizes = (f"{size / 2**20:.1f}" for size in (sample.memory_bytes, sample.disk_bytes))
        table.row(f"{sample.events:,}", f"{sample.seconds:.0f}", *sizes)
        samples.append(sample)
    return soak.misses(samples)


def stream_name(text: str) -> str:
    if text not in streams.FILES:
        raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(streams.FILES)}")
    return text


def run_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def parse(words: list[str]) -> argparse.Namespace:
    epilog = "Words after -- go to accrete replay. ACCRETE_BIN names the program, ACCRETE_DATA the data sets."
    parser = argparse.ArgumentParser(prog="tools/bench", epilog=epilog)
    commands = parser.add_subparsers(required=True)

    def add(
        name: str, run: Callable[[argparse.Namespace, list[str]], list[str]], names: Iterable[str], job: str
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=job, description=job, epilog=epilog)
        command.add_argument(
            "streams", nargs="*", type=stream_name, metavar="STREAM", help=f"default: {' '.join(names)}"
        )
        command.set_defaults(run=run, streams=list(names))
        return command

    timing = add("speed", run_speed, streams.SHUFFLED, "time durable replay beside Leiden (the default)")
    timing.add_argument("--runs", type=run_count, default=leiden.RUNS, help="of each; default: %(default)s")
    add("quality", run_quality, streams.FILES, "modularity ÷ Leiden's at 10 checkpoints, and churn")
    sweep = add("sweep", run_sweep, streams.TIMED, "quality over a grid of --alpha and --time-scale")
    sweep.add_argument("--alphas", default="0,0.1,0.5,0.9,1", help="default: %(default)s")
    sweep.add_argument("--time-scales", default="1h,1d,7d,30d", help="default: %(default)s")
    rates = commands.add_parser("models", help="the generators' rate, and how it holds as the steps rise")
    rates.add_argument("--runs", type=run_count, default=3, help="of each; default: %(default)s")
    rates.set_defaults(run=run_models)
    fifth = commands.add_parser("table5", help="the attraction paper's Table 5, by both methods and igraph's")
    fifth.add_argument(
        "--patience",
        type=run_count,
        default=30,
        help="seconds for Girvan–Newman on each graph; default: %(default)s",
    )
    fifth.set_defaults(run=run_table5)
    job = "the rate of each method, on real streams and on graphs with hubs"
    commands.add_parser("methods", help=job, description=job, epilog=epilog).set_defaults(run=run_methods)
    for name, run, size, default, job in (
        (
            "recovery",
            run_recovery,
            "--edges",
            recovery.EDGES,
            "time from a restart after kill -9 to a change",
        ),
        ("soak", run_soak, "--events", soak.EVENTS, "memory and disk use on a long windowed stream"),
    ):
        command = commands.add_parser(name, help=job, description=job, epilog=epilog)
        command.add_argument(size, type=run_count, default=default, help="default: %(default)s")
        command.set_defaults(run=run)

    if not words or words[0] not in (*commands.choices, "-h", "--help"):
        words = ["speed", *words]
    return parser.parse_args(words)


def main(words: list[str]) -> int:
    own = words.index("--") if "--" in words else len(words)
    arguments = parse(words[:own])
    try:
        problems = arguments.run(arguments, words[own + 1 :])
    except BenchError as error:
        problems = [str(error)]
    for problem in problems:
        print(f"tools/bench: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
