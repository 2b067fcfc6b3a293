"""Runs `accrete run` and its feed in the background, and looks at their topics from outside."""

import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, Message, TopicPartition

from benchmarks import BenchError, engine
from benchmarks.kafka import Broker

PATIENCE_SECONDS = 180
POLL_SECONDS = 0.01
BATCH = ("--batch", "1000")


@dataclass(frozen=True)
class Topics:
    source: str
    target: str

    @staticmethod
    def new(broker: Broker) -> "Topics":
        return Topics(broker.new_topic_name(), broker.new_topic_name())

    @property
    def words(self) -> tuple[str, ...]:
        return ("--input-topic", self.source, "--output-topic", self.target)

    @property
    def changelog(self) -> str:
        return f"{self.target}.changelog"


class Instance:
    def __init__(self, process: subprocess.Popen[bytes], store: Path) -> None:
        self.process, self.store = process, store
        self.peak_bytes = 0

    def log(self) -> str:
        return self.store.with_name("log").read_text().strip()

    def memory_bytes(self) -> int:
        found = engine.anonymous_bytes(self.process.pid)
        self.peak_bytes = max(self.peak_bytes, found)
        return found

    def await_that(self, what: str, is_so: Callable[[], bool]) -> None:
        """Notes its peak memory meanwhile."""
        deadline = time.perf_counter() + PATIENCE_SECONDS
        while True:
            has_ended = self.process.poll() is not None
            if is_so():
                return
            if has_ended or time.perf_counter() > deadline:
                raise BenchError(f"waited in vain until {what}: {self.log()}")
            self.memory_bytes()
            time.sleep(POLL_SECONDS)


@contextmanager
def instance(broker: Broker, topics: Topics, *options: str) -> Iterator[Instance]:
    """With a new store. It is killed at the end of the block."""
    with engine.new_store() as store, store.with_name("log").open("wb") as log:
        command = broker.command("run", *topics.words, "--store", store, *options)
        with subprocess.Popen(command, stderr=log) as process:
            try:
                yield Instance(process, store)
            finally:
                process.kill()


def send(broker: Broker, topic: str, chunks: Iterable[bytes], *options: str) -> None:
    with subprocess.Popen(
        broker.command("replay", "-", "--input-topic", topic, *options),
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stdin is not None
        for chunk in chunks:
            process.stdin.write(chunk)
            process.stdin.flush()
        _, complaint = process.communicate()
    if process.returncode != 0:
        raise BenchError(f"cannot send to {topic}: {complaint.decode().strip()}")


@contextmanager
def consumer(
    broker: Broker, group: str = "benchmark", isolation: str = "read_committed"
) -> Iterator[Consumer]:
    made = Consumer(
        {
            "bootstrap.servers": broker.address,
            "group.id": group,
            "isolation.level": isolation,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 20,
            "fetch.queue.backoff.ms": 10,
        }
    )
    try:
        yield made
    finally:
        made.close()


def await_caught_up(broker: Broker, topics: Topics, running: Instance) -> None:
    """Until the group's offsets are at the end of the input."""
    with consumer(broker, f"accrete.{topics.target}", "read_uncommitted") as client:
        numbers = client.list_topics(topics.source).topics[topics.source].partitions
        partitions = [TopicPartition(topics.source, number) for number in numbers]
        ends = [client.get_watermark_offsets(partition)[1] for partition in partitions]
        running.await_that(
            "the input was read",
            lambda: all(at.offset >= end for at, end in zip(client.committed(partitions), ends, strict=True)),
        )


def records(client: Consumer) -> Iterator[Message]:
    """Up to the end of the one partition that it is assigned."""
    while (message := client.poll(PATIENCE_SECONDS)) is not None:
        error = message.error()
        if error is None:
            yield message
        elif error.code() == KafkaError._PARTITION_EOF:
            return
    raise BenchError("the broker did not answer")


def kept_bytes(broker: Broker, topic: str) -> int:
    """In the keys and values that can still be read from its first partition."""
    with consumer(broker) as client:
        client.assign([TopicPartition(topic, 0, client.get_watermark_offsets(TopicPartition(topic, 0))[0])])
        return sum(len(record.key() or b"") + len(record.value() or b"") for record in records(client))
