"""Exactly once on a real broker, through kills, takeovers from a frozen instance, and broker restarts.

CHAOS_KILLS sets the number of kills, and CHAOS_SEED the input and the moments. `pytest -s` shows the counts.
"""

import contextlib
import itertools
import os
import random
import shutil
import signal
import time

import pytest

from chaos import OPTIONS, check, check_against_undisturbed, count_written
from kafka_instances import COMMIT, LASTING, OFFSETS, SEED, SLOWLY, STEPS, Instance, begun, stored_events
from replaying import WAIT_S

pytest_plugins = ["kafka_fixtures"]
pytestmark = pytest.mark.usefixtures("_show_logs")

KILLS = int(os.environ.get("CHAOS_KILLS", "18"))

AT_RANDOM = ("store_commit", "stop-after")

BACKLOG = 6000
TIMEOUT_S = 3
SHORT_TRANSACTIONS = ("-X", f"transaction.timeout.ms={TIMEOUT_S * 1000}")


def kill_once(service, rng, step, *options):
    """False if the run came to the end of its input first."""
    call, action = step
    # The first transaction of a run is the one that recovers from the kill before.
    running = Instance(service, *SLOWLY, *options, plan=(call, rng.randint(1, 3), action))
    if step == AT_RANDOM and running.freezes():
        running.thaw()
        time.sleep(rng.random() * 0.1)
        running.process.kill()
    return running.ends_with(0, -signal.SIGKILL) != 0


def kill_while_starting(service, rng):
    running = Instance(service, *SLOWLY)
    time.sleep(rng.random() * 0.2)
    running.process.kill()
    running.ends_with(-signal.SIGKILL)


@pytest.mark.parametrize(
    ("share", "partitions", "live"),
    [(0, 1, False), (1, 3, False), (2, 3, True)],
    ids=["one partition", "loaded partitions", "live partitions"],
)
def test_kills(service, share, partitions, live):
    """A kill counts only if it leaves input that the store has not applied."""
    rng = random.Random(f"{SEED} {share}")
    stream = begun(service, partitions)
    everything = list(itertools.islice(itertools.cycle(STEPS + [AT_RANDOM] * 5), KILLS))
    plan = everything[share::3]
    rng.shuffle(plan)
    stored, uncounted = stored_events(service), 0
    with stream.live() if live else contextlib.nullcontext():
        for step in plan:
            for backlog in range(BACKLOG, 10 * BACKLOG, BACKLOG):
                if not live and stream.events - stored < backlog:
                    stream.load(backlog)
                killed = kill_once(service, rng, step, *(() if live else ("--exit-at-end",)))
                sent = stream.events
                stored = stored_events(service)
                if killed and stored < sent:
                    break
                uncounted += killed
            else:
                pytest.fail(f"{step} never came while there was work to do")
            if rng.random() < 0.15:
                kill_while_starting(service, rng)
                uncounted += 1
    service.run(*OPTIONS)

    values = check(service, stream) if live else check_against_undisturbed(service, stream)
    aborted = count_written(service.broker, service.output) - len(values)
    print(
        f"\n{len(plan)} kills ({plan.count(AT_RANDOM)} at random) and {uncounted} uncounted: {stream.events} "
        f"events, {len(values)} changes, {len(stream.bad)} dead letters, {aborted} aborted records"
    )


@pytest.mark.parametrize(
    ("call", "at", "action", "overdue"),
    [
        ("store_commit", 1, "stop-after", False),
        (OFFSETS, 2, "stop-before", True),
        (COMMIT, 2, "stop-before", False),
        (COMMIT, 2, "stop-before", True),
        (COMMIT, 2, "stop-after", False),
    ],
)
def test_without_a_changelog_a_frozen_instance_gives_way(service, tmp_path, call, at, action, overdue):
    """The successor is idle when the zombie wakes, so the zombie's store need not be behind the topic.

    The topic has one writer, so if the successor can go on afterwards, the zombie has published nothing.
    """
    stream = begun(service, 1)
    stream.load(10)
    zombie = Instance(
        service, "--no-changelog", *(SHORT_TRANSACTIONS if overdue else ()), plan=(call, at, action)
    )
    assert zombie.freezes(), zombie.log.read_text()
    wakes_at = time.monotonic() + (TIMEOUT_S if overdue else 0)
    service.store = shutil.copytree(service.store, tmp_path / "copy")
    successor = Instance(service, "--no-changelog", plan=(COMMIT, 1, "stop-after"))
    assert successor.freezes(), successor.log.read_text()
    successor.thaw()
    successor.reaches_end(service, stream)

    time.sleep(max(0, wakes_at - time.monotonic()))
    zombie.thaw()
    if (call, action) == (COMMIT, "stop-after"):
        stream.load(500)  # It has nothing left to publish until then.
    zombie.ends_with(1)
    assert "another `accrete run` has taken the topic over" in zombie.log.read_text()

    stream.load(500)
    successor.reaches_end(service, stream)
    successor.stop()
    check_against_undisturbed(service, stream)


def test_a_blocked_output_holds_the_input_back(broker, service):
    """The input can be read all the while. A stranger's open transaction keeps the run from healing."""
    stream = begun(service, 1)
    stream.load(10)
    running = Instance(
        service, *SHORT_TRANSACTIONS, "--connect-timeout", "2s", plan=(OFFSETS, 2, "stop-before")
    )
    assert running.freezes(), running.log.read_text()
    wakes_at = time.monotonic() + TIMEOUT_S
    stranger = broker.producer(transactional_id=f"stranger.{service.output}")
    stranger.init_transactions(WAIT_S)
    stranger.begin_transaction()
    stranger.produce(service.output, "never committed")
    assert stranger.flush(WAIT_S) == 0
    for _ in range(1600):
        stream.produce_bad(0, b"{" * 65536)  # 100 MiB in all.
    stream.load(500)
    time.sleep(max(0, wakes_at - time.monotonic()))
    running.thaw()
    service.wait_for(lambda: "has a transaction open" in running.log.read_text())
    print(f"\npeak memory with the output blocked: {running.peak_mebibytes()} MiB")
    assert running.peak_mebibytes() < 64

    stranger.abort_transaction(WAIT_S)
    running.reaches_end(service, stream)
    running.stop()
    check(service, stream)


@pytest.mark.parametrize("overdue", [False, True], ids=["within a transaction", "past its timeout"])
def test_broker_restarts_under_load(broker, service, overdue):
    """The broker is stopped in good order, and every other time killed first. One case has a standby."""
    stream = begun(service, 3)
    running = Instance(service, *(SHORT_TRANSACTIONS if overdue else LASTING), "--connect-timeout", "2s")
    standbys = []

    def await_progress():
        before = stored_events(service)
        service.wait_for(lambda: stored_events(service) > before + 1000)
        return running.peak_mebibytes()

    with stream.live():
        if not overdue:
            await_progress()
            standbys.append(Instance(service, *LASTING, "--connect-timeout", "2s", store="standby"))
            standbys[0].says("standing by")
        for restart in range(max(1, KILLS // 50)):
            peak = await_progress()
            try:
                if restart % 2 == overdue:
                    broker.kill()
                    broker.recover()
                    await_progress()
                broker.stop()
                time.sleep(TIMEOUT_S if overdue else 0)
            finally:
                broker.start()
            print(f"\npeak memory: {peak} MiB before the outage, {running.peak_mebibytes()} MiB after")
            assert running.peak_mebibytes() < peak + 16
        await_progress()
    running.reaches_end(service, stream)
    running.stop()
    for standby in standbys:
        stream.load(500)
        standby.reaches_end(service, stream)
        standby.stop()
        service.store = standby.store
    check(service, stream)
