"""A stream whose every event is known, and a checker that holds a service's topics and store against it."""

import collections
import contextlib
import copy
import json
import random

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from kafka_broker import repeating
from replaying import WAIT_S, edges_of, fold, members_of, stats_of, stored_changes

# With summed repeats, an event that is applied twice or never shows in an edge's weight.
OPTIONS = ("--repeats", "sum", "--output-format", "json")
NODES, GROUP, RECORD_EVENTS, TIED_EVENTS = 600, 6, 10, 5
STALL_S = 15


class Stream:
    """Seeded input with removals, tied times and bad events, sent by one producer for each partition."""

    def __init__(self, service, partitions, seed):
        service.broker.create(service.input, partitions)
        self.service = service
        self.rng = random.Random(seed)
        self.producers = [self.new_producer() for _ in range(partitions)]
        self.values = [[] for _ in range(partitions)]  # By offset.
        self.events = 0
        self.weights = collections.Counter()
        self.bad = []  # Partition, offset and index.
        self.undelivered = []

    @property
    def ends(self):
        return [len(values) for values in self.values]

    def new_producer(self):
        # Small batches let a small fetch size slow the reader down.
        producer = self.service.broker.producer(batch_num_messages=2)
        producer.list_topics(self.service.input, timeout=WAIT_S)
        return producer

    def next_event(self):
        u = self.rng.randrange(NODES)
        v = u - u % GROUP + (u + self.rng.randrange(1, GROUP)) % GROUP
        if self.rng.random() < 0.1:
            v = (u + GROUP) % NODES
        pair = min(u, v), max(u, v)
        event = {"src": u, "dst": v, "time": 1_700_000_000 + self.events // TIED_EVENTS}
        self.events += 1
        if self.rng.random() < 0.65:
            event["op"] = "remove_edge"
            del self.weights[pair]
        else:
            self.weights[pair] += 1
        return pair, event

    def note_delivery(self, error, _record):
        if error:
            self.undelivered.append(error)

    def send(self, partition, value):
        self.producers[partition].produce(
            self.service.input, value, partition=partition, on_delivery=self.note_delivery
        )

    def produce(self, partition, value):
        self.send(partition, value)
        self.values[partition].append(value)

    def produce_bad(self, partition, value):
        self.bad.append((partition, self.ends[partition], 0))
        self.produce(partition, value)

    def produce_batch(self, partition, events):
        if self.rng.random() < 0.02:
            self.produce_bad(partition, "{")
        if self.rng.random() < 0.05:
            index = self.rng.randrange(len(events))
            self.bad.append((partition, self.ends[partition], index))
            events.insert(index, {"src": "no other end"})
        self.produce(partition, json.dumps(events))

    def queue(self, count):
        assert count % TIED_EVENTS == 0, "a tie across two loads would merge by when they were read"
        shares = [[] for _ in self.producers]
        for _ in range(count):
            pair, event = self.next_event()
            shares[sum(pair) % len(shares)].append(event)
        for partition, share in enumerate(shares):
            for first in range(0, len(share), RECORD_EVENTS):
                self.produce_batch(partition, share[first : first + RECORD_EVENTS])

    def flush(self):
        assert not any(producer.flush(WAIT_S) for producer in self.producers)
        assert not self.undelivered

    def replace_if_stalled(self, partition):
        """Now and then, Python's producer never sends again after a broker's restart."""
        producer, before = self.producers[partition], None
        while (left := producer.flush(STALL_S)) and left != before:
            before = left
        if left:
            self.producers[partition] = self.new_producer()
            del producer  # It must be gone before the partition's end is read.
            for value in self.values[partition][self.service.broker.end(self.service.input, partition) :]:
                self.send(partition, value)

    def load(self, count):
        self.queue(count)
        self.flush()

    @contextlib.contextmanager
    def live(self):
        """Keep sending, at most 2,000 events a second."""
        with repeating(0.03, lambda: self.queue(60)):
            yield
        for partition in range(len(self.producers)):
            self.replace_if_stalled(partition)
        self.flush()


def count_written(broker, topic):
    """The records of a topic, with those of aborted transactions."""
    settings = {"group.id": "counter", "enable.auto.commit": False, "enable.partition.eof": True}
    consumer = Consumer(broker.settings | settings | {"isolation.level": "read_uncommitted"})
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    count = 0
    while not (record := consumer.poll(WAIT_S)).error():
        count += 1
    consumer.close()
    assert record.error().code() == KafkaError._PARTITION_EOF
    return count


def published(service):
    return [record.value() for record in service.broker.read(service.output)]


def check_output(service):
    """The output topic is the store's whole history. Returns the published values."""
    accrete, store = service.accrete, service.store
    values = published(service)
    changes = [json.loads(value) for value in values]
    assert changes
    for seq, change in enumerate(changes, 1):
        assert change["seq"] == seq, "a gap or a repeat"
    same = [value.decode().strip() for value in values] == stored_changes(accrete, store).splitlines()
    assert same, "the output differs from the store's history"
    assert fold(changes) == members_of(accrete, store)
    return values


def check(service, stream):
    """Everything that holds in whatever order the partitions were merged. Returns the published values."""
    accrete, store = service.accrete, service.store
    values = check_output(service)

    assert stats_of(accrete, store)["events"] == stream.events
    edges = {tuple(sorted((int(u), int(v)))): float(weight) for u, v, weight in edges_of(accrete, store)}
    assert edges == dict(stream.weights)

    letters = service.dead_letters()
    origins = [tuple(int(letter[part]) for part in ("partition", "offset", "index")) for letter in letters]
    assert sorted(origins) == sorted(stream.bad)
    assert service.broker.committed(service.group, service.input, len(stream.ends)) == stream.ends
    accrete("verify", "--store", store)
    return values


def check_against_undisturbed(service, stream):
    values = check(service, stream)
    undisturbed = copy.copy(service)
    undisturbed.output += "-undisturbed"
    undisturbed.store = service.store.with_name("undisturbed")
    undisturbed.run(*OPTIONS)
    same = values == published(undisturbed)
    assert same, "the output differs from an undisturbed run's"
    return values
