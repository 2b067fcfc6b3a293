"""Times the service between two topics of a local broker: its rate on a backlog, and its delay under load."""

import argparse
import itertools
import os
import random
import re
import resource
import select
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks import PROGRAM, ROOT, BenchError, engine, streams
from benchmarks.report import Report
from benchmarks.streams import Stream

STREAMS = ("com-dblp", "sx-mathoverflow")
RUNS = 3
FORMATS = ("protobuf", "json")
BATCHES = (1, 100)
TARGET_RATE = 250_000
LOAD_RATE = 50_000
TARGET_DELAY_MS = 150
PERCENTILES = {"Median": 50, "p99": 99, "Longest": 100}

PORTS = range(20_000, 32_000)  # Below those of outgoing connections.
TICK_SECONDS = 0.002  # Between two writes of the load.
LEAD_IN_EVENTS = 1000  # Their first change shows that all three programs are running.
PATIENCE_SECONDS = 60
EVENT_NUMBER = re.compile(rb'"event":(\d+),')


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    broker_cpu_seconds: float


class Broker:
    def __init__(self, folder: Path, port: int) -> None:
        self.folder, self.address = folder, f"127.0.0.1:{port}"
        self._numbers = itertools.count()

    def new_topic_name(self) -> str:
        return f"topic-{next(self._numbers)}"

    def command(self, *words: str | Path) -> list[str | Path]:
        return [PROGRAM, *words, "--brokers", self.address]

    def _now(self) -> NDArray[np.float64]:
        fields = Path("/proc", (self.folder / "pid").read_text().strip(), "stat").read_text().split()
        own = resource.getrusage(resource.RUSAGE_CHILDREN)
        brokers = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        return np.array([time.perf_counter(), own.ru_utime + own.ru_stime, brokers])

    def time(self, *words: str | Path) -> tuple[Cost, bytes]:
        """What a command costs, from its start to its exit, and its stderr."""
        before = self._now()
        done = engine.run_process(self.command(*words), subprocess.DEVNULL)
        return Cost(*(self._now() - before)), done.stderr


@contextmanager
def local_broker() -> Iterator[Broker]:
    with engine.new_store() as folder:
        port = random.choice(PORTS)
        where = ["--port", str(port), "--dir", str(folder)]
        engine.run([ROOT / "tools" / "kafka", "start", *where])
        try:
            yield Broker(folder, port)
        finally:
            engine.run([ROOT / "tools" / "kafka", "stop", *where])


def drain(broker: Broker, stream: Stream, topic: str, options: Sequence[str]) -> Cost:
    """A new store and a new output topic take in all of `topic`."""
    topics = ("--input-topic", topic, "--output-topic", broker.new_topic_name())
    with engine.new_store() as store:
        cost, summary = broker.time("run", *topics, "--store", store, "--exit-at-end", *options)
    if engine.in_summary("event", summary) != len(stream):
        raise BenchError(f"not every event of {stream.name} was applied: {summary.decode().strip()}")
    return cost


def backlog(broker: Broker, stream: Stream, form: str, batch: int, arguments: argparse.Namespace) -> Cost:
    topic = broker.new_topic_name()
    broker.time("replay", stream.trace, "--input-topic", topic, "--input-format", form, "--batch", str(batch))
    options = ["--output-format", form, *stream.options, *arguments.options]
    costs = [astuple(drain(broker, stream, topic, options)) for _ in range(arguments.runs)]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


class Live:
    """`replay` from a pipe, `run` and `watch`, one feeding the next through the broker."""

    def __init__(self, processes: Sequence[subprocess.Popen[bytes]]) -> None:
        self._processes = processes
        sender, _, subscriber = processes
        assert sender.stdin is not None
        assert subscriber.stdout is not None
        self._input, self._output = sender.stdin, subscriber.stdout.fileno()
        self.chunks: list[bytes] = []
        self.arrivals: list[float] = []
        self.lines = 0

    def send(self, lines: Sequence[bytes]) -> None:
        self._input.write(b"".join(lines))
        self._input.flush()

    def listen(self, seconds: float) -> bool:
        """Only notes what came and when. Parsing it now would take the cores from what is measured."""
        if not select.select([self._output], [], [], max(seconds, 0))[0]:
            return False
        self.chunks.append(os.read(self._output, engine.CHUNK_BYTES))
        self.arrivals.append(time.perf_counter())
        self.lines += self.chunks[-1].count(b"\n")
        return bool(self.chunks[-1])

    def await_lines(self, count: int) -> None:
        while self.lines < count:
            if not self.listen(PATIENCE_SECONDS):
                statuses = [process.poll() for process in self._processes]
                raise BenchError(f"only {self.lines} of {count} changes came; exit statuses: {statuses}")


@contextmanager
def live(broker: Broker, form: str, options: Sequence[str]) -> Iterator[Live]:
    source, target = ("--input-topic", broker.new_topic_name()), ("--output-topic", broker.new_topic_name())
    with engine.new_store() as store:
        service = ["run", *source, *target, "--store", str(store), "--output-format", form, *options]
        # These two create the topics.
        store.with_name("empty").touch()
        broker.time("replay", store.with_name("empty"), *source)
        broker.time(*service, "--exit-at-end")
        commands = (["replay", "-", *source, "--input-format", form], service, ["watch", *target])
        processes = [
            subprocess.Popen(broker.command(*words), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            for words in commands
        ]
        try:
            yield Live(processes)
        finally:
            for process in processes:
                process.kill()
                process.communicate()


def delays_ms(broker: Broker, stream: Stream, form: str, options: Sequence[str]) -> NDArray[np.float64]:
    """For each change, from when its event was due to be sent until `watch` had printed it."""
    expected = engine.run([PROGRAM, "replay", stream.trace, *options])
    lines = stream.trace.read_bytes().splitlines(keepends=True)
    sent = first = len(lines) - len(stream) + LEAD_IN_EVENTS
    with live(broker, form, options) as chain:
        chain.send(lines[:first])
        chain.await_lines(1)
        start = time.perf_counter()
        while sent < len(lines):
            now = time.perf_counter()
            due = first + int((now - start) * LOAD_RATE)
            chain.send(lines[sent:due])
            sent = due
            while time.perf_counter() < now + TICK_SECONDS:
                chain.listen(now + TICK_SECONDS - time.perf_counter())
        chain.await_lines(expected.count(b"\n"))
    if b"".join(chain.chunks) != expected:
        raise BenchError(f"the changes of {stream.name} differ from those of a replay from its file")
    events = np.array(EVENT_NUMBER.findall(expected), np.int64) - LEAD_IN_EVENTS
    arrivals = np.repeat(chain.arrivals, [chunk.count(b"\n") for chunk in chain.chunks])
    delays: NDArray[np.float64] = 1000 * (arrivals - start - events / LOAD_RATE)[events > 0]
    return delays


def report_rates(broker: Broker, loaded: list[Stream], arguments: argparse.Namespace, report: Report) -> None:
    costs = ("Accrete's CPU µs/event", "Broker's CPU µs/event")
    report.table("Stream", "Format", "Events a record", "Seconds", "Events/s", *costs)
    rates: dict[str, list[float]] = {form: [] for form in FORMATS}
    for stream, batch, form in itertools.product(loaded, BATCHES, FORMATS):
        cost = backlog(broker, stream, form, batch, arguments)
        rate = len(stream) / cost.seconds
        shares = (f"{cpu / len(stream) * 1e6:.2f}" for cpu in (cost.cpu_seconds, cost.broker_cpu_seconds))
        report.row(stream.name, form, str(batch), f"{cost.seconds:.2f}", f"{rate:,.0f}", *shares)
        if batch == 1:
            rates[form].append(rate)
    for form, found in rates.items():
        measure = f"Events/s from Kafka to Kafka, one {form} event a record, on the worst stream"
        report.at_least(measure, min(found), TARGET_RATE, ",.0f")


def report_delays(
    broker: Broker, loaded: list[Stream], arguments: argparse.Namespace, report: Report
) -> None:
    report.table(f"Stream, at {LOAD_RATE:,} events/s", "Format", *(f"{name} ms" for name in PERCENTILES))
    worst = 0.0
    for stream, form in itertools.product(loaded, FORMATS):
        delays = delays_ms(broker, stream, form, [*stream.options, *arguments.options])
        figures = {name: float(np.percentile(delays, share)) for name, share in PERCENTILES.items()}
        report.row(stream.name, form, *(f"{figure:.0f}" for figure in figures.values()))
        worst = max(worst, figures["p99"])
    measure = "Milliseconds from produce to a `read_committed` subscriber, p99, on the worst stream"
    report.at_most(measure, worst, TARGET_DELAY_MS, ".0f")


def run(arguments: argparse.Namespace, report: Report) -> None:
    loaded = [streams.load(name) for name in arguments.streams]
    with local_broker() as broker:
        report_rates(broker, loaded, arguments, report)
        report_delays(broker, loaded, arguments, report)
