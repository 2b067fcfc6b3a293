#!/usr/bin/env python3
"""Read an output topic to its end, and print each node's community as CSV."""

import argparse
import csv
import sys

import schemas
from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brokers", required=True)
    parser.add_argument("--output-topic", required=True)
    parser.add_argument("--graph", help="the graph to print, for `accrete run --graph-per-key`")
    options = parser.parse_args()

    changes = schemas.load("changes")
    consumer = Consumer(
        {
            "bootstrap.servers": options.brokers,
            "group.id": "accrete-example",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "isolation.level": "read_committed",  # Or a crash of the service could show a change twice.
        }
    )
    topic = consumer.list_topics(options.output_topic, timeout=10).topics[options.output_topic]
    if topic.error is not None:
        sys.exit(f"{options.output_topic}: {topic.error.str()}")
    unfinished = set(topic.partitions)
    consumer.assign([TopicPartition(options.output_topic, each, OFFSET_BEGINNING) for each in unfinished])
    key = options.graph.encode() if options.graph else None

    members: dict[str, int] = {}
    while unfinished:
        record = consumer.poll(1)
        if record is None:
            continue
        error = record.error()
        if error is not None:
            if error.code() != KafkaError._PARTITION_EOF:
                sys.exit(error.str())
            unfinished.discard(record.partition())
            continue
        # A change's key is the name of its graph. A single graph has none.
        if record.key() != key:
            if key is None:
                sys.exit(f"{options.output_topic} holds many graphs; choose one with --graph")
            continue
        change = changes.Change.FromString(record.value())
        # Only `moved` changes membership. The other types tell the story of the communities.
        if change.type == changes.Change.MOVED:
            for node in change.nodes:
                if change.to == 0:
                    del members[node]
                else:
                    members[node] = change.to
    consumer.close()

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(("node", "community"))
    table.writerows(sorted(members.items()))


if __name__ == "__main__":
    main()
