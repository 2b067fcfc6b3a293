"""A real broker for the Kafka tests, and independent clients that write to it and read from it."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from replaying import WAIT_S

ROOT = Path(__file__).resolve().parents[2]
USER, PASSWORD = "alice", "right-horse-battery"


def free_ports(count):
    """The first of `count` free ports in a row."""
    while True:
        sockets = [socket.socket() for _ in range(count)]
        try:
            sockets[0].bind(("127.0.0.1", 0))
            first = sockets[0].getsockname()[1]
            for step in range(1, count):
                sockets[step].bind(("127.0.0.1", first + step))
            return first
        except (OSError, OverflowError):
            continue
        finally:
            for each in sockets:
                each.close()


def wait_for(condition):
    deadline = time.monotonic() + WAIT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Broker:
    """Open to all at `address`, and behind a password at `sasl_address`."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_ports(3)
        self.address = f"127.0.0.1:{self.port}"
        self.sasl_address = f"127.0.0.1:{self.port + 2}"
        self.settings = {"bootstrap.servers": self.address, "log_level": 0}
        self.admin = None

    def script(self, action, *options):
        command = [ROOT / "tools" / "kafka", action, "--port", str(self.port), "--dir", self.folder, *options]
        subprocess.run(command, check=True)

    def start(self, *settings):
        """`settings` are broker properties, as KEY=VALUE, which win over the usual ones."""
        controller = f"127.0.0.1:{self.port + 1}"
        login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}="{PASSWORD}";'
        self.script(
            "start",
            f"--set=listeners=PLAINTEXT://{self.address},CONTROLLER://{controller},SASL://{self.sasl_address}",
            "--set=listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL:SASL_PLAINTEXT",
            "--set=sasl.enabled.mechanisms=PLAIN",
            f"--set=listener.name.sasl.plain.sasl.jaas.config={login}",
            *(f"--set={setting}" for setting in settings),
        )
        self.admin = AdminClient(self.settings)

    def stop(self):
        self.admin = None
        self.script("stop")

    @contextlib.contextmanager
    def frozen(self):
        pid = int((self.folder / "pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def partitions(self, topic):
        """0 if the topic does not exist."""
        found = self.admin.list_topics(timeout=WAIT_S).topics.get(topic)
        return len(found.partitions) if found else 0

    def create(self, topic, partitions=1, config=None):
        self.admin.create_topics([NewTopic(topic, partitions, config=config or {})])[topic].result()
        wait_for(lambda: self.partitions(topic) == partitions)

    def grow(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        wait_for(lambda: self.partitions(topic) == partitions)

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        wait_for(lambda: self.partitions(topic) == 0)

    def expire(self, topic, before=-1):
        """Remove the records before an offset, or all of them, as retention would."""
        for done in self.admin.delete_records([TopicPartition(topic, 0, before)]).values():
            done.result()

    def forget(self, group):
        self.admin.delete_consumer_groups([group])[group].result()

    def producer(self, **settings):
        extra = {name.replace("_", "."): value for name, value in settings.items()}
        return Producer(self.settings | {"enable.idempotence": True, "message.max.bytes": 2_000_000} | extra)

    def send(self, topic, values, partition=0, **fields):
        if not self.partitions(topic):
            self.create(topic)
        producer = self.producer()
        producer.list_topics(topic, timeout=WAIT_S)
        errors = []
        for value in values:
            producer.produce(
                topic, value, partition=partition, on_delivery=lambda error, _: errors.append(error), **fields
            )
        assert producer.flush(WAIT_S) == 0
        assert not any(errors), errors

    def consumer(self, group="reader"):
        extra = {"group.id": group, "enable.auto.commit": False, "enable.partition.eof": True}
        return Consumer(
            self.settings | extra | {"isolation.level": "read_committed", "fetch.wait.max.ms": 10}
        )

    def read(self, topic, partition=0):
        """The committed records of a partition."""
        consumer = self.consumer()
        consumer.assign([TopicPartition(topic, partition, OFFSET_BEGINNING)])
        records = []
        while (record := consumer.poll(WAIT_S)) is not None and not record.error():
            records.append(record)
        consumer.close()
        assert record is not None, f"{topic} was not read to its end"
        assert record.error().code() == KafkaError._PARTITION_EOF, record.error()
        return records

    def committed(self, group, topic, partitions=1):
        consumer = self.consumer(group)
        offsets = consumer.committed([TopicPartition(topic, each) for each in range(partitions)], WAIT_S)
        consumer.close()
        return [each.offset for each in offsets]


class Service:
    """One test's topics and store, and the commands that work on them."""

    numbers = itertools.count(1)

    def __init__(self, accrete, broker, folder):
        self.accrete, self.broker = accrete, broker
        number = next(self.numbers)
        self.input, self.output = f"events-{number}", f"changes-{number}"
        self.store = folder / f"store-{number}"

    @property
    def group(self):
        return f"accrete.{self.output}"

    def arguments(self):
        topics = ("--input-topic", self.input, "--output-topic", self.output)
        return ("run", "--brokers", self.broker.address, *topics, "--store", self.store)

    def run(self, *options, **keywords):
        return self.accrete(*self.arguments(), "--exit-at-end", *options, **keywords)

    def start(self, *options):
        return self.accrete.start(*self.arguments(), *options)

    def replay(self, trace, *options, **keywords):
        target = ("--brokers", self.broker.address, "--input-topic", self.input)
        return self.accrete("replay", trace, *target, *options, **keywords)

    def feed(self, lines, *options, **keywords):
        return self.replay("-", *options, stdin="".join(lines), **keywords)

    def send(self, values, **keywords):
        self.broker.send(self.input, values, **keywords)

    def watch(self, *options):
        source = ("--brokers", self.broker.address, "--output-topic", self.output)
        return self.accrete("watch", *source, "--exit-at-end", *options).stdout

    def wait_for_offsets(self, *offsets):
        def reached():
            try:
                return self.broker.committed(self.group, self.input, len(offsets)) == list(offsets)
            except KafkaException:  # A broker that has just started has no coordinator yet.
                return False

        wait_for(reached)

    def dead_letters(self):
        """Each as its headers, without their prefix, and its `value`."""
        return [
            {name.removeprefix("accrete."): text.decode() for name, text in record.headers()}
            | {"value": record.value()}
            for record in self.broker.read(f"{self.output}.dead-letters")
        ]
