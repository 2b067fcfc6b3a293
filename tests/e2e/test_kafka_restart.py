"""Through stops, kills, expiry and outages, a subscriber sees each change and dead letter once."""

import gzip
import os
import random
import signal
import time

import pytest

from faulting import fault
from replaying import WAIT_S, finish, random_lines, read_until, stats_of, stored_changes

pytest_plugins = ["kafka_fixtures"]

FIRST, SECOND = random_lines(600)[:300], random_lines(600)[300:]


@pytest.fixture(scope="module")
def as_733(accrete, data):
    trace = data / "as-733.csv.gz"
    return trace, accrete("replay", trace).stdout


@pytest.fixture(scope="module")
def both_halves(accrete):
    return accrete("replay", "-", stdin="".join(FIRST + SECOND)).stdout


def stored_events(accrete, service):
    answer = accrete("query", "--store", service.store, "stats", status=None)
    return stats_of(accrete, service.store)["events"] if answer.returncode == 0 else 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name)
def test_as_733_stopped_half_way_and_restarted(accrete, broker, service, as_733, ending, tmp_path):
    """The signal comes while a paced feed sends the first half. The rest is sent only afterwards."""
    trace, expected = as_733
    header, *rows = gzip.decompress(trace.read_bytes()).decode().splitlines(keepends=True)
    first_half = tmp_path / "first-half.csv"
    first_half.write_text("".join([header, *rows[: len(rows) // 2]]))
    broker.create(service.input)
    running = service.start()
    target = ("--brokers", broker.address, "--input-topic", service.input)
    feed = accrete.start("replay", first_half, *target, "--speed", 15_000_000, "--batch", 7)
    service.wait_for(lambda: sum(service.offsets()) > 10_000)
    feed.send_signal(signal.SIGSTOP)
    running.send_signal(ending)
    errors = finish(running)[1]
    assert running.returncode == (-ending if ending == signal.SIGKILL else 0), errors
    half_way = stats_of(accrete, service.store)["events"]
    if ending != signal.SIGKILL:
        same = service.watch() == stored_changes(accrete, service.store)
        assert same, "a clean stop publishes all that it stored"
    feed.send_signal(signal.SIGCONT)
    finish(feed)
    service.feed([header, *rows[len(rows) // 2 :]], "--batch", 7)
    service.run()
    assert 0 < half_way < stats_of(accrete, service.store)["events"]
    same = service.watch() == expected
    assert same
    accrete("verify", "--store", service.store)


def test_kills_at_random_moments_with_partitions_batches_and_dead_letters(accrete, broker, service):
    lines = random_lines(300_000)
    for start in range(0, len(lines), 100_000):
        service.feed(lines[start : start + 100_000], "--partitions", 3, "--batch", 1000)
        service.send([b"{"], partition=start // 100_000)
    rng = random.Random(1)
    for _ in range(6):
        before = stored_events(accrete, service)
        if before == len(lines):
            break
        running = service.start()
        service.wait_for(lambda before=before: stored_events(accrete, service) > before)
        time.sleep(rng.random() * 0.03)
        running.kill()
        running.wait()
    service.run()
    same = service.watch() == accrete("replay", "-", stdin="".join(lines)).stdout
    assert same
    assert sorted(letter["partition"] for letter in service.dead_letters()) == ["0", "1", "2"]


def test_a_commit_that_could_not_be_published_is_published_by_the_next_start(accrete, broker, service):
    broker.create(service.output, config={"max.message.bytes": "2000"})
    service.feed(FIRST)
    service.send([b"{"])
    assert "too large" in service.run(status=1).stderr
    assert stored_changes(accrete, service.store) != service.watch()
    service.run("-X", "batch.size=1000")
    assert service.watch() == accrete("replay", "-", stdin="".join(FIRST)).stdout
    assert len(service.dead_letters()) == 1


def test_expired_group_offsets_repeat_nothing(broker, service, both_halves):
    service.feed(FIRST)
    service.run()
    service.send([b"{"])
    service.run()
    broker.forget(service.group, service.input)
    service.feed(SECOND)
    service.run()
    assert service.watch() == both_halves
    assert len(service.dead_letters()) == 1


def test_expired_output_repeats_nothing(broker, service, both_halves):
    service.feed(FIRST)
    service.run()
    earlier = service.watch()
    broker.expire(service.output)
    service.feed(SECOND)
    service.run()
    assert earlier + service.watch() == both_halves


@pytest.mark.parametrize("recreated", [False, True])
def test_a_fresh_output_topic_gets_the_whole_history(broker, service, both_halves, recreated):
    service.feed(FIRST)
    service.run()
    if recreated:
        broker.delete(service.output)
    else:
        service.output += "-new"
    service.feed(SECOND)
    service.run()
    assert service.watch() == both_halves


def test_an_output_topic_recreated_under_a_running_instance_gets_it_too(broker, service, both_halves):
    service.feed(FIRST)
    running = service.start()
    service.wait_for_offsets(len(FIRST))
    broker.delete(service.output)
    broker.create(service.output)
    time.sleep(0.5)  # The topic is looked at after a pause.
    service.feed(SECOND)
    service.wait_for_offsets(len(FIRST + SECOND))
    running.terminate()
    finish(running)
    assert service.watch() == both_halves


def test_a_long_history_is_republished_in_parts(accrete, broker, service):
    service.feed([f"a{number} b{number}\n" for number in range(110_000)], "--batch", 1000)
    service.run()
    service.output += "-new"
    service.run()
    same = service.watch() == stored_changes(accrete, service.store)
    assert same
    marks = [record.headers()[0][1].split() for record in broker.read(service.output) if record.headers()]
    assert [int(mark[3]) for mark in marks] == [200_000, 220_000]


def test_a_broker_outage_heals_by_itself(broker, service, both_halves):
    service.feed(FIRST)
    running = service.start()
    service.wait_for_offsets(300)
    broker.stop()
    try:
        read_until(running.stderr.fileno(), "kafka: ")
    finally:
        broker.start()
    service.feed(SECOND)
    service.wait_for_offsets(600)
    assert service.watch() == both_halves
    assert running.poll() is None


def paused_at(service, call):
    """In its second transaction, as the first only takes the topic over."""
    service.feed(FIRST)
    service.run()
    service.send([b"{"])
    service.feed(SECOND)
    plan = fault(service.accrete, call, 2, "stop-before", service.store.with_name("reached"))
    options = ("--exit-at-end", "-X", "transaction.timeout.ms=2000")
    env = plan | {"ASAN_OPTIONS": "verify_asan_link_order=0"}
    running = service.start(*options, env=env)
    assert os.WIFSTOPPED(os.waitpid(running.pid, os.WUNTRACED)[1])
    return running


@pytest.mark.parametrize("call", ["rd_kafka_send_offsets_to_transaction", "rd_kafka_commit_transaction"])
def test_a_transaction_that_times_out_heals_by_itself(broker, service, both_halves, call):
    running = paused_at(service, call)
    with broker.frozen():
        running.send_signal(signal.SIGCONT)
        time.sleep(4)  # Past the transaction's timeout.
    errors = finish(running)[1]
    assert running.returncode == 0, errors
    assert "Trying again" in errors
    assert service.watch() == both_halves
    assert len(service.dead_letters()) == 1


def test_a_stop_does_not_wait_for_ever_on_a_silent_broker(broker, service, both_halves):
    running = paused_at(service, "rd_kafka_send_offsets_to_transaction")
    with broker.frozen():
        running.send_signal(signal.SIGCONT)
        running.terminate()
        assert running.wait(WAIT_S) == 1
    assert "the next start publishes them" in finish(running)[1]
    service.run()
    assert service.watch() == both_halves
