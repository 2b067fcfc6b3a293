#!/usr/bin/env python3
"""Send edges to an existing input topic, from lines of `src dst` or `src dst time` on standard input."""

import argparse
import sys

import schemas
from confluent_kafka import KafkaError, Message, Producer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brokers", required=True)
    parser.add_argument("--input-topic", required=True)
    parser.add_argument("--graph", help="the graph of these edges, for `accrete run --graph-per-key`")
    options = parser.parse_args()

    events = schemas.load("events")
    failures: list[str] = []

    def on_delivery(error: KafkaError | None, _record: Message) -> None:
        if error is not None:
            failures.append(error.str())

    producer = Producer(
        {
            "bootstrap.servers": options.brokers,
            "enable.idempotence": True,
            "partitioner": "murmur2_random",  # As Java and `accrete replay` choose partitions.
            "message.timeout.ms": 30000,
        }
    )
    for number, line in enumerate(sys.stdin, start=1):
        if not line.strip():
            continue
        try:
            src, dst, *time = line.split()
            event = events.Event(src=src, dst=dst, time=float(time[0]) if time else None)
        except ValueError:
            failures.append(f"line {number}: expected `src dst` or `src dst time`")
            break
        # With many graphs the key is the graph's name. With one, the same key for both directions keeps all
        # events of a pair in one partition, and so in order.
        key = options.graph or "|".join(sorted((src, dst)))
        while len(producer) >= 50000:
            producer.poll(0.01)
        producer.produce(options.input_topic, event.SerializeToString(), key, on_delivery=on_delivery)
        producer.poll(0)
    producer.flush()
    if failures:
        sys.exit(failures[0])


if __name__ == "__main__":
    main()
