"""Kills the owner of a large graph under load and times the standby, then times a restore."""

import argparse
import itertools
import json
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from confluent_kafka import OFFSET_END, Consumer, TopicPartition

from benchmarks import PROGRAM, BenchError, engine, feed, instances, kafka, recovery
from benchmarks.instances import Instance, Topics
from benchmarks.report import Report

RUNS = 3
TARGET_SECONDS = 10
TARGET_RESTORE_RATE = 1_000_000
WRITES_A_SECOND = 50
CHANGES_BEFORE_KILL = 1000
NEW_NODES_PER_CHUNK = 5000  # Of the load. A settled graph would publish next to nothing.
SPARE = 1.15  # Some events are repeats or self-loops.


def paced(chunks: Iterator[bytes], done: threading.Event) -> Iterator[bytes]:
    """The same events at the rate of the delay benchmark, until `done`."""
    lines = itertools.chain.from_iterable(chunk.splitlines(keepends=True) for chunk in chunks)
    writes = feed.paced(lines, kafka.LOAD_RATE, WRITES_A_SECOND)
    return itertools.takewhile(lambda _: not done.is_set(), writes)


def changes(client: Consumer) -> Iterator[float]:
    """When each was produced. Their seq must have no gap or repeat."""
    seq, deadline = None, time.perf_counter() + instances.PATIENCE_SECONDS
    while time.perf_counter() < deadline:
        for record in instances.records(client):
            before, seq = seq, json.loads(record.value() or b"")["seq"]
            if before is not None and seq != before + 1:
                raise BenchError(f"change {seq} came after change {before}")
            yield record.timestamp()[1] / 1000
    raise BenchError("too few changes came")


def time_takeover(broker: kafka.Broker, topics: Topics, owner: Instance) -> float:
    with instances.consumer(broker) as client:
        client.assign([TopicPartition(topics.target, 0, OFFSET_END)])
        produced = changes(client)
        for _ in range(CHANGES_BEFORE_KILL):
            next(produced)
        killed = time.time()
        owner.process.kill()
        owner.process.wait()
        dead = time.time()
        next(moment for moment in produced if moment > dead)
        return time.time() - killed


def start_standby(stack: ExitStack, broker: kafka.Broker, topics: Topics, options: list[str]) -> Instance:
    standby = stack.enter_context(instances.instance(broker, topics, *options))
    standby.await_that("it stood by", lambda: "standing by" in standby.log())
    return standby


def report_takeovers(
    broker: kafka.Broker, topics: Topics, arguments: argparse.Namespace, report: Report
) -> None:
    report.table(
        "Edges", "Seconds from kill -9 to the standby's first change", "Owner's MiB", "Standby's MiB"
    )
    nodes = max(arguments.edges // recovery.EDGES_PER_NODE, feed.CHUNK_EVENTS)
    chunks = feed.chunks(nodes, recovery.GROUP_NODES)
    first = itertools.islice(chunks, int(arguments.edges * SPARE) // feed.CHUNK_EVENTS + 1)
    instances.send(broker, topics.source, first, *instances.BATCH)
    growing = feed.chunks(nodes, recovery.GROUP_NODES, NEW_NODES_PER_CHUNK)
    options, times, done = ["--output-format", "json", *arguments.options], [], threading.Event()
    with ThreadPoolExecutor(1) as pool, ExitStack() as stack:
        stack.callback(done.set)
        owner = stack.enter_context(instances.instance(broker, topics, *options))
        instances.await_caught_up(broker, topics, owner)
        load = pool.submit(instances.send, broker, topics.source, paced(growing, done))
        for _ in range(arguments.runs):
            standby = start_standby(stack, broker, topics, options)
            instances.await_caught_up(broker, topics, owner)
            edges = feed.stats(standby.store)["edges"]
            if edges < arguments.edges:
                raise BenchError(f"the standby held only {edges:,} edges of {arguments.edges:,}")
            memory = [f"{each.memory_bytes() / 2**20:,.0f}" for each in (owner, standby)]
            times.append(time_takeover(broker, topics, owner))
            report.row(f"{edges:,}", f"{times[-1]:.1f}", *memory)
            owner = standby
    load.result()
    report.at_most(
        "Seconds from kill -9 until a standby publishes, longest", max(times), TARGET_SECONDS, ".1f"
    )


def report_restore(broker: kafka.Broker, topics: Topics, report: Report) -> None:
    report.table("Edges restored", "Changelog MiB", "Seconds", "Edges/s")
    with engine.new_store() as store:
        cost, _ = broker.time("restore", "--output-topic", topics.target, "--store", store)
        engine.run([PROGRAM, "verify", "--store", store])
        edges = feed.stats(store)["edges"]
    size = instances.kept_bytes(broker, topics.changelog) / 2**20
    report.row(f"{edges:,}", f"{size:,.0f}", f"{cost.seconds:.1f}", f"{edges / cost.seconds:,.0f}")
    report.at_least("Edges/s of `restore`", edges / cost.seconds, TARGET_RESTORE_RATE, ",.0f")


def run(arguments: argparse.Namespace, report: Report) -> None:
    with kafka.local_broker() as broker:
        topics = Topics.new(broker)
        report_takeovers(broker, topics, arguments, report)
        report_restore(broker, topics, report)
