"""Three instances, 12 partitions and 1,000 graphs, with instances coming, going and failing under load.

CHAOS_SECONDS goes on with faults in random order for so long, and CHAOS_SEED sets the input and the order.
`pytest -s` shows the counts.
"""

import collections
import itertools
import os
import random
import shutil
import signal
import time

import pytest

from kafka_instances import COMMIT, SEED, STEPS
from sharding import (
    DROP,
    Member,
    Traffic,
    await_members,
    await_published,
    await_sharing,
    await_trimming,
    check,
    stop_all,
)

pytest_plugins = ["kafka_fixtures"]
pytestmark = pytest.mark.usefixtures("_show_logs")

SECONDS = int(os.environ.get("CHAOS_SECONDS", "0"))
PARTITIONS, GRAPHS = 12, 1000
TRIES = 20


class Fleet:
    """Each fault leaves three instances, and returns whether input was outstanding when it struck."""

    def __init__(self, service, traffic):
        self.service, self.traffic = service, traffic
        self.rng = random.Random(SEED)
        self.members = []

    def start(self, **keywords):
        self.members.append(Member(self.service, "--changelog-slack", "16KiB", **keywords))
        return self.members[-1]

    def settle(self):
        await_sharing(self.members, PARTITIONS)
        await_published(self.traffic, self.members)

    def burst(self):
        self.traffic.stir(300)
        return self.traffic.flush()

    def strike(self, action):
        """Send a signal to an instance, which is then no longer one of the members."""
        victim = self.members.pop(self.rng.randrange(len(self.members)))
        shards, ends = victim.shards(), self.burst()
        victim.process.send_signal(action)
        return victim, bool(shards & self.traffic.behind(ends))

    def survive(self):
        """The others do all the work."""
        self.burst()
        await_published(self.traffic, self.members)

    def add_and_stop(self):
        ends = self.burst()
        self.start()
        outstanding = bool(self.traffic.behind(ends))
        await_sharing(self.members, PARTITIONS)
        victim, struck = self.strike(signal.SIGTERM)
        victim.ends_with(0)
        return outstanding and struck

    def kill(self):
        """It is back at once, most likely within its session."""
        victim, struck = self.strike(signal.SIGKILL)
        victim.ends_with(-signal.SIGKILL)
        self.start(store=victim.store)
        return struck

    def strip(self):
        """Its successors find that the changelog no longer goes back to the beginning."""
        await_trimming(self.traffic, self.members)
        victim, struck = self.strike(signal.SIGKILL)
        victim.ends_with(-signal.SIGKILL)
        shutil.rmtree(victim.store)
        fresh = self.start(store=victim.store)
        await_members(self.members, lambda: fresh.has_said("restored commits 1 to"))
        return struck

    def wake(self, victim):
        """Once its session has run out, and the others have published for its shards."""
        await_sharing(self.members, PARTITIONS)
        self.survive()
        victim.thaw()
        self.members.append(victim)

    def freeze(self):
        victim, struck = self.strike(signal.SIGSTOP)
        self.wake(victim)
        return struck

    def restart_to_fail(self, call, action):
        """The count of calls is past those with which it restores its shards, or among them."""
        old, _ = self.strike(signal.SIGTERM)
        old.ends_with(0)
        self.start(store=old.store, plan=(call, self.rng.randint(2, 16), action))
        victim = self.members.pop()
        assert victim.freezes() == action.startswith("stop"), victim.log.read_text()
        assert victim.log.with_suffix(".reached").exists(), victim.log.read_text()
        return victim, bool(victim.shards() & self.traffic.behind(self.traffic.flush()))

    def kill_at(self, call, when):
        """The others take its shards over before it is back, so they overtake what it had not published."""
        victim, struck = self.restart_to_fail(call, f"kill-{when}")
        victim.ends_with(-signal.SIGKILL)
        self.survive()
        self.start(store=victim.store)
        return struck

    def freeze_at(self, call, when):
        victim, struck = self.restart_to_fail(call, f"stop-{when}")
        self.wake(victim)
        return struck


ALWAYS = [
    ("add_and_stop",),
    ("kill",),
    ("kill_at", "store_commit", "after"),
    ("freeze_at", COMMIT, "before"),
    ("strip",),
]
SOMETIMES = [
    (kind, call, action.removeprefix("kill-")) for kind in ("kill_at", "freeze_at") for call, action in STEPS
]
SOMETIMES += [("add_and_stop",), ("kill",), ("freeze",), ("strip",)] * 4


def faults(rng):
    deadline = time.monotonic() + SECONDS
    yield from ALWAYS
    later = itertools.cycle(rng.sample(SOMETIMES, len(SOMETIMES)))
    yield from itertools.takewhile(lambda _: time.monotonic() < deadline, later)


def test_each_graph_is_published_once_whatever_befalls_the_instances(accrete, service):
    traffic = Traffic(service, PARTITIONS, GRAPHS, SEED)
    fleet = Fleet(service, traffic)
    counts = collections.Counter()
    traffic.load(8)
    for _ in range(3):
        fleet.start()
    fleet.settle()
    with traffic.live(records=400):
        for kind, *step in faults(fleet.rng):
            for _ in range(TRIES):
                struck = getattr(fleet, kind)(*step)
                counts[kind if struck else "uncounted"] += 1
                fleet.settle()
                if struck:
                    break
            else:
                pytest.fail(f"{kind} {step} never came while there was work to do")
    fleet.settle()
    stop_all(fleet.members)
    for member in fleet.members:
        accrete("verify", "--store", member.store)

    graphs = check(traffic)
    events = list(itertools.chain(*traffic.events.values()))
    assert len(graphs) == GRAPHS and traffic.bad and DROP in events
    print(
        f"\n{dict(counts)}: {len(events)} events, {events.count(DROP)} drops, "
        f"{sum(map(len, graphs.values()))} changes, {len(traffic.bad)} dead letters"
    )
