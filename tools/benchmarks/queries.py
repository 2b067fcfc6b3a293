"""Times queries beside a busy engine with a large store, and what open pages cost that engine."""

import argparse
import http.client
import itertools
import json
import multiprocessing
import os
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from benchmarks import PROGRAM, BenchError, engine, feed
from benchmarks.report import Report

EDGES = 10_000_000
EDGES_PER_NODE = 10
GROUP_NODES = 100
SPARE = 1.15  # Some events are repeats or self-loops.
TARGET_COMMAND_MS, TARGET_HTTP_MS, TARGET_PAGES_PERCENT = 50, 5, 10
COMMANDS, REQUESTS, PAUSE_SECONDS = 500, 2000, 0.002
PAGES, ROUNDS, ROUND_SECONDS = 10, 4, 6
# As in the page's own script.
PAGE_REST_SECONDS, PANEL_REST_SECONDS, PANEL_REST_FACTOR = 1, 1.9, 30

Result = TypeVar("Result")


def ask(connection: http.client.HTTPConnection, route: str) -> dict[str, Any]:
    connection.request("GET", f"/api/{route}")
    response = connection.getresponse()
    answer: dict[str, Any] = json.load(response)
    if response.status != http.HTTPStatus.OK:
        raise BenchError(f"/api/{route}: {answer['error']}")
    return answer


def connect(port: int) -> closing[http.client.HTTPConnection]:
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))


def milliseconds(question: Callable[[str], object], subjects: list[str]) -> list[float]:
    """With pauses, so that the questions meet the engine in all its phases."""
    times = []
    for subject in subjects:
        start = time.perf_counter()
        question(subject)
        times.append((time.perf_counter() - start) * 1e3)
        time.sleep(PAUSE_SECONDS)
    return times


def time_commands(store: Path, nodes: list[str]) -> list[float]:
    command = [str(PROGRAM), "query", "--store", str(store), "node"]
    return milliseconds(
        lambda node: subprocess.run([*command, node], stdout=subprocess.DEVNULL, check=True), nodes
    )


def time_requests(port: int, routes: list[str]) -> list[float]:
    with connect(port) as connection:
        return milliseconds(lambda route: ask(connection, route), routes)


def keep_page_open(port: int, number: int, node: str) -> None:
    """Ask what the page asks. Its panel shows the top list, a community or a node."""
    end, panel_due, seq = time.perf_counter() + ROUND_SECONDS, 0.0, 0
    time.sleep(number / PAGES * PAGE_REST_SECONDS)
    with connect(port) as connection:
        while time.perf_counter() < end:
            ask(connection, "status")
            largest = ask(connection, "map")["communities"][number]["community"]
            seq = ask(connection, f"timeline?after_seq={seq}")["seq"]
            if (start := time.perf_counter()) >= panel_due:
                ask(connection, ("top?limit=20", f"community?id={largest}", f"node?id={node}")[number % 3])
                panel_due = start + max(PANEL_REST_SECONDS, PANEL_REST_FACTOR * (time.perf_counter() - start))
            time.sleep(max(0, min(PAGE_REST_SECONDS, end - time.perf_counter())))


def keep_pages_open(port: int, node: str) -> None:
    with ThreadPoolExecutor(PAGES) as pool:
        list(pool.map(lambda number: keep_page_open(port, number, node), range(PAGES)))


class Load:
    """Feeds the engine as fast as it will go, while a client works in a process of its own."""

    def __init__(self, replay: feed.Replay, chunks: Iterator[bytes], clients: ProcessPoolExecutor) -> None:
        self.replay, self.chunks, self.clients = replay, chunks, clients

    def beside(self, client: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
        """What the client returns, and the events a second meanwhile."""
        self.replay.send(next(self.chunks))
        start, events, job = time.perf_counter(), 0, self.clients.submit(client, *arguments)
        while not job.done():
            self.replay.send(next(self.chunks))
            events += feed.CHUNK_EVENTS
        return job.result(), events / (time.perf_counter() - start)


def report_times(report: Report, load: Load, store: Path, port: int, nodes: list[str]) -> None:
    with connect(port) as connection:
        largest = [each["community"] for each in ask(connection, "top?limit=20")["communities"]]
    cases = (
        ("`query node`, as a command", TARGET_COMMAND_MS, time_commands, store, nodes[:COMMANDS]),
        (
            "`/api/node`",
            TARGET_HTTP_MS,
            time_requests,
            port,
            [f"node?id={node}" for node in nodes[COMMANDS:]],
        ),
        ("`/api/community`, the largest", None, time_requests, port, [f"community?id={n}" for n in largest]),
        ("`/api/top`", None, time_requests, port, [f"top?min_size={size}" for size in range(20)]),
    )
    report.table("Question", "Asked", "Median ms", "p99 ms", "Events a second meanwhile")
    for name, target, client, *arguments in cases:
        times, rate = load.beside(client, *arguments)
        median, p99 = np.percentile(times, [50, 99])
        report.row(name, f"{len(times):,}", f"{median:.2f}", f"{p99:.2f}", f"{rate:,.0f}")
        if target is not None:
            report.at_most(f"p99 ms for {name}, under full load", p99, target)


def ended_threads_seconds(process: int) -> float:
    """Each connection has a thread that ends with it, so this is what clients have cost."""

    def ticks(folder: Path) -> int:
        return sum(map(int, (folder / "stat").read_text().rpartition(")")[2].split()[11:13]))

    whole = Path(f"/proc/{process}")
    return (ticks(whole) - sum(map(ticks, (whole / "task").iterdir()))) / os.sysconf("SC_CLK_TCK")


def report_pages(report: Report, load: Load, port: int, node: str) -> None:
    """In the order without, with, with, without, so that a drift in the rate cancels."""
    rates: dict[bool, list[float]] = {False: [], True: []}
    time.sleep(1)  # For the last connection's thread to end.
    before = ended_threads_seconds(load.replay.process.pid)
    for watched in itertools.islice(itertools.cycle((False, True, True, False)), 2 * ROUNDS):
        done = load.beside(keep_pages_open, port, node) if watched else load.beside(time.sleep, ROUND_SECONDS)
        rates[watched].append(done[1])
    report.table("Open pages", "Events a second", "Slowest round", "Fastest round")
    for watched, found in rates.items():
        report.row(
            str(PAGES * watched), *(f"{rate:,.0f}" for rate in (np.mean(found), min(found), max(found)))
        )
    share = (ended_threads_seconds(load.replay.process.pid) - before) / (ROUNDS * ROUND_SECONDS)
    report.text(f"While the pages were open, answering them took {share:.1%} of one core.")
    cost = 100 * (1 - sum(rates[True]) / sum(rates[False]))
    report.at_most("Percent of the rate that ten open pages cost", cost, TARGET_PAGES_PERCENT, ".1f")


def run(arguments: argparse.Namespace, report: Report) -> None:
    node_count = max(arguments.edges // EDGES_PER_NODE, feed.CHUNK_EVENTS)
    # A chunk takes a second, so this window holds the graph at its size while events keep coming.
    window = int(arguments.edges * SPARE) // feed.CHUNK_EVENTS + 1
    chunks = feed.chunks(node_count, GROUP_NODES)
    options = ["--http", "0", "--window", str(window), *arguments.options]
    with (
        engine.new_store() as store,
        feed.Replay(store, options) as replay,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as clients,
    ):
        clients.submit(milliseconds, len, []).result()  # Starting it is no part of any timing.
        first = next(chunks)
        for chunk in itertools.chain([first], itertools.islice(chunks, window + 5)):
            replay.send(chunk)
        held, address = feed.stats(store), re.search(r"listening on http://[\d.]+:(\d+)", replay.log())
        if held["edges"] < arguments.edges or address is None:
            raise BenchError(f"the store held {held['edges']:,} edges of {arguments.edges:,}: {replay.log()}")
        report.text(f"The store holds {held['edges']:,} edges among {held['nodes']:,} nodes.")
        sources = [line.split()[0] for line in first.decode().splitlines()]
        nodes = random.Random(1).sample(sources, COMMANDS + REQUESTS)
        load, port = Load(replay, chunks, clients), int(address[1])
        report_times(report, load, store, port, nodes)
        report_pages(report, load, port, nodes[0])
