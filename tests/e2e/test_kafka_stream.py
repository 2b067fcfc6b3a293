"""Events through a real broker give the changes that a file gives, whatever the format or the client."""

import csv
import json
import signal
import subprocess
import sys
import time

import pytest
from confluent_kafka.admin import ConfigResource

from kafka_broker import ROOT, wait_for
from replaying import changes_in, edges_of, finish, fold, members_of, random_lines, read_until, stats_of

pytest_plugins = ["kafka_fixtures"]

EXAMPLES = ROOT / "tools" / "examples"


def example(name, *arguments, stdin=""):
    command = [sys.executable, "-B", EXAMPLES / name, *arguments]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def from_file(accrete, lines, *options):
    changes = accrete("replay", "-", *options, stdin="".join(lines)).stdout
    assert changes
    return changes


def edge(src, dst, **fields):
    return json.dumps({"src": src, "dst": dst, **fields})


def test_as_733_through_the_broker_equals_the_file_replay(accrete, service, data):
    trace = data / "as-733.csv.gz"
    service.replay(trace)
    service.run()
    same = service.watch() == accrete("replay", trace).stdout
    assert same
    assert stats_of(accrete, service.store)["edges"] == 12572
    assert service.dead_letters() == []
    accrete("verify", "--store", service.store)


@pytest.mark.parametrize(
    ("sent_as", "batch", "published_as"),
    [("json", 1, "json"), ("json", 64, "protobuf"), ("protobuf", 64, "json")],
)
def test_every_format_gives_the_same_changes(accrete, broker, service, sent_as, batch, published_as):
    lines = random_lines(1000)
    service.feed(lines, "--input-format", sent_as, "--batch", batch)
    service.run("--output-format", published_as)
    expected = from_file(accrete, lines)
    assert service.watch() == expected
    sent = broker.read(service.input)
    assert 1000 / batch <= len(sent) <= 1000 / batch + 5
    assert (sent[0].value()[:1] in b"{[") == (sent_as == "json")
    published = [record.value() for record in broker.read(service.output)]
    assert (published == expected.encode().splitlines()) == (published_as == "json")


def test_bare_framed_and_json_records_mix_in_one_topic(accrete, service):
    def bare(src, dst):
        return b"\x12\x01" + src + b"\x1a\x01" + dst

    def batch(*events):
        return b"".join(b"\x7a" + bytes([len(event)]) + event for event in events)

    schema_id = b"\x00\x00\x00\x00\x2a"
    service.send(
        [
            bare(b"a", b"b"),
            schema_id + b"\x00" + bare(b"b", b"c"),
            schema_id + b"\x02\x02" + batch(bare(b"c", b"a"), bare(b"x", b"y")),
            edge("y", "z"),
        ]
    )
    service.run()
    assert service.watch() == from_file(accrete, ["a b\n", "b c\n", "c a\n", "x y\n", "y z\n"])


def test_columns_map_the_json_of_a_topic(accrete, service):
    service.send([json.dumps({"payer": {"id": 7}, "payee": {"id": "x"}, "ts": 1_700_000_000_500})])
    service.run("--columns", "src=payer.id,dst=payee.id,time=ts", "--time-unit", "ms")
    assert service.watch() == from_file(accrete, ["7 x 1700000000.5\n"])


def test_a_python_client_produces_events_and_reads_changes(accrete, broker, service):
    lines = random_lines(2000)
    broker.create(service.input, 3)
    example("produce.py", "--brokers", broker.address, "--input-topic", service.input, stdin="".join(lines))
    service.run()
    assert service.watch() == from_file(accrete, lines)
    table = example("subscribe.py", "--brokers", broker.address, "--output-topic", service.output)
    members = {row["node"]: int(row["community"]) for row in csv.DictReader(table.splitlines())}
    assert members == members_of(accrete, service.store)


def test_watch_filters(service):
    service.feed(random_lines(500))
    service.run()
    changes = changes_in(service.watch())
    born = [change for change in changes if change["type"] == "born"]
    assert changes_in(service.watch("--type", "born")) == born
    node = changes[1]["nodes"][0]
    assert changes_in(service.watch("--node", node)) == [c for c in changes if node in c.get("nodes", ())]


def test_a_live_pipe_reaches_a_live_watch(accrete, broker, service):
    broker.create(service.input)
    broker.create(service.output)
    brokers = ("--brokers", broker.address)
    running = service.start()
    watch = accrete.start("watch", *brokers, "--output-topic", service.output)
    replay = accrete.start("replay", "-", *brokers, "--input-topic", service.input, "--batch", 100)
    for sent, node in enumerate(("first", "second"), 1):
        replay.stdin.write(edge(node, f"{node}-friend") + "\n")
        replay.stdin.flush()
        wait_for(lambda sent=sent: broker.end(service.input) == sent, replay)
        service.wait_for_offsets(sent)
        read_until(watch.stdout.fileno(), f"{node}-friend")
    for process in (replay, watch, running):
        process.send_signal(signal.SIGINT)
        errors = finish(process)[1]
        assert process.returncode == 0, errors


def test_uneven_partitions_with_a_window_drop_nothing(accrete, broker, service):
    """The longest partitions overflow their queues, and would race far ahead of the window."""
    lines = random_lines(120_000)
    shares = [0] * 60 + [1] * 25 + [2] * 8 + [3] * 4 + [4] * 2 + [5]
    partitions = [[] for _ in range(8)]
    for number, line in enumerate(lines):
        src, dst, seconds = line.split()
        partition = 6 if number in (5, 119_000) else shares[number * 37 % len(shares)]
        partitions[partition].append(edge(src, dst, time=int(seconds)))
    broker.create(service.input, 8)
    for partition, values in enumerate(partitions):
        service.send(values, partition=partition)
    service.run("--window", "500s")
    assert service.dead_letters() == []
    same = service.watch() == from_file(accrete, lines, "--window", "500s")
    assert same
    assert broker.committed(service.group, service.input, 8) == [len(values) for values in partitions]


def test_ties_go_by_partition_and_untimed_events_by_their_records(accrete, broker, service):
    broker.create(service.input, 2)
    service.send([b'{"op":"tick","time":1}'], partition=0)
    service.send([edge("a", "b")], partition=1, timestamp=1_700_000_000_000)
    service.send([edge("c", "d")], partition=0, timestamp=1_700_000_001_000)
    service.send([edge("g", "h", time=5)], partition=1)
    service.send([edge("e", "f", time=5)], partition=0)
    service.run()
    moved = changes_in(service.watch("--type", "moved"))
    assert ["".join(change["nodes"]) for change in moved] == ["ab", "cd", "ef", "gh"]


def test_an_added_partition_is_noticed(accrete, broker, service):
    service.send([edge("a", "b")])
    service.start()
    service.wait_for_offsets(1)
    broker.grow(service.input, 2)
    service.send([edge("c", "d")], partition=1)
    service.wait_for_offsets(1, 1)
    assert set(fold(changes_in(service.watch()))) == set("abcd")


def test_aborted_input_is_not_applied_and_leaves_no_lag(accrete, broker, service):
    broker.create(service.input)
    producer = broker.producer(transactional_id=service.input)
    producer.init_transactions()
    for src, end in (("kept", producer.commit_transaction), ("dropped", producer.abort_transaction)):
        producer.begin_transaction()
        producer.produce(service.input, edge(src, "b"))
        producer.flush()
        end()
    service.start()
    service.wait_for_offsets(4)  # Two records and two markers.
    assert set(members_of(accrete, service.store)) == {"kept", "b"}


def test_time_from_record(service):
    service.send([edge("a", "b")], timestamp=1_700_000_000_250)
    service.send([edge("c", "d", time=5)], timestamp=1_700_000_100_000)
    service.run("--time-from", "record", "--window", "1m")
    story = [(c["type"], c["time"]) for c in changes_in(service.watch("--type", "born,died"))]
    assert story == [("born", 1_700_000_000.25), ("born", 1_700_000_100), ("died", 1_700_000_100)]


def test_replay_keys_an_edge_by_its_pair_as_java_would(broker, service):
    pairs = [(f"n{i}", f"n{i * 7 % 50}") for i in range(1, 50)]
    began_ms = time.time() * 1000
    service.feed([f"{u} {v} 1000\n{v} {u} 1000\n" for u, v in pairs], "--partitions", 4)
    reference = f"{service.input}-reference"
    broker.create(reference, 4)
    producer = broker.producer(partitioner="murmur2")
    for pair in pairs:
        for _ in range(2):
            producer.produce(reference, b"", "|".join(sorted(pair)))
    producer.flush()
    for partition in range(4):
        records = broker.read(service.input, partition)
        assert [r.key() for r in records] == [r.key() for r in broker.read(reference, partition)]
        assert min(record.timestamp()[1] for record in records) >= began_ms - 1000


def test_batches_keep_each_event_in_the_partition_of_its_key(broker, service):
    lines = random_lines(300)
    service.feed(lines, "--partitions", 3, "--input-format", "json")
    singly = [[json.loads(r.value()) for r in broker.read(service.input, each)] for each in range(3)]
    service.input += "-batched"
    service.feed(lines, "--partitions", 3, "--input-format", "json", "--batch", 16)
    for partition, expected in enumerate(singly):
        values = [json.loads(record.value()) for record in broker.read(service.input, partition)]
        assert len(values) < len(expected)
        assert [e for value in values for e in (value if isinstance(value, list) else [value])] == expected


@pytest.mark.parametrize("form", ["protobuf", "json"])
def test_the_longest_ids_fit_in_records_both_ways(accrete, service, form):
    leaves = [f"{number:04}".ljust(4096, "\x01") for number in range(400)]
    events = [edge("hub", leaf) for leaf in leaves] + [json.dumps({"op": "remove_node", "node": "hub"})]
    lines = [event + "\n" for event in events]
    service.feed(lines, "--batch", 10000, "--input-format", form)
    service.run("--output-format", form)
    same = service.watch() == from_file(accrete, lines)
    assert same


def test_replay_stops_at_a_bad_line_or_skips_it(accrete, broker, service, tmp_path):
    trace = tmp_path / "trace.csv"
    trace.write_text("src,dst,weight\na,b,1\nb,c,-1\nc,d,2\n")
    assert f"{trace}:3" in service.replay(trace, "--batch", 10, status=1).stderr
    assert len(broker.read(service.input)) == 1
    assert "1 skipped" in service.replay(trace, "--skip-bad").stderr
    service.run()
    assert sorted(edges_of(accrete, service.store)) == [["a", "b", "1"], ["c", "d", "2"]]


def test_replay_sorts_and_paces(broker, service):
    began_ms = int(time.time() * 1000)
    service.feed(["c d 130\n", "a b 100\n"], "--sort", "--speed", 30, "--input-format", "json")
    first, second = broker.read(service.input)
    assert [json.loads(record.value())["src"] for record in (first, second)] == ["a", "c"]
    assert second.timestamp()[1] - began_ms >= 1000


def test_replay_reports_a_record_that_the_broker_refuses(broker, service):
    broker.create(service.input, config={"max.message.bytes": "1000"})
    message = service.feed([f"{'a' * 3000} b\n"], status=1).stderr
    assert service.input in message
    assert "too large" in message


def test_created_topics_keep_their_records(broker, service):
    service.feed(["a b\n"])
    service.run()
    for topic in (service.input, service.output, f"{service.output}.dead-letters"):
        assert broker.partitions(topic) == 1
        (settings,) = broker.admin.describe_configs([ConfigResource("topic", topic)]).values()
        assert settings.result()["retention.ms"].value == "-1"
