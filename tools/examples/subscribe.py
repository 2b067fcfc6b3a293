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
    problem = consumer.list_topics(options.output_topic, timeout=10).topics[options.output_topic].error
    if problem is not None:
        sys.exit(f"{options.output_topic}: {problem.str()}")
    consumer.assign([TopicPartition(options.output_topic, 0, OFFSET_BEGINNING)])

    members: dict[str, int] = {}
    while True:
        record = consumer.poll(1)
        if record is None:
            continue
        error = record.error()
        if error is not None:
            if error.code() == KafkaError._PARTITION_EOF:
                break
            sys.exit(error.str())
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
