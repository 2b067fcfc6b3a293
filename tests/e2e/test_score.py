"""`accrete score`, against igraph, scikit-learn and the sum that defines EQ."""

import gzip
import itertools
import json
import random

import igraph
import pytest
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

TRIANGLES = "a b\nb c\na c\nc d\nd e\ne f\nd f\n"
HALVES = "a 1\nb 1\nc 1\nd 2\ne 2\nf 2\n"


def close(value):
    return pytest.approx(value, abs=1e-9)


def listing(pairs):
    return "".join(" ".join(map(str, pair)) + "\n" for pair in pairs)


@pytest.fixture
def run(accrete, tmp_path):
    def run_score(graph, members, *options, truth=None, status=0):
        for name, content in {"graph": graph, "members": members, "truth": truth or ""}.items():
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        given = ["--truth", tmp_path / "truth"] if truth is not None else []
        return accrete("score", tmp_path / "graph", tmp_path / "members", *options, *given, status=status)

    return run_score


@pytest.fixture
def score(run):
    return lambda *arguments, **options: json.loads(run(*arguments, **options).stdout)


@pytest.mark.parametrize("name", ["karate", "football", "email-Eu-core", "polblogs"])
def test_real_graphs_agree_with_igraph_and_scikit_learn(accrete, data, tmp_path, name):
    edges, truth = data / f"{name}.edges", data / f"{name}.truth"
    accrete("replay", edges, "--store", tmp_path / "store", "--quiet")
    members = accrete("export", "members", "--store", tmp_path / "store").stdout
    answer = json.loads(accrete("score", edges, "-", "--truth", truth, stdin=members).stdout)

    pairs = (line.split() for line in edges.read_text().splitlines())
    graph = igraph.Graph.TupleList(pair for pair in pairs if pair[0] != pair[1]).simplify()
    found = dict(line.split(",") for line in members.splitlines()[1:])
    known = dict(line.split() for line in truth.read_text().splitlines())
    ours, theirs = ([int(labels[node]) for node in graph.vs["name"]] for labels in (found, known))
    dense = {label: index for index, label in enumerate(set(ours))}
    assert answer["modularity"] == answer["eq"] == close(graph.modularity([dense[label] for label in ours]))
    assert answer["nmi"] == close(normalized_mutual_info_score(theirs, ours))
    assert answer["ami"] == close(adjusted_mutual_info_score(theirs, ours))
    assert (answer["nodes"], answer["edges"]) == (graph.vcount(), graph.ecount())
    assert json.loads(accrete("score", edges, truth).stdout)["modularity"] == close(graph.modularity(theirs))


@pytest.mark.parametrize(
    ("nodes", "ours", "theirs"),
    [(2, 1, 1), (9, 1, 3), (9, 3, 1), (9, 9, 9), (9, 9, 2), (12, 2, 2), (300, 150, 40), (20_000, 3, 25)],
)
def test_mutual_information_agrees_with_scikit_learn(score, nodes, ours, theirs):
    draw = random.Random(nodes)

    def labels(count):  # Every label is used, and some far more often than others.
        drawn = [*range(count), *(int(count * draw.random() ** 3) for _ in range(nodes - count))]
        return draw.sample(drawn, nodes)

    found, truth = labels(ours), labels(theirs)
    answer = score("0 1\n", listing(enumerate(found)), truth=listing(enumerate(truth)))
    assert answer["nmi"] == close(normalized_mutual_info_score(truth, found))
    assert answer["ami"] == close(adjusted_mutual_info_score(truth, found))


def test_eq_equals_the_direct_sum_on_an_overlapping_cover(score):
    draw = random.Random(1)
    weights = {(u, v): draw.randint(1, 40) / 8 for u in range(30) for v in range(u) if draw.random() < 0.3}
    cover = [
        (node, community) for node in range(30) for community in draw.sample(range(5), draw.randint(1, 3))
    ]
    strength = [sum(weight for pair, weight in weights.items() if node in pair) for node in range(30)]
    share = [sum(member == node for member, _ in cover) for node in range(30)]
    twice = sum(strength)
    direct = sum(
        (weights.get((max(u, v), min(u, v)), 0) - strength[u] * strength[v] / twice) / (share[u] * share[v])
        for u, one in cover
        for v, other in cover
        if one == other
    )
    graph = "src,dst,weight\n" + "".join(f"{u},{v},{weight}\n" for (u, v), weight in weights.items())
    answer = score(graph, listing(cover + cover[:9]), truth=listing((node, node % 2) for node in range(30)))
    assert answer["eq"] == close(direct / twice)
    assert answer["overlapping"] == sum(count > 1 for count in share)
    assert (answer["modularity"], answer["nmi"], answer["ami"]) == (None, None, None)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--unweighted",
        "--directed",
        "--directed --unweighted",
        "--repeats sum",
        "--window 60 --repeats sum",
    ],
)
def test_the_graph_is_the_one_that_the_engine_builds(accrete, score, tmp_path, options):
    draw = random.Random(2)
    trace = ""
    for time in range(600):
        op = draw.choices(["add_edge", "remove_edge", "remove_node"], [40, 8, 1])[0]
        src, dst = str(draw.randrange(25)), str(draw.randrange(25))
        ends = {"node": src} if op == "remove_node" else {"src": src, "dst": dst}
        weight = {"weight": draw.randint(1, 9)} if op == "add_edge" else {}
        trace += json.dumps({"op": op, "time": time} | ends | weight) + "\n"
    store = tmp_path / "store"
    accrete("replay", "-", "--store", store, "--quiet", *options.split(), stdin=trace)
    stats = json.loads(accrete("query", "stats", "--store", store).stdout)
    answer = score(trace, accrete("export", "members", "--store", store).stdout, *options.split())
    assert answer["modularity"] == close(stats["modularity"])
    assert (answer["edges"], answer["communities"]) == (stats["edges"], stats["communities"])
    assert (answer["unassigned"], answer["unknown"]) == (0, 0)


def test_unlisted_nodes_stand_alone_and_unknown_ones_are_left_out(run, score):
    done = run(TRIANGLES, "a 1\nb 1\nc 1\nd 2\nz 3\n", truth="a x\nb x\nd y\ne y\nz w\n")
    answer = json.loads(done.stdout)
    assert answer["modularity"] == close(score(TRIANGLES, "a 1\nb 1\nc 1\nd 2\ne 3\nf 4\n")["modularity"])
    assert [answer[key] for key in ("unassigned", "unknown", "compared", "communities")] == [2, 1, 4, 2]
    assert answer["nmi"] == close(1)
    assert "does not list 2" in done.stderr and "no edge" in done.stderr


@pytest.mark.parametrize(
    "members",
    [
        "node,community\n" + HALVES.replace(" ", ","),
        HALVES.replace(" ", ","),
        "\ufeffNode;Community\r\n" + HALVES.replace(" ", ";").replace("\n", "\r\n"),
        "# Two triangles.\n\nnode\tlabel\n" + HALVES.replace(" ", "\t").rstrip(),
        "community,node\n1,a\n1,b\n1,c\n2,d\n2,e\n2,f\n",
        '"a","left, upper"\n"b","left, upper"\nc,"left, upper"\nd,right\ne,right\nf,right\n',
        pytest.param(gzip.compress(HALVES.encode()), id="gzip"),  # Its bytes hold the time.
    ],
)
def test_members_are_read_as_people_save_them(score, members):
    answer = score(TRIANGLES, members)
    assert (answer["modularity"], answer["unknown"], answer["unassigned"]) == (close(6 / 7 - 1 / 2), 0, 0)


def test_exported_ids_come_back_intact(accrete, score, tmp_path):
    ids = ["7", "007", "a,b", 'say "x"', " padded ", "#tag", "two\nlines", "Ελλάδα", "node", "x" * 600]
    trace = "".join(json.dumps({"src": src, "dst": dst}) + "\n" for src, dst in itertools.pairwise(ids))
    accrete("replay", "-", "--store", tmp_path / "store", "--quiet", stdin=trace)
    answer = score(trace, accrete("export", "members", "--store", tmp_path / "store").stdout)
    assert (answer["nodes"], answer["unknown"], answer["unassigned"]) == (len(ids), 0, 0)


def test_a_graph_without_edges_has_no_score(score):
    answer = score("", "node,community\n")
    assert (answer["modularity"], answer["eq"], answer["nodes"]) == (None, None, 0)


@pytest.mark.parametrize(
    ("graph", "members", "truth", "message"),
    [
        (TRIANGLES, "a 1\nb\n", None, "members:2"),
        (TRIANGLES, "a 1\nb 1 2\n", None, "members:2"),
        (TRIANGLES, "node,community\na,\n", None, "members:2"),
        (TRIANGLES, b"a 1\n\xff 2\n", None, "members:2"),
        (TRIANGLES, HALVES, "a 1\n\nb\n", "truth:3"),
        (TRIANGLES, "x 1\ny 2\n", None, "none of the nodes"),
        (TRIANGLES, HALVES, "x 1\n", "no node in common"),
        ("a b\nc\n", HALVES, None, "graph:2"),
    ],
)
def test_bad_input_is_named(run, graph, members, truth, message):
    done = run(graph, members, truth=truth, status=1)
    assert message in done.stderr and done.stdout == ""


def test_wrong_use_is_named(accrete, tmp_path):
    assert "MEMBERS" in accrete("score", "graph", status=2).stderr
    assert "standard input" in accrete("score", "-", "-", status=2).stderr
    assert "absent" in accrete("score", "-", tmp_path / "absent", status=1).stderr
