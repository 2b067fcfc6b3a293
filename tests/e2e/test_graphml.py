"""`export graphml`, as igraph and networkx read it."""

import igraph
import networkx as nx
import pytest

from replaying import edges_of, json_lines, members_of, random_lines

MARKUP = [
    "<img src=x>",
    "a&amp;b",
    "]]>",
    "\"q\" 'q'",
    "<!--",
    " padded ",
    "tab\tline\nreturn\r",
    "é😀\x7f\x85",
]
LOOKALIKES = ["7", "007", "DOMAIN\\user", "true"]
UNWRITABLE = {
    "a\x01": r"a\u0001",
    r"a\u0001": r"a\u005cu0001",
    "\x1b[0m": r"\u001b[0m",
    "\uffffz": r"\uffffz",
}


@pytest.fixture
def exported(accrete, tmp_path):
    def run(trace, *options):
        accrete("replay", "-", "--store", tmp_path / "store", *options, stdin=trace)
        done = accrete("export", "--store", tmp_path / "store", "graphml")
        path = tmp_path / "graph.graphml"
        path.write_bytes(done.stdout.encode())
        return igraph.Graph.Read_GraphML(str(path)), nx.read_graphml(path), done.stderr

    return run


@pytest.mark.parametrize("options", [[], ["--directed"]], ids=["undirected", "directed"])
def test_both_libraries_get_the_graph_and_its_communities(accrete, exported, tmp_path, options):
    lines = [
        line.replace("\n", f",{n % 7}.25\n").replace(" ", ",") for n, line in enumerate(random_lines(2000))
    ]
    first, second, _ = exported("".join(["src,dst,time,weight\n", *lines]), *options)
    members = members_of(accrete, tmp_path / "store")
    edges = {(u, v): float(weight) for u, v, weight in edges_of(accrete, tmp_path / "store")}
    assert first.is_directed() == second.is_directed() == bool(options)
    assert first["event"] == second.graph["event"] == 2000
    assert dict(zip(first.vs["name"], first.vs["community"], strict=True)) == members
    assert dict(second.nodes(data="community")) == members
    assert first.ecount() == second.size() == len(edges)
    for (u, v), weight in edges.items():
        assert first.es[first.get_eid(u, v)]["weight"] == second[u][v]["weight"] == weight


def test_ids_stay_text(exported):
    ids = MARKUP + LOOKALIKES
    first, second, log = exported(json_lines({"src": "hub", "dst": each} for each in ids))
    assert sorted(first.vs[first.neighbors("hub")]["name"]) == sorted(second["hub"]) == sorted(ids)
    assert log == ""


def test_ids_that_xml_cannot_hold_are_escaped_and_stay_apart(exported):
    first, second, log = exported(json_lines({"src": "hub", "dst": each} for each in UNWRITABLE))
    assert sorted(first.vs[first.neighbors("hub")]["name"]) == sorted(second["hub"])
    assert sorted(second["hub"]) == sorted(UNWRITABLE.values())
    assert "4 ids" in log


def test_a_node_without_edges_is_in_no_community(exported):
    first, second, _ = exported(json_lines([{"op": "add_node", "node": "alone"}]))
    assert (first.vs["community"], dict(second.nodes(data="community"))) == ([0], {"alone": 0})
