"""Shards and changelogs written by each released format still open and restore, whole.

Each changelog-* folder in released/ holds, for a single graph and for many, a changelog's records with their
offsets, and what `export` printed at the time. The shards are there as stores too. Never rewrite one.
"""

import base64
import gzip
import json
import tarfile
from pathlib import Path

import pytest
from confluent_kafka import IsolationLevel, TopicPartition

from kafka_broker import wait_for
from replaying import WAIT_S

CASES = sorted(Path(__file__).parent.glob("released/changelog-*/*.json.gz"))
FOLDERS = sorted(Path(__file__).parent.glob("released/changelog-*/*.tar.gz"))


def name_of(path):
    return "/".join(path.parts[-2:])


def load(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def assert_as_then(accrete, store, case):
    accrete("verify", "--store", store)
    assert case["exports"]
    for export in case["exports"]:
        now = accrete("export", "--store", store, *export["words"]).stdout
        assert sorted(now.splitlines()) == sorted(export["text"].splitlines()), export["words"]


def refill(broker, topic, partition, records):
    """Each record gets its old offset, which frames refer to. A gap was the end of a transaction."""
    producer = broker.producer(transactional_id=topic, retry_backoff_ms=5)
    producer.init_transactions(WAIT_S)
    producer.begin_transaction()
    first = records[0][0]
    for _ in range(first):
        producer.produce(topic, b"deleted", partition=partition)
    expected = first
    for offset, key, value in records:
        if offset > expected:
            producer.commit_transaction(WAIT_S)
            producer.begin_transaction()
        producer.produce(topic, base64.b64decode(value), base64.b64decode(key), partition)
        expected = offset + 1
    producer.commit_transaction(WAIT_S)
    wait_for(lambda: broker.end(topic, partition, IsolationLevel.READ_COMMITTED) == expected + 1)
    for done in broker.admin.delete_records([TopicPartition(topic, partition, first)]).values():
        done.result()


def test_there_are_changelogs_and_shards():
    assert CASES and FOLDERS


@pytest.mark.parametrize("packed", FOLDERS, ids=name_of)
def test_released_shards_open_whole(accrete, tmp_path, packed):
    with tarfile.open(packed) as archive:
        for member in archive:
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())
    assert_as_then(accrete, tmp_path, load(packed.with_name(packed.name.replace(".tar", ".json"))))


@pytest.mark.parametrize("packed", CASES, ids=name_of)
def test_a_released_changelog_restores_whole(accrete, broker, tmp_path, packed):
    case = load(packed)
    topic = f"{case['output']}.changelog"
    broker.create(topic, len(case["partitions"]))
    for partition, records in enumerate(case["partitions"]):
        refill(broker, topic, partition, records)
    store = tmp_path / "store"
    accrete("restore", "--brokers", broker.address, "--output-topic", case["output"], "--store", store)
    assert_as_then(accrete, store, case)
