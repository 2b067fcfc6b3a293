"""Measures what the changelog costs in rate, and checks that its size levels off on a windowed stream."""

import argparse
import itertools
import statistics

from benchmarks import feed, instances, kafka, soak, streams
from benchmarks.report import Report

STREAMS = ("com-dblp", "sx-mathoverflow", "LFR")
EVENTS = 30_000_000
STAGES = 10
COST_MAX_PERCENT = 25
GROWTH_MAX = 1.25  # It is a sawtooth, of which the samples may miss the tips.
WINDOW = ("--window", "2s")
SAMPLE_CHUNKS = 3


def report_cost(broker: kafka.Broker, arguments: argparse.Namespace, report: Report) -> None:
    report.table("Stream", "Events/s without", "Events/s with", "Cost, %")
    costs = []
    for stream in map(streams.load, arguments.streams):
        topic = broker.new_topic_name()
        broker.time("replay", stream.trace, "--input-topic", topic)
        options = [*stream.options, *arguments.options]
        pairs = [
            [
                kafka.drain(broker, stream, topic, [*options, *flag]).seconds
                for flag in (["--no-changelog"], [])
            ]
            for _ in range(arguments.runs)
        ]
        without, logged = (len(stream) / statistics.median(times) for times in zip(*pairs, strict=True))
        costs.append(100 * (1 - logged / without))
        report.row(stream.name, f"{without:,.0f}", f"{logged:,.0f}", f"{costs[-1]:.1f}")
    measure = "Percent of the Kafka-to-Kafka rate that the changelog costs, on the worst stream"
    report.at_most(measure, max(costs), COST_MAX_PERCENT, ".1f")


def report_size(broker: kafka.Broker, arguments: argparse.Namespace, report: Report) -> None:
    report.table("Events sent", "Changelog MiB, least", "Changelog MiB, most")
    topics, peaks, sent = instances.Topics.new(broker), [], 0
    chunks = feed.chunks(soak.NODES, soak.GROUP_NODES, soak.NEW_NODES_PER_CHUNK)
    samples = max(1, arguments.events // feed.CHUNK_EVENTS // STAGES // SAMPLE_CHUNKS)
    instances.send(broker, topics.source, [])
    with instances.instance(broker, topics, *WINDOW, *arguments.options) as running:
        for _ in range(STAGES):
            sizes = []
            for _ in range(samples):
                instances.send(
                    broker, topics.source, itertools.islice(chunks, SAMPLE_CHUNKS), *instances.BATCH
                )
                instances.await_caught_up(broker, topics, running)
                sizes.append(instances.kept_bytes(broker, topics.changelog) / 2**20)
                sent += SAMPLE_CHUNKS * feed.CHUNK_EVENTS
            peaks.append(max(sizes))
            report.row(f"{sent:,}", f"{min(sizes):.0f}", f"{max(sizes):.0f}")
    measure = "Peak size of the changelog on a windowed stream ÷ that of the first half"
    report.at_most(measure, max(peaks) / max(peaks[: STAGES // 2]), GROWTH_MAX)


def run(arguments: argparse.Namespace, report: Report) -> None:
    with kafka.local_broker() as broker:
        report_cost(broker, arguments, report)
        report_size(broker, arguments, report)
