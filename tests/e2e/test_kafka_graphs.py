"""`run --graph-per-key` on one instance: graphs that come and go, their keys, and lost stores and topics."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from confluent_kafka import TopicPartition

from kafka_instances import COMMIT
from replaying import fold
from sharding import (
    ENGINE,
    MANY,
    WINDOW_S,
    Member,
    Traffic,
    await_members,
    await_published,
    await_trimming,
    check,
    dead_letters,
    java_partition,
    published,
    replayed,
)

pytest_plugins = ["kafka_fixtures"]
pytestmark = pytest.mark.usefixtures("_show_logs")

EDGE = '{"src":"a","dst":"b","time":1700000000}'


def run(service, *options, **keywords):
    return service.run(*MANY, *ENGINE, *options, **keywords)


def restore(service):
    topics = ("--brokers", service.broker.address, "--output-topic", service.output)
    service.accrete("restore", "--store", service.store, *topics)


def stats(service, name, **keywords):
    return service.accrete("query", "--store", service.store, "--graph", name, "stats", **keywords)


def test_the_checker_partitions_as_java_does():
    """The hashes are those of Kafka's UtilsTest."""
    for key, hashed in {b"21": -973932308, b"foobar": -790332482, b"abc": 479470107}.items():
        assert java_partition(key, 1 << 31) == hashed & 0x7FFFFFFF


def test_traffic_in_one_graph_leaves_another_alone(service):
    """The neighbour has the same nodes and the same shard, and a clock that would expire every edge."""
    traffic = Traffic(service, 1, 0)
    traffic.clocks = {"quiet": 1_000_000_000, "busy": 1_000_000_000 + 10 * WINDOW_S}
    for _ in range(30):
        traffic.grow("quiet", 2)
        traffic.grow("busy", 50)
    traffic.flush()
    run(service)
    before = stats(service, "quiet").stdout
    traffic.send("busy", [{"op": "remove_node", "node": node} for node in range(24)])
    traffic.send("busy", [{"op": "tick", "time": 1_700_000_000}])
    traffic.drop("busy")
    traffic.flush()
    run(service)
    assert stats(service, "quiet").stdout == before
    assert fold(map(json.loads, check(traffic)["quiet"]))


def test_a_dropped_graph_goes_on_after_a_restart_and_a_restore(service):
    traffic = Traffic(service, 1, 4)
    traffic.load(50)
    for name in (*traffic.names[:3], "never seen"):
        traffic.drop(name)
    traffic.grow("graph-0", 30)
    traffic.drop("graph-0")
    traffic.drop("graph-0")
    traffic.grow("graph-0", 30)
    traffic.flush()
    run(service)
    assert "dropped" in stats(service, "graph-1", status=1).stderr
    traffic.grow("graph-1", 30)
    traffic.flush()
    run(service)
    shutil.rmtree(service.store)
    restore(service)
    assert "dropped" in stats(service, "graph-2", status=1).stderr
    traffic.load(30)
    run(service)
    check(traffic)
    service.accrete("verify", "--store", service.store)


def test_the_room_of_a_dropped_graph_is_used_again(service):
    traffic = Traffic(service, 1, 0)
    member = Member(service)
    sizes = []
    for name in "abcdefgh":
        traffic.send(name, [{"src": f"{u:0100}", "dst": f"{u + 1:0100}", "time": 1} for u in range(3000)])
        await_published(traffic, [member])
        traffic.drop(name)
        await_published(traffic, [member])
        sizes.append(sum(path.stat().st_blocks for path in member.store.rglob("*")))
    member.stop()
    assert sizes[-1] < 2 * sizes[1], sizes


def test_idle_graphs_leave_the_memory_and_come_back_the_same(service):
    """Among thousands, a graph is unloaded after a second. The crowd has no changes to check."""
    traffic = Traffic(service, 1, 20)
    member = Member(service)

    def kibibytes_given_back():
        status = Path(f"/proc/{member.process.pid}/status").read_text()
        peak, now = map(int, re.findall(r"Vm(?:HWM|RSS):\s*(\d+)", status))
        return peak - now

    traffic.load(60)
    for number in range(8000):
        traffic.produce(f"crowd-{number}", '{"op":"tick","time":1}')
    await_published(traffic, [member])
    await_members([member], lambda: kibibytes_given_back() > 3000)
    traffic.load(60)
    await_published(traffic, [member])
    member.stop()
    check(traffic)


def test_a_stop_loses_nothing_of_shards_that_wait_for_a_turn(service):
    """On one core, one works at a time. tests/connectors/test_catching_up.c checks the turns themselves."""
    traffic = Traffic(service, 4, 16)
    traffic.load(6000)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        first = Member(service)
        await_members([first], lambda: len(traffic.behind(traffic.ends)) < 4)
        first.stop()
        second = Member(service, store=first.store)
    finally:
        os.sched_setaffinity(0, cores)
    traffic.load(6000)
    await_published(traffic, [second])
    second.stop()
    check(traffic)


def test_a_record_whose_key_is_no_name_becomes_a_dead_letter(service):
    traffic = Traffic(service, 1, 0)
    keys = {None: "missing", b"": "missing", b"\xff": "UTF-8", b"a\0b": "NUL", b"k" * 4097: "4096"}
    for key in keys:
        traffic.produce(key, EDGE, 0)
    for name in ("7", "007", 'say "Ω"\n', "../up", "k" * 4096):
        traffic.grow(name, 10)
    traffic.produce("untimed", '{"src":"a","dst":"b"}', 0)
    traffic.flush()
    run(service)
    check(traffic)
    *letters, untimed = dead_letters(service)
    for (key, cause), letter in zip(keys.items(), letters, strict=True):
        assert cause in letter["cause"] and "--graph-per-key" in letter["cause"]
        assert (letter["key"], letter["value"]) == (key[:4096] if key else None, EDGE.encode())
    assert untimed["key"] == b"untimed" and "time" in untimed["cause"]


def test_a_partition_of_bad_records_stops_the_run_only_if_no_other_has_an_event(service):
    traffic = Traffic(service, 2, 0)
    for _ in range(1100):
        traffic.produce(None, EDGE, 0, partition=1)
    traffic.flush()
    refusal = run(service, status=1).stderr
    assert "the first 1,000 records" in refusal and "key is missing" in refusal
    assert not dead_letters(service)

    service.input, service.output = f"{service.input}-b", f"{service.output}-b"
    traffic = Traffic(service, 2, 0)
    member = Member(service)
    traffic.grow("good", 10, partition=0)
    await_published(traffic, [member])
    for _ in range(1100):
        traffic.produce(None, EDGE, 0, partition=1)
    await_published(traffic, [member])
    member.stop()
    check(traffic)


def test_the_changelog_outlives_the_stores_and_the_input(broker, service):
    traffic = Traffic(service, 2, 10)
    member = Member(service, "--changelog-slack", "1KiB", store=service.store)
    traffic.load()
    await_trimming(traffic, [member])
    await_published(traffic, [member])
    member.stop()
    for by_hand in (False, True):
        shutil.rmtree(service.store)
        for done in broker.admin.delete_records(
            [TopicPartition(service.input, each, -1) for each in (0, 1)]
        ).values():
            done.result()
        if by_hand:
            restore(service)
            service.accrete("verify", "--store", service.store)
        traffic.load()
        assert ("restored commits" in service.run(*MANY).stderr) != by_hand
    check(traffic)


def test_a_deleted_changelog_or_homes_topic_is_written_anew(broker, service):
    traffic = Traffic(service, 2, 10)
    traffic.load()
    run(service)
    broker.delete(service.changelog)
    kept = service.store.rename(service.store.with_name("kept"))
    assert "shows that it has published before" in run(service, status=1).stderr
    assert "shows that it had graph" in run(service, "--group", f"{service.group}-b", status=1).stderr
    shutil.rmtree(service.store)
    kept.rename(service.store)
    assert "gets a snapshot" in run(service).stderr
    shutil.rmtree(service.store)
    broker.delete(f"{service.output}.homes")
    run(service)
    traffic.produce("graph-0", EDGE, 0, partition=1 - traffic.homes["graph-0"])
    traffic.grow("graph-1", 20)
    traffic.flush()
    run(service)
    check(traffic)


def test_a_shard_does_not_go_on_past_a_commit_that_the_brokers_lost(service):
    traffic = Traffic(service, 1, 10)
    traffic.load()
    run(service)
    traffic.grow("graph-0", 50)  # One record, so that it is one commit.
    traffic.flush()
    Member(service, "--exit-at-end", store=service.store, plan=(COMMIT, 1, "undo")).ends_with(0)
    traffic.load()
    assert "they have lost a transaction" in run(service, status=1).stderr
    (service.store / "shard-0").rename(service.store.with_name("moved out"))
    run(service)
    check(traffic)


def test_one_graph_and_many_do_not_mix(service):
    service.send([EDGE], key="a")
    many, single = service.output, f"{service.output}-single"
    stores = {many: service.store, single: service.store.with_name("single")}

    def attempt(output, store, *options, status=1):
        service.output, service.store = output, stores.get(store, service.store.with_name(store))
        return service.run(*options, status=status).stderr

    attempt(many, many, *MANY, status=0)
    attempt(single, single, status=0)
    assert "holds many graphs" in attempt(many, many, status=2)
    assert "holds a single graph" in attempt(single, single, *MANY, status=2)
    assert "was written with --graph-per-key" in attempt(many, "new-single")
    assert "was written without --graph-per-key" in attempt(single, "new-many", *MANY)
    service.broker.delete(f"{single}.changelog")
    assert "`accrete run --graph-per-key` did not write" in attempt(single, "new-many", *MANY)
    assert "0 changes" in attempt(many, many, *MANY, status=0)


def test_options_that_cannot_work_are_refused(broker, service):
    traffic = Traffic(service, 1, 2)
    traffic.load()
    homes = f"{service.output}.homes"
    for options, cause in {
        ("--members-topic", "members"): "--members-topic is for a single graph",
        ("--no-changelog",): "cannot do without the changelog",
        ("--dead-letter-topic", homes): "OUTPUT-TOPIC.homes",
        ("-X", "transactional.id=mine"): "transactional.id cannot be set",
    }.items():
        assert cause in run(service, *options, status=2).stderr
    run(service)
    for _ in ("with the store", "without"):
        assert "was made with --window 100s, not 5s" in service.run(*MANY, "--window", 5, status=2).stderr
        shutil.rmtree(service.store)
    wider = f"{service.input}-wider"
    broker.create(wider, 3)
    broker.send(wider, [b'{"src":"a","dst":"b"}'], partition=2, key=b"stranger")
    assert "fed from another input topic" in run(service, "--input-topic", wider, status=1).stderr
    assert broker.partitions(f"{service.output}.changelog") == 1
    check(traffic)

    service.output += "-b"
    broker.create(f"{service.output}.homes", config={"cleanup.policy": "compact"})
    assert "would forget where the graphs live" in run(service, status=1).stderr


@pytest.mark.parametrize("deleted", [False, True], ids=["another name", "deleted"])
def test_a_new_output_topic_needs_partial_history(broker, service, deleted):
    traffic = Traffic(service, 2, 4)
    traffic.load()
    run(service)
    earlier = check(traffic)
    if deleted:
        broker.delete(service.output)
    else:
        service.output += "-b"
    traffic.load()
    assert "add --partial-history" in run(service, status=1).stderr
    run(service, "--partial-history")
    shutil.rmtree(service.store)
    traffic.load()
    run(service)
    later = published(service)
    for name, events in traffic.events.items():
        assert earlier[name] + later[name] == replayed(service.accrete, events).splitlines()
