"""`accrete generate`: the traces are sound, repeatable and follow their models' rules."""

import gzip
import hashlib
import json
from collections import Counter, defaultdict

import networkx
import pytest

from modelling import final_graph, flags, generate, read_truth


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("evolving", {}),
        ("evolving", {"m": 1, "c": 0, "p": 0}),
        ("evolving", {"m": 4, "c": 3, "p": 1}),
        ("evolving", {"m": 2, "c": 40, "removal": "pair"}),
        ("web", {}),
        ("web", {"pro": 0, "pro_inside": 0, "size": 1}),
        ("web", {"pro": 1, "size": 2, "links": 9}),
        ("web", {"pro_inside": 1, "size": 2, "links": 5, "lambda": -5}),
        ("web", {"lambda": -2.5}),
        ("planted", {}),
        ("planted", {"groups": 2, "group_size": 3, "links": 1}),
        ("planted", {"groups": 3, "group_size": 9, "links": 4, "pro_inside": 0}),
    ],
)
def test_the_engine_builds_the_graph_that_a_trace_describes(accrete, tmp_path, model, options):
    trace, store = tmp_path / "trace.jsonl", tmp_path / "store"
    done = accrete("generate", model, *flags(steps=600, output=trace, **options))
    events = [json.loads(line) for line in trace.read_text().splitlines()]
    assert done.stdout == "" and f"{len(events)} events" in done.stderr
    times = [event["time"] for event in events]
    assert times == sorted(times)

    graph = final_graph(events)
    accrete("replay", trace, "--store", store, "--quiet")
    accrete("verify", "--store", store)
    stats = json.loads(accrete("query", "stats", "--store", store).stdout)
    assert (stats["events"], stats["self_loops"], stats["absent_removals"]) == (len(events), 0, 0)
    assert (stats["nodes"], 2 * stats["edges"]) == (len(graph), sum(map(len, graph.values())))


@pytest.mark.parametrize(
    ("model", "digest"),
    [("evolving", "6d21194234be536f"), ("web", "a9c854c38975a44d"), ("planted", "c4130bf70e2dc0f2")],
)
def test_a_seed_gives_the_same_bytes_everywhere(accrete, model, digest):
    trace = accrete("generate", model, "--seed", 7).stdout
    assert hashlib.sha256(trace.encode()).hexdigest()[:16] == digest
    assert accrete("generate", model, "--seed", 8).stdout != trace
    assert accrete("generate", model, "--seed", 7, "--steps", 1100).stdout.startswith(trace)


def test_an_evolving_step_removes_c_links_and_adds_a_node_with_m(accrete):
    steps = defaultdict(Counter)
    for event in generate(accrete, "evolving", m=5, c=2, steps=200, interval="1.5s"):
        steps[event["time"]][event.get("op", "add_edge")] += 1
    assert steps.pop(0) == {"add_node": 6}
    assert steps.pop(1.5) == {"add_node": 1, "add_edge": 5}
    assert list(steps) == [1.5 * step for step in range(2, 201)]
    assert all(ops == {"add_node": 1, "add_edge": 5, "remove_edge": 2} for ops in steps.values())


def test_pair_removal_fires_ever_more_rarely(accrete):
    # Two of t nodes are linked with probability 2m / t, so steps 1,000 to 10,000 remove 2mc·ln(10) = 92.
    events = generate(accrete, "evolving", m=2, c=10, removal="pair", steps=10_000)
    assert 60 < sum(event.get("op") == "remove_edge" and event["time"] > 1000 for event in events) < 125


def test_web_steps_follow_pro_and_pro_inside(accrete, tmp_path):
    path = tmp_path / "truth.csv"
    events = generate(accrete, "web", pro=0.2, pro_inside=0.7, links=4, size=7, steps=5000, truth=path)
    truth = read_truth(path)
    assert truth.keys() == final_graph(events).keys()
    steps = defaultdict(list)
    for event in events:
        steps[event["time"]].append((event["src"], event["dst"]))
    del steps[0]

    joins = [links for links in steps.values() if len(links) == 4]
    assert len(joins) / 5000 == pytest.approx(0.8, abs=0.02)
    assert all(len({src for src, _ in links}) == 1 for links in joins)
    inside = sum(truth[src] == truth[dst] for links in joins for src, dst in links)
    assert inside / (4 * len(joins)) == pytest.approx(0.7, abs=0.015)

    for links in (links for links in steps.values() if len(links) != 4):
        founders = networkx.Graph(link for link in links if truth[link[0]] == truth[link[1]])
        outward = [src for src, dst in links if truth[src] != truth[dst]]
        assert len(founders) == 7 and networkx.is_connected(founders)
        assert len(outward) == 4 and len(set(outward)) == 1


def test_planted_groups_are_born_grow_merge_split_and_die(accrete, tmp_path):
    def groups_after(steps):
        accrete("generate", "planted", *flags(steps=steps, groups=4, group_size=10, truth=tmp_path / "truth"))
        return read_truth(tmp_path / "truth")

    stories = set()
    for step in range(40, 1000, 40):  # A group changes shape every 4 × group-size steps.
        before, after = groups_after(step - 1), groups_after(step)
        moved = any(after.get(node, label) != label for node, label in before.items())
        stories.add((len(set(after.values())) - len(set(before.values())), moved))
    assert stories == {(1, False), (1, True), (-1, False), (-1, True)}
    first, later = groups_after(40), groups_after(79)
    assert any(label in first.values() for node, label in later.items() if node not in first)


def test_the_engine_finds_the_planted_groups(accrete, tmp_path):
    trace, truth, store = tmp_path / "trace", tmp_path / "truth", tmp_path / "store"
    accrete("generate", "planted", *flags(steps=10_000, links=5, output=trace, truth=truth))
    labels, graph = read_truth(truth), final_graph(map(json.loads, trace.read_text().splitlines()))
    assert labels.keys() == graph.keys()
    ends = [labels[node] == labels[other] for node in graph for other in graph[node]]
    assert sum(ends) / len(ends) == pytest.approx(0.9, abs=0.04)

    accrete("replay", trace, "--store", store, "--quiet")
    members = accrete("export", "members", "--store", store).stdout
    assert json.loads(accrete("score", trace, "-", "--truth", truth, stdin=members).stdout)["ami"] > 0.95


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("evolving --m 0", "--m"),
        ("evolving --p 1.5", "--p"),
        ("evolving --m 3 --c 3", "--c 3 must be less than --m 3"),
        ("evolving --removal node", "link or pair"),
        ("evolving --pro 0.5", "--pro"),
        ("evolving --truth t", "--truth"),
        ("web --pro -0.1", "--pro"),
        ("web --links 2 --lambda -2.5", "--lambda"),
        ("web --size 0", "--size"),
        ("web --m 3", "--m"),
        ("web --steps 1000000 --interval 30d", "--interval"),
        ("web --steps -1", "--steps"),
        ("web --steps 1000000000 --size 1000 --pro 1", "--size"),
        ("planted --groups 1", "--groups"),
        ("planted --group-size 6 --links 3", "--group-size"),
        ("forest", "evolving"),
        ("", "evolving"),
    ],
)
def test_impossible_parameters_are_refused_by_name(accrete, tmp_path, arguments, named):
    kept = tmp_path / "kept"
    kept.write_text("earlier")
    assert named in accrete("generate", *arguments.split(), "--output", kept, status=2).stderr
    assert kept.read_text() == "earlier"


def test_files_that_cannot_be_written_are_named(accrete, tmp_path):
    missing, kept = tmp_path / "missing" / "truth", tmp_path / "kept"
    done = accrete("generate", "web", "--truth", missing, status=1)
    assert done.stdout == "" and str(missing) in done.stderr
    assert "/dev/full" in accrete("generate", "web", "--output", "/dev/full", status=1).stderr
    same = accrete("generate", "web", "--output", kept, "--truth", f"{tmp_path}/./kept", status=2)
    assert "same file" in same.stderr


def test_a_name_that_promises_compression_gets_it(accrete, tmp_path):
    model = ["generate", "web", "--steps", "20000"]
    plain = accrete(*model, "--truth", tmp_path / "truth").stdout
    accrete(*model, "--output", tmp_path / "trace.gz", "--truth", tmp_path / "truth.gz")
    assert gzip.decompress((tmp_path / "trace.gz").read_bytes()).decode() == plain
    assert gzip.decompress((tmp_path / "truth.gz").read_bytes()) == (tmp_path / "truth").read_bytes()

    accrete(*model, "--output", tmp_path / "trace.zst")
    assert (tmp_path / "trace.zst").read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    assert accrete("replay", tmp_path / "trace.zst").stdout == accrete("replay", "-", stdin=plain).stdout

    assert ".gz and .zst" in accrete(*model, "--output", tmp_path / "trace.xz", status=2).stderr
    assert not (tmp_path / "trace.xz").exists()
