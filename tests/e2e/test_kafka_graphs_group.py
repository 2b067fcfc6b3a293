"""Several instances of `run --graph-per-key`, and partitions and brokers that change under them."""

import copy
import json
import os
import shutil

import pytest

from sharding import (
    MANY,
    Member,
    Traffic,
    await_members,
    await_published,
    await_sharing,
    check,
    dead_letters,
    stop_all,
)

pytest_plugins = ["kafka_fixtures"]
pytestmark = pytest.mark.usefixtures("_show_logs")

# For a test that needs the shards to stay where they are.
PATIENT = ("-X", "session.timeout.ms=60000")


def test_producers_that_disagree_never_make_two_graphs_of_one_name(service):
    """Both send each new name at once, so that the instances race for it."""
    traffic = Traffic(service, 2, 40)
    members = [Member(service) for _ in range(2)]
    await_sharing(members, 2)
    sent = {}
    for name in traffic.names:
        for partition in traffic.rng.sample((0, 1), 2):
            sent[name, partition] = [traffic.next_event(name) for _ in range(10)]
            traffic.produce(name, json.dumps(sent[name, partition]), partition=partition)
        traffic.flush()
    await_published(traffic, members)
    stop_all(members)

    strays = {}
    for letter in dead_letters(service):
        name, partition = letter["key"].decode(), int(letter["partition"])
        assert strays.setdefault(name, partition) == partition, "neither partition has it"
        assert f"graph '{name}' lives in partition {1 - partition}" in letter["cause"]
    for offset, name in enumerate(traffic.names):
        traffic.events[name] = sent[name, 1 - strays[name]]
        traffic.bad += [(strays[name], offset, index) for index in range(10)]
    check(traffic)


def test_added_partitions_become_shards_with_the_settings_of_the_others(broker, service):
    """The second instance is given no engine options, and the old graphs stay where they were."""
    traffic = Traffic(service, 1, 4)
    traffic.load()
    first = Member(service, "--exit-at-end")
    first.ends_with(0)
    refresh = ("-X", "topic.metadata.refresh.interval.ms=200")
    members = [Member(service, *refresh, engine=()) for _ in range(2)]
    await_members(members, lambda: any(member.has_said("standing by") for member in members))
    broker.grow(service.input, 3)
    traffic.producer = broker.producer()
    traffic.producer.list_topics(service.input)
    for partition in range(3):
        traffic.grow(f"new-{partition}", 200, partition=partition)
    traffic.grow("graph-0", 50, partition=0)
    traffic.produce("graph-1", json.dumps(traffic.next_event("graph-1")), 0, partition=2)
    await_published(traffic, members)
    await_sharing(members, 3)
    stop_all(members)
    check(traffic)
    assert (broker.partitions(service.output), broker.partitions(f"{service.output}.changelog")) == (1, 3)

    broker.grow(service.input, 4)
    fresh = service.run(*MANY, "--window", 5, status=2)
    assert "was made with --window 100s, not 5s" in fresh.stderr
    service.run(*MANY)


def test_an_instance_without_a_partition_stands_by(service):
    traffic = Traffic(service, 1, 4)
    members = [Member(service) for _ in range(2)]
    traffic.load()
    await_members(members, lambda: any(member.has_said("standing by") for member in members))
    await_published(traffic, members)
    await_sharing(members, 1)
    spare, owner = sorted(members, key=lambda member: len(member.shards()))
    owner.stop()
    traffic.load()
    await_published(traffic, [spare])
    spare.stop()
    check(traffic)


def test_a_shard_that_left_is_not_answered_from_and_comes_back(accrete, service):
    traffic = Traffic(service, 2, 0)
    first = Member(service, *PATIENT)
    for partition in (0, 1):
        traffic.grow(f"in-{partition}", 30, partition=partition)
    await_published(traffic, [first])
    second = Member(service, *PATIENT)
    await_sharing([first, second], 2)
    (left,) = first.shards(".left")
    traffic.grow(f"in-{left}", 30, partition=left)
    await_published(traffic, [first, second])

    def ask(member, shard):
        return accrete("query", "--store", member.store, "--graph", f"in-{shard}", "stats", status=None)

    assert "may be on another instance" in ask(first, left).stderr
    assert '"events": 60' in ask(second, left).stdout
    second.stop()
    await_members([first], lambda: '"events": 60' in ask(first, left).stdout)
    assert (first.shards(), first.shards(".left")) == ({0, 1}, set())
    assert not first.has_said("restored commits 1 to")
    traffic.grow(f"in-{left}", 30, partition=left)
    await_published(traffic, [first])
    first.stop()
    check(traffic)


def test_a_shard_that_left_long_ago_is_deleted_only_if_the_changelog_has_it(service):
    traffic = Traffic(service, 1, 2)
    traffic.load()
    other = copy.copy(service)
    other.output += "-b"
    ours, theirs = (Member(each, "--exit-at-end") for each in (service, other))
    for member in (ours, theirs):
        member.ends_with(0)
    owner = Member(service, *PATIENT, store=shutil.copytree(ours.store, service.store))
    owner.says("has shards")
    for member in (ours, theirs):
        os.utime((member.store / "shard-0").rename(member.store / "shard-0.left"), (0, 0))
    ours, theirs = (Member(service, *PATIENT, store=member.store) for member in (ours, theirs))
    await_members([ours], lambda: not ours.shards(".left"))
    theirs.says("its old store is kept: changelog topic")
    stop_all([ours, theirs])
    assert theirs.shards(".left") == {0}
    owner.stop()


def test_instances_that_exit_at_the_end_leave_nothing_unread(service):
    traffic = Traffic(service, 6, 30)
    for _ in range(5):
        traffic.load()
    for member in [Member(service, "--exit-at-end") for _ in range(3)]:
        member.ends_with(0)
    check(traffic)


def test_the_longest_serving_instance_stays_for_the_shard_of_one_that_dies(service):
    """An id that sorts first makes it the longest-serving, though it joins when the other is at work."""
    traffic = Traffic(service, 2, 0)
    doomed = Member(service, "-X", "max.partition.fetch.bytes=1", "-X", "queued.min.messages=1")
    await_sharing([doomed], 2)
    traffic.producer = service.broker.producer(batch_num_messages=1)
    for _ in range(1000):
        traffic.grow("slow", 1, partition=1)
    traffic.flush()
    stayer = Member(service, "--exit-at-end", "-X", "group.instance.id=a")
    await_members([doomed], lambda: stayer.has_said("has shards"))
    doomed.process.kill()
    stayer.ends_with(0)
    check(traffic)


def test_a_broker_restart_under_load_heals(broker, service):
    traffic = Traffic(service, 4, 30)
    members = [Member(service, "--changelog-slack", "4KiB") for _ in range(2)]
    traffic.load()
    await_published(traffic, members)
    with traffic.live(records=200):
        await_sharing(members, 4)
        try:
            broker.stop()
            with traffic.lock:
                for number in range(10):
                    traffic.grow(f"new-{number}", 20)
        finally:
            broker.start()
    await_published(traffic, members)
    stop_all(members)
    check(traffic)
