"""A real broker for the Kafka tests, and independent clients that write to it and read from it."""

import contextlib
import itertools
import os
import random
import select
import signal
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic, OffsetSpec

from replaying import WAIT_S, write

ROOT = Path(__file__).resolve().parents[2]
USER, PASSWORD = "alice", "right-horse-battery"
# Linux gives none of these to an outgoing connection, which could else take one while its broker is down.
PORTS = range(20_000, 32_000)
ASK_S = 5  # A question that a starting broker leaves unanswered is put again after this long.


def free_ports(count):
    """The first of `count` free ports in a row."""
    while True:
        sockets = [socket.socket() for _ in range(count)]
        first = random.SystemRandom().choice(PORTS)
        try:
            for port, each in enumerate(sockets, first):
                each.bind(("127.0.0.1", port))
            return first
        except OSError:
            continue
        finally:
            for each in sockets:
                each.close()


def wait_for(condition, running=None):
    """Fails at once if the process `running` ends first. The end of the test shows its stderr."""
    deadline = time.monotonic() + WAIT_S
    while not (result := condition()):
        assert running is None or running.poll() is None, f"accrete ended with {running.returncode}"
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def repeating(pause_s, action):
    """Call `action` again and again on another thread, until the end of the block."""
    done = threading.Event()

    def repeat():
        while not done.wait(pause_s):
            action()

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def answer_to(question):
    """A broker refuses questions on a partition or a coordinator that it is still setting up."""
    deadline = time.monotonic() + WAIT_S
    while True:
        try:
            return question()
        except KafkaException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def has_stopped(thread):
    try:
        return "(stopped)" in (thread / "status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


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
            "--set=broker.session.timeout.ms=60000",  # A frozen or starved broker keeps its partitions.
            *(f"--set={setting}" for setting in settings),
        )
        self.admin = AdminClient(self.settings)

    def stop(self):
        self.admin = None
        self.script("stop")

    def pid(self):
        return int((self.folder / "pid").read_text())

    def kill(self):
        handle = os.pidfd_open(self.pid())
        signal.pidfd_send_signal(handle, signal.SIGKILL)
        assert select.select([handle], [], [], WAIT_S)[0], "it still holds its ports"
        os.close(handle)

    def recover(self):
        """Start after a kill, which has to outwait its old session, and so with a short one."""
        self.start("broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500")

    @contextlib.contextmanager
    def frozen(self):
        pid = self.pid()
        os.kill(pid, signal.SIGSTOP)
        try:
            # On a busy machine its threads go on answering for a moment.
            threads = Path(f"/proc/{pid}/task")
            wait_for(lambda: all(map(has_stopped, threads.iterdir())))
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def partitions(self, topic):
        """0 if the topic does not exist."""
        found = self.admin.list_topics(timeout=WAIT_S).topics.get(topic)
        return len(found.partitions) if found else 0

    def first(self, topic, partition=0):
        return self.offset(topic, partition, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED)

    def end(self, topic, partition=0, isolation=IsolationLevel.READ_UNCOMMITTED):
        return self.offset(topic, partition, OffsetSpec.latest(), isolation)

    def offset(self, topic, partition, which, isolation):
        def ask():
            wanted = {TopicPartition(topic, partition): which}
            (answer,) = self.admin.list_offsets(
                wanted, isolation_level=isolation, request_timeout=ASK_S
            ).values()
            return answer.result().offset

        return answer_to(ask)

    def wait_for_partitions(self, topic, partitions):
        """A partition is listed a moment before it is served."""
        wait_for(lambda: self.partitions(topic) == partitions)
        for partition in range(partitions):
            self.end(topic, partition)

    def wait_for_markers(self, topic):
        """A transaction shows in each of its topics at a slightly different moment."""
        written = self.end(topic)
        wait_for(lambda: self.end(topic, isolation=IsolationLevel.READ_COMMITTED) >= written)

    def create(self, topic, partitions=1, config=None):
        """Without retention, which would now and then remove the records that tests give old timestamps."""
        config = {"retention.ms": "-1"} | (config or {})
        self.admin.create_topics([NewTopic(topic, partitions, config=config)])[topic].result()
        self.wait_for_partitions(topic, partitions)

    def grow(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        self.wait_for_partitions(topic, partitions)

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        wait_for(lambda: self.partitions(topic) == 0)

    def expire(self, topic, before=-1):
        """Remove the records before an offset, or all of them, as retention would."""
        for done in self.admin.delete_records([TopicPartition(topic, 0, before)]).values():
            done.result()

    def forget(self, group, topic):
        self.committed(group, topic)  # Offsets that are still on their way would bring the group back.
        self.admin.delete_consumer_groups([group])[group].result()

    def producer(self, **settings):
        extra = {name.replace("_", "."): value for name, value in settings.items()}
        # After a broker's restart it must not sit on what it heard while that was starting.
        usual = {
            "topic.metadata.refresh.interval.ms": 2000,
            "metadata.max.age.ms": 900_000,
            "reconnect.backoff.max.ms": 500,
        }
        usual |= {"enable.idempotence": True, "message.max.bytes": 2_000_000}
        return Producer(self.settings | usual | extra)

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
        return answer_to(lambda: self.ask_committed(group, topic, partitions))

    def ask_committed(self, group, topic, partitions):
        with contextlib.closing(self.consumer(group)) as consumer:
            offsets = consumer.committed([TopicPartition(topic, each) for each in range(partitions)], ASK_S)
        return [each.offset for each in offsets]


class Service:
    """One test's topics and store, and the commands that work on them."""

    numbers = itertools.count(1)

    def __init__(self, accrete, broker, folder):
        self.accrete, self.broker = accrete, broker
        number = next(self.numbers)
        self.input, self.output = f"events-{number}", f"changes-{number}"
        self.store = folder / f"store-{number}"
        self.running = None  # The instance that was started last.

    @property
    def group(self):
        return f"accrete.{self.output}"

    @property
    def changelog(self):
        return f"{self.output}.changelog"

    def arguments(self):
        topics = ("--input-topic", self.input, "--output-topic", self.output)
        return ("run", "--brokers", self.broker.address, *topics, "--store", self.store)

    def run(self, *options, **keywords):
        return self.accrete(*self.arguments(), "--exit-at-end", *options, **keywords)

    def start(self, *options, **keywords):
        self.running = self.accrete.start(*self.arguments(), *options, **keywords)
        return self.running

    def replay(self, trace, *options, **keywords):
        target = ("--brokers", self.broker.address, "--input-topic", self.input)
        return self.accrete("replay", trace, *target, *options, **keywords)

    def feed(self, lines, *options, **keywords):
        """Through a file, as any pause in a pipe would cut a batch short."""
        with tempfile.NamedTemporaryFile() as trace:
            return self.replay(write(Path(trace.name), lines), *options, **keywords)

    def send(self, values, **keywords):
        self.broker.send(self.input, values, **keywords)

    def watch(self, *options):
        source = ("--brokers", self.broker.address, "--output-topic", self.output)
        return self.accrete("watch", *source, "--exit-at-end", *options).stdout

    def wait_for(self, condition):
        return wait_for(condition, self.running)

    def offsets(self, partitions=1):
        """Empty while the broker cannot say, as when a transaction is open on them."""
        try:
            return self.broker.ask_committed(self.group, self.input, partitions)
        except KafkaException:
            return []

    def wait_for_offsets(self, *offsets):
        self.wait_for(lambda: self.offsets(len(offsets)) == list(offsets))
        for topic in (self.output, f"{self.output}.dead-letters"):
            self.broker.wait_for_markers(topic)

    def dead_letters(self):
        """Each as its headers, without their prefix, and its `value`."""
        return [
            {name.removeprefix("accrete."): text.decode() for name, text in record.headers()}
            | {"value": record.value()}
            for record in self.broker.read(f"{self.output}.dead-letters")
        ]
