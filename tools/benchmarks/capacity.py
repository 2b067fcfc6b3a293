"""Finds how large one graph can grow under `accrete run` before it passes a given memory."""

import argparse
import functools
import itertools
import math

from benchmarks import BenchError, feed, instances, kafka, soak
from benchmarks.report import Report

EDGES = 56_000_000
LIMITS_MIB = (512, 1024, 2048)
KINDS = {"No window": (), "`--window`": ("--window", "1000d")}
ACTIVE_NODES = 100_000
NEW_NODES_PER_CHUNK = feed.CHUNK_EVENTS // 10
GROUP_NODES = 100


def has_passed(running: instances.Instance, limit_mib: int) -> bool:
    return running.peak_bytes > limit_mib * 2**20


def measure(
    broker: kafka.Broker, source: str, limits: list[int], options: list[str], report: Report, kind: str
) -> None:
    """The store is asked for its size at the moment that the process first passes each limit."""
    topics = instances.Topics(source, broker.new_topic_name())
    with instances.instance(broker, topics, "--exit-at-end", *options) as running:
        for limit in limits:
            running.await_that(f"it took {limit} MiB", functools.partial(has_passed, running, limit))
            held = feed.stats(running.store)
            disk = soak.disk_bytes(running.store) / 2**20
            report.row(kind, f"{limit:,}", f"{held['edges']:,}", f"{held['nodes']:,}", f"{disk:,.0f}")


def run(arguments: argparse.Namespace, report: Report) -> None:
    limits = [limit for limit in LIMITS_MIB if limit <= LIMITS_MIB[-1] * arguments.edges / EDGES]
    if not limits:
        raise BenchError(f"{arguments.edges:,} edges are too few to fill {LIMITS_MIB[0]} MiB")
    report.table("Settings", "Memory MiB", "Edges", "Nodes", "Disk MiB")
    chunks = feed.chunks(ACTIVE_NODES, GROUP_NODES, NEW_NODES_PER_CHUNK)
    with kafka.local_broker() as broker:
        source = broker.new_topic_name()
        count = math.ceil(arguments.edges / feed.CHUNK_EVENTS)
        instances.send(broker, source, itertools.islice(chunks, count), *instances.BATCH)
        for kind, options in KINDS.items():
            measure(broker, source, limits, [*options, *arguments.options], report, kind)
