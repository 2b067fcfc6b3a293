"""The changelog brings a single graph back when its store and its input are gone, and stays short."""

import copy
import random
import shutil
import signal

import pytest
from confluent_kafka.admin import ConfigResource

from chaos import OPTIONS, Stream, check, check_against_undisturbed, check_output, published
from faulting import fault
from kafka_instances import COMMIT, LASTING, SEED, SLOWLY, Instance, begun, stored_events
from replaying import edges_of, members_of, random_lines, stats_of, stored_changes

pytest_plugins = ["kafka_fixtures"]
pytestmark = pytest.mark.usefixtures("_show_logs")

TIGHT = ("--changelog-slack", "1K")
SNAPSHOT = "gets a snapshot"


def restoring(service, store):
    return (
        "restore",
        "--brokers",
        service.broker.address,
        "--output-topic",
        service.output,
        "--store",
        store,
    )


def restore(service, *options, **keywords):
    return service.accrete(*restoring(service, service.store), *options, **keywords)


def graph_in(accrete, store):
    accrete("verify", "--store", store)
    return stats_of(accrete, store), members_of(accrete, store), sorted(edges_of(accrete, store))


def assert_restores(service):
    other = service.store.with_name("restored")
    shutil.rmtree(other, ignore_errors=True)
    service.accrete(*restoring(service, other))
    same = graph_in(service.accrete, other) == graph_in(service.accrete, service.store)
    assert same


def undisturbed_twin(service):
    twin = copy.copy(service)
    twin.output, twin.store = f"{service.output}-undisturbed", service.store.with_name("undisturbed")
    return twin


def everything_published(service):
    members = [(each.key(), each.value()) for each in service.broker.read(f"{service.output}-members")]
    letters = [(each["offset"], each["cause"], each["value"]) for each in service.dead_letters()]
    return published(service), members, letters


@pytest.mark.parametrize("trimmed", [False, True], ids=["entries", "snapshots"])
def test_the_store_and_the_old_input_are_lost(accrete, broker, service, trimmed):
    """First `run` comes back by itself, and then after `restore`. Neither is told the window."""
    undisturbed = undisturbed_twin(service)
    lines = random_lines(6000)
    for part in range(3):
        service.feed(lines[2000 * part : 2000 * (part + 1)], "--batch", 100)
        service.send([b"{"])
        undisturbed.run(
            "--members-topic", f"{undisturbed.output}-members", "--window", "100s", "--no-changelog"
        )
        if part == 2:
            assert "edges" in restore(service).stderr
        options = ("--members-topic", f"{service.output}-members", *(TIGHT if trimmed else ()))
        errors = service.run(*options, *(() if part else ("--window", "100s"))).stderr
        assert ("restored commits 1 to" in errors) == (part == 1)
        same = graph_in(accrete, service.store) == graph_in(accrete, undisturbed.store)
        assert same
        assert (broker.first(service.changelog) > 0) == trimmed
        shutil.rmtree(service.store)
        broker.expire(service.input)
    same = everything_published(service) == everything_published(undisturbed)
    assert same
    assert len(service.dead_letters()) == 3
    assert broker.partitions(undisturbed.changelog) == 0


def test_an_old_copy_catches_up(accrete, service, tmp_path):
    stream = begun(service, 1)
    accrete("backup", "--store", service.store, tmp_path / "old")
    stream.load(500)
    service.run(*OPTIONS)
    service.store = tmp_path / "old"
    stream.load(500)
    assert "from the changelog" in service.run(*OPTIONS).stderr
    check_against_undisturbed(service, stream)


def retained_bytes(service):
    return sum(len(record) for record in service.broker.read(service.changelog))


def test_it_levels_off_on_a_windowed_stream(broker, service):
    """Forty windows go in. A snapshot has the unmerged rows of about four, and entries add twice that."""
    lines = random_lines(40_000)
    broker.create(service.input)
    running = Instance(service, "--window", "1000s", *TIGHT)
    for part in range(40):
        service.feed(lines[1000 * part : 1000 * (part + 1)], "--batch", 1000)
        running.has_events(1000 * (part + 1))
        if part == 0:
            service.wait_for_offsets(1)
            broker.wait_for_markers(service.changelog)
            one_window = retained_bytes(service)
    service.wait_for_offsets(40)
    service.wait_for(lambda: broker.first(service.changelog) > broker.end(service.changelog) / 2)
    service.wait_for(lambda: retained_bytes(service) < 20 * one_window)
    running.stop()
    assert_restores(service)
    (settings,) = broker.admin.describe_configs([ConfigResource("topic", service.changelog)]).values()
    assert settings.result()["retention.ms"].value == "-1"


def test_each_successor_of_a_killed_run_begins_with_no_store(service):
    stream = begun(service, 1)
    for action in ("kill-before", "kill-after"):
        stream.load(6000)
        options = (*SLOWLY, *TIGHT, "-X", "session.timeout.ms=1000")
        with stream.live():
            Instance(service, *options, store=action, plan=(COMMIT, 4, action)).ends_with(-signal.SIGKILL)
    last = Instance(service, *TIGHT, store="last")
    last.reaches_end(service, stream)
    last.stop()
    undisturbed = undisturbed_twin(service)
    undisturbed.run(*OPTIONS)
    same = published(service) == published(undisturbed)
    assert same
    assert len(service.dead_letters()) == len(stream.bad)


def long_lines(first, end):
    """Edges whose ids are so long that 1,200 of them need several transactions, and writes, as a snapshot."""
    rng = random.Random(first)
    return [
        f"{rng.randbytes(2000).hex()} {rng.randbytes(2000).hex()} {1000 + at}\n" for at in range(first, end)
    ]


def kill_plan(service, call, at):
    plan = fault(service.accrete, call, at, "kill-after", service.store.with_name("reached"))
    return plan | {"ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_kills_part_way_through_snapshots_and_restores(accrete, broker, service, tmp_path):
    """A run's first transaction takes the topics over, and its second has the first slices."""
    service.feed(long_lines(0, 1200), "--batch", 50)
    service.run("--window", "1200s", "--no-changelog")
    service.run(env=kill_plan(service, COMMIT, 2), status=-signal.SIGKILL)
    broker.wait_for_markers(service.changelog)
    assert broker.read(service.changelog)
    assert "nothing to restore" in accrete(*restoring(service, tmp_path / "none"), status=1).stderr
    assert SNAPSHOT in service.run().stderr

    # When the next one is due depends on how far the store has got with merging.
    for fed in range(1200, 20_000, 3000):
        service.feed(long_lines(fed, fed + 3000), "--batch", 50)
        service.run("--changelog-slack", "1G")
        first, end = broker.first(service.changelog), broker.end(service.changelog)
        if service.run(*TIGHT, env=kill_plan(service, COMMIT, 2), status=None).returncode == -signal.SIGKILL:
            break
    else:
        pytest.fail("no snapshot was begun")
    broker.wait_for_markers(service.changelog)
    assert broker.first(service.changelog) == first
    assert broker.end(service.changelog) > end
    assert_restores(service)
    service.run(*TIGHT)
    assert broker.first(service.changelog) > end

    whole = graph_in(accrete, service.store)
    for at in range(1, 10):
        shutil.rmtree(service.store)
        restore(service, env=kill_plan(service, "store_commit", at), status=-signal.SIGKILL)
        if (
            "restor"
            in accrete("query", "--store", service.store, "stats", status=None).stderr.split(": ")[-1]
        ):
            break
    else:
        pytest.fail("no kill left part of a snapshot")
    service.run()
    same = graph_in(accrete, service.store) == whole
    assert same


def test_an_idle_owner_mends_it(broker, service):
    """It is frozen while the topic is tampered with, so that it finds each loss as a whole."""

    def recreate():
        broker.delete(service.changelog)
        broker.create(service.changelog, config={"retention.ms": "-1"})

    losses = (
        lambda: broker.expire(service.changelog, before=1),
        lambda: broker.expire(service.changelog),
        recreate,
    )
    stream = begun(service, 1)
    running = Instance(service, *LASTING)
    for count, lose in enumerate(losses, 1):
        stream.load(100)
        running.reaches_end(service, stream)
        broker.wait_for_markers(service.changelog)
        assert_restores(service)
        running.process.send_signal(signal.SIGSTOP)
        assert running.freezes()
        lose()
        running.thaw()
        service.wait_for(lambda count=count: running.log.read_text().count(SNAPSHOT) == count)
    running.stop()
    assert_restores(service)
    check(service, stream)


def test_deleted_under_load(broker, service):
    stream = begun(service, 3)
    running = Instance(service, "-X", "transaction.timeout.ms=3000")  # A record on its way waits this long.
    with stream.live():
        service.wait_for(lambda: stored_events(service) > 500)
        broker.admin.delete_topics([service.changelog])[service.changelog].result()
        running.says(SNAPSHOT)
    running.reaches_end(service, stream)
    running.stop()
    assert_restores(service)
    check(service, stream)


def test_one_that_has_lost_records_is_refused_until_the_store_mends_it(broker, service, tmp_path):
    stream = begun(service, 1)
    stream.load(100)
    service.run(*OPTIONS)
    broker.expire(service.changelog, before=1)
    empty = tmp_path / "empty"
    assert "has lost records" in service.accrete(*restoring(service, empty), status=1).stderr
    assert "newest copy of the store" in service.run("--store", empty, status=1).stderr
    assert SNAPSHOT in service.run(*OPTIONS).stderr
    assert_restores(service)


@pytest.mark.parametrize(
    "config",
    [{"retention.ms": "86400000"}, {"retention.bytes": "1000000000"}, {"cleanup.policy": "compact"}],
    ids=str,
)
def test_a_topic_that_forgets_is_refused(broker, service, config):
    broker.create(service.changelog, config={"retention.ms": "-1"} | config)
    service.feed(["a b\n"])
    assert "would lose records that a restore needs" in service.run(status=1).stderr
    service.run("--changelog-topic", f"{service.output}-log")
    assert broker.end(service.changelog) == 0
    shutil.rmtree(service.store)
    assert "2 nodes, 1 edge" in restore(service, "--changelog-topic", f"{service.output}-log").stderr


def test_another_programs_topic_is_refused_and_left_alone(broker, service):
    broker.create(service.changelog, config={"retention.ms": "-1"})
    broker.send(service.changelog, [b"an order"] * 20)
    service.feed(["a b\n"])
    assert "did not write" in service.run(status=1).stderr
    assert "did not write" in restore(service, status=1).stderr
    assert len(broker.read(service.changelog)) == 20


def test_the_changelog_of_another_output_topic_is_refused(service):
    begun(service, 1)
    refusal = undisturbed_twin(service).run("--changelog-topic", service.changelog, status=1).stderr
    assert "belongs to another output topic" in refusal


def test_its_records_keep_to_the_limit_of_the_producer(broker, service):
    """First as pieces of an entry, and then as slices."""
    small = {"retention.ms": "-1", "max.message.bytes": "50000"}
    broker.create(service.changelog, config=small)
    service.feed(long_lines(0, 100), "--batch", 100)
    assert "Set -X message.max.bytes" in service.run(status=1).stderr
    service.run("-X", "message.max.bytes=50000")
    assert_restores(service)
    broker.expire(service.changelog)
    assert SNAPSHOT in service.run("-X", "message.max.bytes=50000").stderr
    assert_restores(service)


def test_stray_records_are_passed_over(broker, service):
    stream = begun(service, 1)
    for options in ((), TIGHT):
        broker.send(service.changelog, [b"a stray", None] * 10, key="ACL")
        assert_restores(service)
        stream.load(3000)
        assert SNAPSHOT not in service.run(*OPTIONS, *options).stderr
    assert_restores(service)


def test_a_store_that_ran_without_it_gets_a_snapshot(broker, service, tmp_path):
    """The first time is as after an upgrade. The second time, the changelog is out of date."""
    stream = Stream(service, 1, SEED)
    for again in (False, True):
        stream.load(300)
        running = Instance(service, "--no-changelog")
        running.reaches_end(service, stream)
        assert broker.partitions(service.changelog) == again
        refusal = service.run("--store", tmp_path / "empty", status=1).stderr
        assert ("is behind" if again else "another store") in refusal
        stream.load(100)
        running.reaches_end(service, stream)
        running.stop()
        stream.load(300)
        assert SNAPSHOT in service.run(*OPTIONS).stderr
        assert_restores(service)
    service.store = tmp_path / "empty"
    stream.load(300)
    service.run(*OPTIONS)
    check_against_undisturbed(service, stream)


def test_what_restore_refuses(accrete, broker, service, tmp_path):
    assert f"'{service.changelog}' does not exist" in restore(service, status=1).stderr
    assert not service.store.exists()
    assert (
        "--output-topic"
        in accrete("restore", "--brokers", broker.address, "--store", tmp_path, status=2).stderr
    )

    service.feed(["a b\n"])
    running = service.start()
    service.wait_for_offsets(1)
    assert "in use" in restore(service, status=1).stderr
    running.terminate()
    assert running.wait() == 0
    old = shutil.copytree(service.store, tmp_path / "parted")
    service.feed(["b c\n"])
    service.run()
    service.feed(["c d\n"])
    service.run("--store", old, "--output-topic", f"{service.output}-parted")
    service.run("--store", tmp_path / "other", "--output-topic", f"{service.output}-other")
    accrete("replay", "-", "--store", tmp_path / "file", stdin="x y\n")
    for name, cause in {"parted": "its own way", "other": "another store", "file": "from a file"}.items():
        before = stored_changes(accrete, tmp_path / name)
        assert cause in accrete(*restoring(service, tmp_path / name), status=1).stderr
        assert stored_changes(accrete, tmp_path / name) == before


def test_a_run_does_not_go_on_past_a_commit_that_the_brokers_lost(service):
    stream = begun(service, 1)
    stream.produce_bad(0, "{")
    stream.flush()
    # The first transaction publishes the term.
    Instance(service, "--exit-at-end", plan=(COMMIT, 2, "undo")).ends_with(0)
    stream.load(500)
    assert "they have lost a transaction" in service.run(*OPTIONS, status=1).stderr
    shutil.rmtree(service.store)
    service.run(*OPTIONS)
    check_against_undisturbed(service, stream)


def test_a_return_to_an_earlier_output_topic_is_no_lost_commit(service):
    stream = begun(service, 1)
    stream.load(300)
    service.run(*OPTIONS, "--output-topic", f"{service.output}-b")
    assert SNAPSHOT in service.run(*OPTIONS).stderr
    check_output(service)


def test_commits_that_only_the_lost_offsets_showed_are_no_lost_commits(broker, service):
    service.send(['{"src":"a","dst":"b"}'])
    service.run()
    service.send(['{"src":"a","dst":"b"}'])
    assert " 0 changes" in service.run("--no-changelog").stderr
    broker.forget(service.group, service.input)
    assert SNAPSHOT in service.run().stderr
