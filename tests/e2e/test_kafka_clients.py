"""`replay`, `record`, `watch` and the examples on topics of many graphs."""

import csv
import json
import random

import pytest

from replaying import WAIT_S, changes_in, fold, json_lines, random_lines, read_until, write
from test_kafka_stream import example

pytest_plugins = ["kafka_fixtures"]

PARTITIONS = 3
NAMES = ["7", "007", 'say "Ω"\n', *(f"shop-{number}" for number in range(9))]


def mixed_events(count=60):
    """The graphs use the same ids, and their events are shuffled together."""
    streams = {name: iter(random_lines(count, seed)) for seed, name in enumerate(NAMES)}
    turns = NAMES * count
    random.Random(1).shuffle(turns)
    rows = ((name, *next(streams[name]).split()) for name in turns)
    return [{"graph": name, "op": "add_edge", "src": u, "dst": v, "time": int(t)} for name, u, v, t in rows]


def by_graph(lines):
    graphs = {}
    for line in map(dict, lines):
        graphs.setdefault(line.pop("graph"), []).append(line)
    return graphs


def record(service, *options, **keywords):
    source = ("--brokers", service.broker.address, "--input-topic", service.input)
    return service.accrete("record", *source, "-", *options, **keywords)


def publish(broker, topic, pairs):
    """Partition keys and values as Java's producers would. Say where each key went."""
    broker.create(topic, PARTITIONS)
    producer = broker.producer(partitioner="murmur2")
    producer.list_topics(topic)
    sent = []
    for key, value in pairs:
        producer.produce(topic, value, key, on_delivery=lambda _, record: sent.append(record))
    assert producer.flush(WAIT_S) == 0
    assert not any(each.error() for each in sent)
    return {(each.key(), each.partition()) for each in sent}


@pytest.mark.parametrize("batch", [1, 25])
def test_each_record_holds_one_graph_and_goes_to_its_partition(broker, service, batch):
    events = mixed_events()
    events += [{"graph": "7", "op": "tick", "time": 1_700_000_100}, {"graph": "007", "op": "drop_graph"}]
    options = ("--graph-per-key", "--partitions", PARTITIONS, "--batch", batch, "--input-format", "json")
    service.feed(json_lines(events), *options)
    records = [each for partition in range(PARTITIONS) for each in broker.read(service.input, partition)]
    sent = {}
    for each in records:
        value = json.loads(each.value())
        sent.setdefault(each.key().decode(), []).extend(value if isinstance(value, list) else [value])
    assert sent == by_graph(events)
    assert len(records) == (len(events) if batch == 1 else 3 * len(NAMES))
    homes = publish(broker, service.output, ((name, b"") for name in NAMES))
    assert {(each.key(), each.partition()) for each in records} == homes


def test_more_graphs_than_are_batched_at_once_keep_their_order(service):
    names = [f"{number:04000}" for number in range(8000)]
    lines = [f"{name} {turn} x\n" for turn in range(2) for name in (*names, *map("{}b".format, names))]
    service.feed(
        lines, "--graph-per-key", "--columns", "graph,src,dst", "--batch", 10, "-X", "compression.type=lz4"
    )
    assert service.broker.end(service.input) > 2 * len(names), "every batch waited for the end"
    for name in (names[0], names[-1] + "b"):
        assert [event["src"] for event in changes_in(record(service, "--graph", name).stdout)] == ["0", "1"]


def test_a_recording_gives_back_every_graph_or_one(service):
    events = [*mixed_events(), {"graph": "7", "op": "drop_graph", "time": 1_700_000_100}]
    service.feed(json_lines(events), "--graph-per-key", "--partitions", PARTITIONS, "--batch", 7)
    service.feed(["a b\n"], "--graph", "plain")
    service.send(['{"src":"no","dst":"key"}'])
    service.send(['{"src":"bad","dst":"key"}'], key=b"\xff")
    expected = by_graph(events) | {"plain": [{"op": "add_edge", "src": "a", "dst": "b"}]}
    everything = record(service, "--graph-per-key")
    assert by_graph(changes_in(everything.stdout)) == expected
    assert "key is missing" in everything.stderr and "not valid UTF-8" in everything.stderr
    assert "has records in partitions" not in everything.stderr
    assert changes_in(record(service, "--graph", "7").stdout) == expected["7"]
    assert "has the key '07'" in record(service, "--graph", "07", status=1).stderr
    for partition in (0, 1):
        service.send(['{"src":"a","dst":"b"}'], key="astray", partition=partition)
    assert "graph 'astray' has records in partitions" in record(service, "--graph", "astray").stderr


def test_sending_refuses_events_without_a_graph(service):
    assert ":1: the event names no graph" in service.feed(["a b\n"], "--graph-per-key", status=1).stderr
    assert "drop_graph needs --graph" in service.feed(['{"op":"drop_graph"}\n'], status=1).stderr
    assert "at most 4096" in service.feed(["a b\n"], "--graph", "x" * 4097, status=2).stderr
    assert service.broker.end(service.input) == 0


@pytest.mark.parametrize("trace", ["graph,src,dst\nnorth,a,b\n", '{"graph":"north","src":"a","dst":"b"}\n'])
def test_forgetting_that_a_trace_names_graphs_gets_a_note(accrete, service, trace):
    assert "--graph NAME picks" in accrete("replay", "-", stdin=trace).stderr
    assert "--graph-per-key keeps them apart" in service.feed([trace]).stderr
    for options in (("--graph", "north"), ("--columns", "graph=-")):
        assert "names graphs" not in accrete("replay", "-", *options, stdin=trace).stderr
    assert "names graphs" not in service.feed([trace], "--graph-per-key").stderr


def test_replay_picks_a_graph_out_of_a_file_and_resumes(accrete, tmp_path):
    events = mixed_events()
    trace, store = tmp_path / "mixed.jsonl", tmp_path / "store"
    printed = ""
    for part in (events[:300], events):
        write(trace, [json_lines(part), '{"graph":"other","op":"tick"}\n' * 70_000])
        printed += accrete("replay", trace, "--graph", "007", "--store", store).stdout
    assert printed == accrete("replay", "-", stdin=json_lines(by_graph(events)["007"])).stdout
    assert "no event is of graph '07'" in accrete("replay", trace, "--graph", "07", status=1).stderr
    assert "--graph-per-key" in accrete("replay", "-", stdin='{"op":"drop_graph"}', status=1).stderr


def test_replay_of_a_named_graph_carries_out_a_drop(accrete, tmp_path):
    trace = "op,src,dst,time\nadd_edge,a,b,500\ndrop_graph,,,\nadd_edge,b,c,1\n"
    printed = accrete("replay", "-", "--graph", "g", "--window", "10s", stdin=trace).stdout
    changes = [json.loads(line) for line in printed.splitlines()]
    assert [(change["seq"], change["event"], change["time"], change["type"]) for change in changes[2:]] == [
        (3, 2, 500, "moved"),
        (4, 2, 500, "died"),
        (5, 3, 1, "born"),
        (6, 3, 1, "moved"),
    ]
    assert (changes[2]["nodes"], changes[2]["to"], changes[4]["community"]) == (["a", "b"], 0, 2)
    stored = accrete("replay", "-", "--graph", "g", "--store", tmp_path / "store", stdin=trace, status=1)
    assert "without a store" in stored.stderr


def test_watch_names_the_graphs_or_follows_one(accrete, broker, service):
    graphs = by_graph(mixed_events())
    printed = {name: accrete("replay", "-", stdin=json_lines(graphs[name])).stdout for name in NAMES}
    publish(broker, service.output, ((name, line) for name in NAMES for line in printed[name].splitlines()))
    assert by_graph(changes_in(service.watch())) == {name: changes_in(printed[name]) for name in NAMES}
    firsts = changes_in(service.watch("--type", "born", "--community", 1))
    assert sorted(change["graph"] for change in firsts) == sorted(NAMES)
    broker.grow(service.output, PARTITIONS + 2)
    for name in NAMES[:4]:
        assert service.watch("--graph", name) == printed[name]
    assert service.watch("--graph", "absent") == ""

    watch = accrete.start("watch", "--brokers", broker.address, "--output-topic", service.output)
    read_until(watch.stdout.fileno(), '"seq"')
    for partition in range(PARTITIONS):
        broker.send(service.output, printed["7"].splitlines()[:1], partition, key=f"late-{partition}")
        read_until(watch.stdout.fileno(), f'{{"graph":"late-{partition}","seq":1,')


def test_watch_refuses_a_name_for_a_single_graph_and_a_key_that_is_no_name(accrete, broker, service):
    change = accrete("replay", "-", stdin="a b\n").stdout.splitlines()[0]
    watch = ("watch", "--brokers", broker.address, "--output-topic", service.output, "--exit-at-end")
    broker.send(service.output, [change])
    assert "holds a single graph" in accrete(*watch, "--graph", "x", status=1).stderr
    broker.send(service.output, [change], key=b"\xff")
    assert "not valid UTF-8" in accrete(*watch, status=1).stderr


def test_the_python_clients_share_a_topic_with_replay(accrete, broker, service):
    lines = random_lines(300)
    service.feed(json_lines(mixed_events()), "--graph-per-key", "--partitions", PARTITIONS)
    brokers = ("--brokers", broker.address, "--graph", "7b")
    example("produce.py", *brokers, "--input-topic", service.input, stdin="".join(lines))
    service.run("--graph-per-key")
    expected = accrete("replay", "-", stdin="".join(lines)).stdout
    assert service.watch("--graph", "7b") == expected
    table = example("subscribe.py", *brokers, "--output-topic", service.output)
    members = {row["node"]: int(row["community"]) for row in csv.DictReader(table.splitlines())}
    assert members == fold(changes_in(expected))
