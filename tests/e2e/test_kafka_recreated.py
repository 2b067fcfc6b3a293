"""An input topic that was made again is refused however long it is, and one that only aged is not."""

import json

import pytest

from kafka_broker import wait_for
from replaying import members_of

pytest_plugins = ["kafka_fixtures"]


def edges(*pairs):
    return [json.dumps({"src": src, "dst": dst}).encode() for src, dst in pairs]


def transact(service, values):
    """A transaction's marker takes up the offset after its records."""
    producer = service.broker.producer(transactional_id=service.input)
    producer.init_transactions()
    producer.begin_transaction()
    for value in values:
        producer.produce(service.input, value, key=value)
    producer.commit_transaction()
    wait_for(lambda: service.broker.read(service.input))


def assert_refused(service, partition=0):
    before = (service.store / "data.mdb").read_bytes(), service.watch()
    message = service.run(status=1).stderr
    assert f"partition {partition} of topic '{service.input}' is not the record" in message
    assert "Give a new --store and a new --output-topic" in message
    assert ((service.store / "data.mdb").read_bytes(), service.watch()) == before


@pytest.mark.parametrize(
    ("again", "stamp"),
    [(("ab", "xy", "yz"), 1000), (("ab", "xy"), 1000), (("ab", "bc", "cd"), 2000)],
    ids=["longer", "as long", "the same values, sent later"],
)
def test_a_topic_that_has_grown_back(broker, service, again, stamp):
    service.send(edges("ab", "bc"), timestamp=1000)
    service.run()
    broker.delete(service.input)
    service.send(edges(*again), timestamp=stamp)
    assert_refused(service)


def test_every_partition_is_checked_even_behind_a_tombstone(broker, service):
    def fill(last):
        broker.create(service.input, partitions=3)
        service.send(edges("ab"), partition=0, timestamp=1000)
        service.send([*edges(last), None], partition=2, timestamp=1000)

    fill("bc")
    service.run()
    service.run()
    broker.delete(service.input)
    fill("xy")
    assert_refused(service, partition=2)


def test_a_marker_where_the_last_record_was(broker, service):
    service.send(edges("ab", "bc"))
    service.run()
    broker.delete(service.input)
    broker.create(service.input)
    transact(service, edges("xy"))
    service.send(edges("yz"))
    assert_refused(service)


def test_retention_may_remove_the_last_record_read(accrete, broker, service):
    service.send(edges("ab"))
    service.run()
    broker.expire(service.input)
    service.send(edges("bc"))
    service.run()
    assert set(members_of(accrete, service.store)) == set("abc")


def test_a_compacted_topic_may_lack_the_last_record_read(accrete, broker, service):
    service.send(edges("ab", "bc"))
    service.run()
    # The broker compacts when it pleases. A marker leaves the same hole at once.
    broker.delete(service.input)
    broker.create(service.input, config={"cleanup.policy": "compact"})
    transact(service, edges("ab"))
    service.send(edges("cd"), key="cd")
    service.run()
    assert set(members_of(accrete, service.store)) == set("abcd")
