"""`record` saves a topic as a trace that replays to the changes of a run, or else saves nothing."""

import json
import random
import resource
import signal
import stat

import pytest

from replaying import changes_in, finish, random_lines, read_until

pytest_plugins = ["kafka_fixtures"]

START = 1_700_000_000
EDGE = b'{"op":"add_edge","src":"a","dst":"b"}'


def arguments(service, trace):
    return ("record", trace, "--brokers", service.broker.address, "--input-topic", service.input)


def record(service, trace, *options, **keywords):
    return service.accrete(*arguments(service, trace), *options, **keywords)


def untidy_event(rng, time):
    src, dst = rng.choices(["007", "7", 'q"\\', "é 雪", "#", *map(str, range(30))], k=2)
    kinds = [
        {
            "src": src,
            "dst": dst,
            "time": time + rng.choice([0, 0.000001, 0.5]),
            "weight": rng.choice([1, 2.25]),
        },
        {"src": src, "dst": dst, "time": time - 500},
        {"src": src, "dst": dst, "time": time + 10**9},
        {"src": src, "dst": dst},
        {"src": src, "time": time},
        {"op": "remove_edge", "src": src, "dst": dst, "time": time},
        {"op": rng.choice(["add_node", "remove_node"]), "node": src, "time": time},
        {"op": "tick", "time": time},
    ]
    return rng.choices(kinds, [30, 2, 1, 2, 1, 3, 1, 1])[0]


@pytest.mark.parametrize("options", [(), ("--time-from", "record")])
def test_the_trace_replays_to_the_changes_of_a_run(accrete, broker, service, tmp_path, options):
    rng = random.Random(5)
    broker.create(service.input, partitions=4)
    producer = broker.producer()
    for partition, records in enumerate((400, 40, 250)):
        first = {"src": "a", "dst": "b", "time": START}
        producer.produce(service.input, json.dumps(first), partition=partition, timestamp=START * 1000)
        for time in sorted(rng.choices(range(START, START + 1000), k=records)):
            batch = json.dumps([untidy_event(rng, time) for _ in range(rng.randint(1, 6))])
            value = rng.choices([batch, batch[:-3], "", None], [30, 1, 1, 1])[0]
            stamp = time - rng.choices([0, 500], [20, 1])[0]
            producer.produce(service.input, value, partition=partition, timestamp=stamp * 1000)
    producer.flush()
    service.run("--window", "100s", *options)
    trace = tmp_path / "trace.jsonl"
    summary = record(service, trace, *options).stderr
    replayed = accrete("replay", trace, "--window", "100s", "--skip-bad")
    assert replayed.stdout == service.watch()
    assert len(changes_in(replayed.stdout)) > 500
    late = int(replayed.stderr.split(" skipped")[-2].split()[-1])
    assert late > 0
    assert f", {len(service.dead_letters()) - late} left out" in summary
    assert record(service, "-", *options).stdout == trace.read_text(encoding="utf-8")


def test_protobuf_batches_from_the_oldest_record_that_is_left(accrete, broker, service):
    lines = random_lines(5000)
    service.feed(lines, "--batch", 1000)
    broker.expire(service.input, before=2)
    trace = record(service, "-").stdout
    assert (
        accrete("replay", "-", stdin=trace).stdout
        == accrete("replay", "-", stdin="".join(lines[2000:])).stdout
    )


def test_it_ends_where_the_topic_ended_at_its_start(accrete, service):
    service.feed(random_lines(20_000), "--batch", 1000)
    recording = accrete.start(*arguments(service, "-"))
    first = read_until(recording.stdout.fileno(), "\n")
    service.send([EDGE])
    assert (first + finish(recording)[0]).count("\n") == 20_000
    assert recording.returncode == 0


def test_aborted_records_are_left_out_and_an_empty_topic_is_an_empty_trace(broker, service, tmp_path):
    broker.create(service.input)
    trace = tmp_path / "trace.jsonl"
    record(service, trace)
    assert trace.read_bytes() == b""
    producer = broker.producer(transactional_id=service.input)
    producer.init_transactions()
    for end in (producer.commit_transaction, producer.abort_transaction):
        producer.begin_transaction()
        producer.produce(service.input, EDGE)
        producer.flush()
        end()
    link = tmp_path / "link"
    link.symlink_to(trace)
    trace.chmod(0o640)
    record(service, link)
    assert trace.read_bytes() == EDGE + b"\n"
    assert stat.S_IMODE(trace.stat().st_mode) == 0o640


def test_wrong_options_leave_an_older_file_alone(service, tmp_path):
    trace = tmp_path / "trace.jsonl"
    trace.write_text("older\n")
    assert "does not exist" in record(service, trace, status=1).stderr
    service.send([b'{"payer":"a","payee":"b"}'])
    assert "--columns" in record(service, trace, status=1).stderr
    assert "cannot write to" in record(service, tmp_path / "missing" / "trace", status=1).stderr
    assert list(tmp_path.iterdir()) == [trace]
    assert trace.read_text() == "older\n"
    record(service, trace, "--columns", "src=payer,dst=payee")
    assert trace.read_bytes() == EDGE + b"\n"


def test_a_failed_write_leaves_no_file(accrete, service, tmp_path):
    service.feed(random_lines(20_000), "--batch", 1000)
    recording = accrete.start(
        *arguments(service, tmp_path / "trace.jsonl"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
    )
    assert "File too large" in finish(recording)[1]
    assert recording.returncode == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_under_the_name(accrete, broker, service, tmp_path, ending):
    service.send([EDGE])
    trace = tmp_path / "trace.jsonl"
    with broker.frozen():
        recording = accrete.start(*arguments(service, trace), "-X", "debug=broker")
        read_until(recording.stderr.fileno(), "Connecting")
        recording.send_signal(ending)
        finish(recording)
    assert recording.returncode != 0
    assert not trace.exists()
    assert ending == signal.SIGKILL or list(tmp_path.iterdir()) == []


def test_an_untimed_edge_waits_for_the_first_time_and_only_for_that(accrete, broker, service):
    def send(partition, src, dst, **fields):
        service.send([json.dumps({"src": src, "dst": dst} | fields)], partition=partition)

    broker.create(service.input, partitions=2)
    send(0, "c", "d")
    send(1, "a", "b", time=1000)
    send(0, "e", "f")
    send(1, "g", "h", time=1001)
    service.run("--window", "1h")
    # The store's clock is set, so a restart lets no timed event pass.
    send(0, "k", "l", time=1002)
    send(1, "i", "j")
    service.run()
    moved = changes_in(service.watch("--type", "moved"))
    assert ["".join(change["nodes"]) for change in moved] == ["ab", "cd", "ef", "gh", "ij", "kl"]
    assert (
        accrete("replay", "-", "--window", "1h", stdin=record(service, "-").stdout).stdout == service.watch()
    )
