"""Further instances of a single graph follow its changelog, and take over without a gap or a repeat.

Each member has a session of its own length. Only one that is to vanish gets a brief session, and the tests
hold even if that runs out early.
"""

import copy
import shutil
import signal
import time

import pytest

from chaos import OPTIONS, Stream, check, check_against_undisturbed
from kafka_broker import wait_for
from kafka_instances import BEGIN, COMMIT, LASTING, SEED, Instance, begun, stored_events
from replaying import members_of, stored_changes
from serving import Server

pytest_plugins = ["kafka_fixtures"]
pytestmark = pytest.mark.usefixtures("_show_logs")

BRIEF = ("-X", "session.timeout.ms=1000")
STANDING_BY, TAKING_OVER = "standing by", "taking the graph over"


def advance(service, stream, *instances, count=200):
    stream.load(count)
    for instance in instances:
        instance.reaches_end(service, stream)


def pair(service, *options):
    """A stream, its owner and a standby, both at its end."""
    stream = Stream(service, 1, SEED)
    owner = Instance(service, *LASTING, *options)
    advance(service, stream, owner)
    standby = Instance(service, *LASTING, *options, store="standby")
    standby.says(STANDING_BY)
    return stream, owner, standby


def thaw_as_a_stranger(instance, frozen_at):
    """Once its own clock shows that its brief session is over."""
    time.sleep(max(0, frozen_at + 1.1 - time.monotonic()))
    instance.thaw()


def check_all(service, stream, *instances, checker=check_against_undisturbed):
    """Stops them, in the order given. The first must have the whole history."""
    for instance in instances:
        instance.stop()
    service.store = instances[0].store
    checker(service, stream)
    for instance in instances[1:]:
        service.accrete("verify", "--store", instance.store)
        assert members_of(service.accrete, instance.store) == members_of(service.accrete, service.store)
        whole, kept = (stored_changes(service.accrete, store) for store in (service.store, instance.store))
        assert whole.endswith(kept)


def test_a_standby_answers_and_nobody_displaces_the_owner(service, tmp_path):
    stream = Stream(service, 3, SEED)
    first = Instance(service, *LASTING)
    advance(service, stream, first)
    second = Server(service.start(*OPTIONS, *LASTING, "--store", tmp_path / "second", "--http", 0))
    second.wait_for(state="standby")
    advance(service, stream, first)
    second.wait_for("stats", events=stream.events)
    second.wait_for(state="standby", lag=0)
    assert second.metrics()["standby"] == 1
    node, community = next(iter(members_of(service.accrete, first.store).items()))
    assert second.ask("node", id=node)["community"] == community
    assert not first.has_said(STANDING_BY)

    first.stop()
    second.wait_for(state="running")
    back = Instance(service, *LASTING)
    back.says(STANDING_BY)
    advance(service, stream, back)
    assert second.ask("status")["state"] == "running"
    assert not back.has_said(TAKING_OVER)

    assert second.stop().count(TAKING_OVER) == 1
    back.says(TAKING_OVER)
    advance(service, stream, back)
    check_all(service, stream, back, checker=check)


def test_an_owner_that_is_restarted_keeps_its_place(service):
    stream, owner, standby = pair(service)
    owner.process.kill()
    owner.ends_with(-signal.SIGKILL)
    again = Instance(service, *LASTING)
    advance(service, stream, again, standby)
    assert not again.has_said(STANDING_BY)
    assert not standby.has_said(TAKING_OVER)
    check_all(service, stream, standby, again)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGSTOP], ids=lambda s: s.name)
def test_a_standby_takes_over_under_load(broker, service, ending):
    stream = Stream(service, 3, SEED)
    owner = Instance(service, *(LASTING if ending == signal.SIGTERM else BRIEF))
    advance(service, stream, owner)
    standby = Instance(service, *LASTING, store="standby")
    standby.reaches_end(service, stream)
    with stream.live():
        service.wait_for(lambda: stored_events(service) > 1000)
        owner.process.send_signal(ending)
        if ending == signal.SIGSTOP:
            assert owner.freezes()
        ended_at, end = time.monotonic(), broker.end(service.changelog)
        service.wait_for(lambda: broker.end(service.changelog) > end + 20)  # More than the owner had in hand.
        if ending == signal.SIGSTOP:
            thaw_as_a_stranger(owner, ended_at)
        else:
            owner.ends_with(0 if ending == signal.SIGTERM else -ending)
            owner = Instance(service, *LASTING)
        owner.says(STANDING_BY)
    advance(service, stream, standby, owner)
    check_all(service, stream, owner, standby, checker=check)


@pytest.mark.parametrize("action", ["kill-before", "kill-after"])
def test_an_old_owner_takes_back_a_commit_that_its_successor_made_otherwise(service, action):
    """It dies in its second transaction, and the successor's next commit has more events."""
    stream = begun(service, 1)
    stream.load(10)
    Instance(service, *BRIEF, plan=(COMMIT, 2, action)).ends_with(-signal.SIGKILL)
    assert stored_events(service) > 100
    stream.load(200)
    successor = Instance(service, *LASTING, store="successor")
    successor.reaches_end(service, stream)
    back = Instance(service, *LASTING)
    back.says(STANDING_BY)
    advance(service, stream, successor, back)
    check_all(service, stream, back, successor)


def test_a_commit_is_taken_back_even_if_the_successor_read_just_as_far(broker, service):
    """It takes the times from the records, so it merges the partitions in another order."""
    broker.create(service.input, 2)
    service.send([b'{"src":"a","dst":"b","time":1}'], timestamp=1000)
    service.run(*OPTIONS)
    service.send([b'{"src":"c","dst":"d","time":5}'], partition=1, timestamp=8000)
    service.send([b'{"src":"e","dst":"f","time":6}'], partition=0, timestamp=7000)
    service.send([b"{"], partition=1, timestamp=9000)
    Instance(service, *BRIEF, "--exit-at-end", plan=(BEGIN, 2, "kill-before")).ends_with(-signal.SIGKILL)
    unpublished = stored_changes(service.accrete, service.store)
    Instance(service, "--exit-at-end", "--time-from", "record", store="successor").ends_with(0)
    service.run(*OPTIONS)
    assert service.watch() == stored_changes(service.accrete, service.store) != unpublished
    assert len(service.dead_letters()) == 1


def test_an_owner_that_froze_in_a_transaction_becomes_a_standby(service):
    stream = begun(service, 1)
    stream.load(10)
    zombie = Instance(service, *BRIEF, plan=(COMMIT, 2, "stop-before"))
    assert zombie.freezes()
    frozen_at = time.monotonic()
    stream.load(200)
    successor = Instance(service, *LASTING, store="successor")
    successor.reaches_end(service, stream)
    thaw_as_a_stranger(zombie, frozen_at)
    zombie.says(STANDING_BY)
    advance(service, stream, successor, zombie)
    assert TAKING_OVER not in successor.log.read_text().partition(" events in ")[2], "it was displaced"
    successor.stop()
    advance(service, stream, zombie)
    check_all(service, stream, zombie)


def test_instances_that_start_at_the_same_moment(service):
    stream = Stream(service, 1, SEED)
    stream.load(2000)
    instances = [Instance(service, *LASTING, store=name) for name in ("a", "b", "c")]
    wait_for(lambda: sum(each.has_said(STANDING_BY) for each in instances) >= 2)
    advance(service, stream, *instances)
    check_all(service, stream, *instances)


def test_a_standby_that_was_away_past_trimming(broker, service):
    stream, owner, standby = pair(service, "--changelog-slack", "1K")
    standby.process.send_signal(signal.SIGSTOP)
    assert standby.freezes()
    advance(service, stream, owner)
    missed = broker.end(service.changelog)
    while broker.first(service.changelog) < missed:
        advance(service, stream, owner, count=1000)
    standby.thaw()
    advance(service, stream, standby)
    standby.stop()
    owner.stop()
    standby = Instance(service, store="standby")
    advance(service, stream, standby)
    owner = Instance(service)
    owner.reaches_end(service, stream)
    check_all(service, stream, owner, standby)


def test_a_standby_with_exit_at_end_ends_once_all_is_published(service, tmp_path):
    stream = Stream(service, 3, SEED)
    owner = Instance(service, *LASTING)
    advance(service, stream, owner)
    stream.load(2000)
    service.store = tmp_path / "standby"
    assert TAKING_OVER not in service.run(*OPTIONS).stderr
    assert stored_events(service) == stream.events
    assert not owner.has_said(STANDING_BY)
    owner.stop()
    check(service, stream)


def test_exit_at_end_waits_for_its_turn_to_publish_what_it_has_stored(service, tmp_path):
    """A copy of the store has a place of its own in the group, behind that of the dead owner."""
    stream = begun(service, 1)
    stream.load(5)
    dying = Instance(service, "-X", "session.timeout.ms=2000", plan=(BEGIN, 2, "kill-before"))
    dying.ends_with(-signal.SIGKILL)
    service.store = shutil.copytree(service.store, tmp_path / "copy")
    service.run(*OPTIONS)
    check(service, stream)


def test_a_standby_outlives_the_loss_of_the_changelog(broker, service):
    stream, owner, standby = pair(service)
    broker.admin.delete_topics([service.changelog])[service.changelog].result()
    owner.says("gets a snapshot")
    advance(service, stream, owner, standby)

    # The owner is frozen so that the newcomer finds the changelog broken.
    advance(service, stream, owner)
    owner.process.send_signal(signal.SIGSTOP)
    assert owner.freezes()
    broker.expire(service.changelog, before=broker.read(service.changelog)[1].offset())
    late = Instance(service, *LASTING, store="late")
    late.says("has lost records")
    owner.thaw()
    advance(service, stream, owner, standby, late)
    owner.stop()
    advance(service, stream, standby, late)
    owner = Instance(service, *LASTING)
    owner.reaches_end(service, stream)
    check_all(service, stream, owner, late, standby)


def test_two_services_can_share_a_group(service):
    stream = Stream(service, 1, SEED)
    shared = (*LASTING, "--group", service.group + "-shared")
    twin = copy.copy(service)
    twin.output += "-b"
    instances = []
    for each, store in ((service, None), (twin, "twin"), (twin, "standby")):
        stream.load(100)
        instances.append(Instance(each, *shared, store=store))
        instances[-1].has_events(stream.events)
    first, second, standby = instances
    standby.says(STANDING_BY)
    many = ("--graph-per-key", "--output-topic", f"{service.output}-c", "--store", f"{service.store}-c")
    assert "cannot share it" in service.run(*shared, *many, status=1).stderr
    second.stop()
    stream.load(100)
    for each in (first, standby):
        each.has_events(stream.events)
        each.stop()
    assert twin.watch() == service.watch() == stored_changes(service.accrete, first.store)


def test_instances_of_different_groups_harm_nothing_and_one_says_why_it_ends(service):
    stream = begun(service, 1)
    rivals = [Instance(service, *LASTING, "--group", f"{service.group}-{name}", store=name) for name in "ab"]
    with stream.live():
        (ended, *_) = wait_for(lambda: [each for each in rivals if each.process.poll() is not None])
    ended.ends_with(1)
    assert ended.has_said("must have one --group")
    for each in rivals:
        each.process.terminate()
        each.ends_with(0, 1)
    service.run(*OPTIONS)
    check_against_undisturbed(service, stream)
