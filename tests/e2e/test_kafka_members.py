"""The members topic agrees with the store, whatever happened to either."""

import json
import os
import random
import signal
import time

import pytest
from confluent_kafka.admin import ConfigResource

from faulting import fault
from kafka_broker import Service
from replaying import changes_in, finish, members_of, random_lines, stored_changes

pytest_plugins = ["kafka_fixtures"]

FIRST, SECOND = random_lines(600)[:300], random_lines(600)[300:]
WINDOW = ("--window", "100s")  # So that nodes also leave.
COMPACT = {"cleanup.policy": "compact"}


class Members:
    def __init__(self, service):
        self.service, self.broker = service, service.broker
        self.topic = f"{service.output}-members"
        self.options = ("--members-topic", self.topic, *WINDOW)

    def run(self, *options, **keywords):
        return self.service.run(*self.options, *options, **keywords)

    def records(self, partition=0):
        return [
            (record.key().decode(), None if record.value() is None else int(record.value()))
            for record in self.broker.read(self.topic, partition)
        ]

    def assert_agrees(self):
        partitions = range(self.broker.partitions(self.topic))
        folded = fold(record for partition in partitions for record in self.records(partition))
        assert folded
        same = folded == members_of(self.service.accrete, self.service.store)
        assert same

    def assert_has_each_move_once(self):
        accrete, store, records = self.service.accrete, self.service.store, self.records()
        same = records == moves_in(changes_in(stored_changes(accrete, store)))
        assert same
        same = fold(records) == members_of(accrete, store)
        assert same


def fold(records):
    return {node: community for node, community in dict(records).items() if community is not None}


def moves_in(changes):
    return [(node, change["to"] or None) for change in changes for node in change.get("nodes", [])]


@pytest.fixture
def members(service):
    return Members(service)


@pytest.fixture
def filled(service, members):
    service.feed(FIRST)
    members.run()
    return members


def test_it_is_created_compacted_and_gets_each_move_once(broker, service, filled):
    (settings,) = broker.admin.describe_configs([ConfigResource("topic", filled.topic)]).values()
    assert settings.result()["cleanup.policy"].value == "compact"
    service.feed(SECOND)
    filled.run()
    filled.assert_has_each_move_once()
    assert None in dict(filled.records()).values()


def test_keys_are_where_java_would_put_them(broker, service, members):
    """The hashes are those in Kafka's own test of its murmur2."""
    hashes = {
        "21": -973932308,
        "foobar": -790332482,
        "a-little-bit-long-string": -985981536,
        "abc": 479470107,
    }
    broker.create(members.topic, partitions=3, config=COMPACT)
    service.send([json.dumps({"src": node, "dst": "zoë", "time": 1}).encode() for node in hashes])
    members.run()
    places = {node: partition for partition in range(3) for node, _ in members.records(partition)}
    assert {node: places[node] for node in hashes} == {
        node: (h & 0x7FFFFFFF) % 3 for node, h in hashes.items()
    }


def plan_for(service, action):
    """At the second commit, as the first only takes the topics over."""
    plan = fault(
        service.accrete, "rd_kafka_commit_transaction", 2, action, service.store.with_name("reached")
    )
    return plan | {"ASAN_OPTIONS": "verify_asan_link_order=0"}


def kill_at_commit(members, action):
    members.run(env=plan_for(members.service, action), status=-signal.SIGKILL)


@pytest.mark.parametrize("action", ["kill-before", "kill-after"])
def test_a_kill_around_a_commit_leaves_both_topics_at_the_same_change(broker, service, filled, action):
    service.feed(SECOND)
    kill_at_commit(filled, action)
    if action == "kill-after":
        broker.wait_for_markers(filled.topic)
        broker.wait_for_markers(service.output)
    assert filled.records() == moves_in(changes_in(service.watch()))
    filled.run()
    filled.assert_has_each_move_once()


def test_a_transaction_that_times_out_is_written_once(broker, service, filled):
    service.feed(SECOND)
    plan = plan_for(service, "stop-before")
    running = service.start(*filled.options, "--exit-at-end", "-X", "transaction.timeout.ms=2000", env=plan)
    assert os.WIFSTOPPED(os.waitpid(running.pid, os.WUNTRACED)[1])
    time.sleep(2.1)  # Past the timeout.
    running.send_signal(signal.SIGCONT)
    errors = finish(running)[1]
    assert running.returncode == 0, errors
    assert "Trying again" in errors
    filled.assert_has_each_move_once()


def test_kills_at_random_moments(broker, service, members):
    service.feed(random_lines(20_000), "--batch", 1000)
    broker.create(members.topic, config=COMPACT)
    rng = random.Random(1)
    for _ in range(3):
        before = broker.end(members.topic)
        running = service.start(*members.options)
        service.feed([f"{before} x{rng.random()} 1700020000\n"])
        service.wait_for(lambda before=before: broker.end(members.topic) > before + 1)
        time.sleep(rng.random() * 0.03)
        running.kill()
        running.wait()
    members.run()
    members.assert_has_each_move_once()


def test_a_store_that_has_members_already_gives_each_once(accrete, service, members):
    service.feed(FIRST)
    service.run(*WINDOW)
    members.run()
    assert sorted(members.records()) == sorted(members_of(accrete, service.store).items())
    service.feed(SECOND)
    members.run()
    members.assert_agrees()
    assert service.watch() == stored_changes(accrete, service.store)


def test_a_kill_part_way_through_the_first_filling(broker, service, members):
    service.feed([f"a{number} b{number} 1\n" for number in range(100_001)], "--batch", 1000)
    service.run(*WINDOW)
    kill_at_commit(members, "kill-after")
    assert 200_000 <= broker.end(members.topic) < 200_002
    members.run()
    assert broker.end(members.topic) == 200_002 + 2, "each member once, and the markers of two transactions"
    members.assert_agrees()


def test_left_off_for_a_while_it_catches_up(accrete, service, filled):
    service.feed(SECOND)
    service.run()
    filled.run()
    filled.assert_has_each_move_once()
    assert service.watch() == stored_changes(accrete, service.store)


def test_left_off_for_longer_than_the_history_it_gets_what_differs(accrete, broker, service, members):
    broker.create(members.topic, partitions=2, config=COMPACT)
    service.feed(FIRST)
    members.run()
    before = members_of(accrete, service.store)
    counts = [len(members.records(partition)) for partition in range(2)]
    for lines in SECOND[:20], SECOND[20:40], SECOND[40:60]:
        service.feed(lines)
        service.run("--history", 1)
    members.run()
    after = members_of(accrete, service.store)
    added = [record for partition in range(2) for record in members.records(partition)[counts[partition] :]]
    differences = {node: after.get(node) for node in before | after if before.get(node) != after.get(node)}
    assert None in differences.values()
    assert sorted(added) == sorted(differences.items())


def test_republishing_to_a_new_output_topic_repeats_no_member(accrete, service, filled):
    service.output += "-new"
    service.feed(SECOND)
    filled.run()
    filled.assert_has_each_move_once()
    assert service.watch() == stored_changes(accrete, service.store)


def test_an_old_copy_of_the_store_takes_it_back(accrete, service, filled, tmp_path):
    accrete("backup", "--store", service.store, tmp_path / "old")
    service.feed(SECOND)
    earlier = len(filled.records())
    filled.run()
    moves = filled.records()[earlier:]
    old_members = members_of(accrete, tmp_path / "old")
    service.store, service.output = tmp_path / "old", service.output + "-new"
    filled.run()
    records = filled.records()
    assert fold(records[: -len(moves)]) == old_members
    assert records[-len(moves) :] == moves


def test_deleted_between_runs_it_is_filled_again(broker, service, filled):
    broker.delete(filled.topic)
    service.feed(SECOND[:5])
    filled.run()
    filled.assert_agrees()


def recreate_under(service, members, *options):
    service.feed(FIRST)
    running = service.start(*members.options, *options)
    service.wait_for_offsets(len(FIRST))
    service.broker.delete(members.topic)
    service.broker.create(members.topic, config=COMPACT)
    time.sleep(0.5)  # The topic is looked at after a pause.
    service.feed(SECOND)
    return running


def test_recreated_under_a_running_instance_it_gets_the_history(service, members):
    running = recreate_under(service, members)
    service.wait_for_offsets(len(FIRST + SECOND))
    running.terminate()
    finish(running)
    members.assert_has_each_move_once()


def test_without_that_history_the_instance_stops_and_the_next_fills_it(service, members):
    running = recreate_under(service, members, "--history", 1)
    assert "was recreated" in finish(running)[1]
    assert running.returncode == 1
    members.run()
    members.assert_agrees()


def test_a_recreation_that_the_writer_missed_shows_at_the_next_start(broker, filled):
    """The topic then has only the latest records, at lower offsets than the writer believed."""
    last = broker.read(filled.topic)[-1]
    broker.delete(filled.topic)
    broker.create(filled.topic, config=COMPACT)
    broker.send(filled.topic, [last.value()], key=last.key(), headers=last.headers())
    filled.run()
    filled.assert_agrees()


def assert_refused(members, reason):
    before = members.broker.end(members.topic)
    message = members.run(status=1).stderr
    assert f"members topic '{members.topic}' {reason}" in message
    assert members.broker.end(members.topic) == before


def test_another_stores_topic_is_refused(accrete, broker, filled, tmp_path):
    other = Members(Service(accrete, broker, tmp_path))
    other.topic, other.options = filled.topic, filled.options
    other.service.feed(SECOND)
    assert_refused(other, "holds records that another store")
    assert broker.partitions(other.service.output) == 0


def test_another_programs_record_is_refused(broker, filled):
    broker.send(filled.topic, [b"1"], key="stranger")
    assert_refused(filled, "holds records that another store or program wrote")


def test_added_partitions_are_refused(broker, filled):
    broker.grow(filled.topic, 3)
    assert_refused(filled, "has gained partitions")


@pytest.mark.parametrize("policy", ["delete", "compact,delete"])
def test_a_topic_with_retention_is_refused(broker, service, members, policy):
    service.feed(FIRST)
    broker.create(members.topic, config={"cleanup.policy": policy})
    assert_refused(members, "would lose members to retention")


def test_it_must_be_a_topic_of_its_own(service):
    for topic in service.input, service.output, f"{service.output}.dead-letters":
        assert "--members-topic must differ" in service.run("--members-topic", topic, status=2).stderr
