"""Reading a store: export, its filters, query and verify."""

from collections import Counter

import pytest

from replaying import changes_in, edges_of, json_lines, members_of, random_lines, stats_of, stored_changes

FILTERS = {
    "--type born,died": lambda change: change["type"] in ("born", "died"),
    "--type split": lambda change: change["type"] == "split",
    "--node 7": lambda change: "7" in change.get("nodes", []),
    "--community 3": lambda change: (
        3 in [*map(change.get, ("community", "into", "from", "to")), *change.get("parts", [])]
    ),
    "--min-size 4": lambda change: change.get("size", len(change.get("nodes", []))) >= 4,
    "--after-seq 100": lambda change: change["seq"] > 100,
    "--type merged --min-size 6": lambda change: change["type"] == "merged" and change["size"] >= 6,
}


@pytest.fixture(scope="module")
def store(accrete, tmp_path_factory):
    path = tmp_path_factory.mktemp("store")
    accrete("replay", "-", "--store", path, "--window", "2000s", stdin="".join(random_lines(5000)))
    return path


@pytest.mark.parametrize("options", FILTERS)
def test_filters_pick_changes(accrete, store, options):
    everything = changes_in(stored_changes(accrete, store))
    expected = list(filter(FILTERS[options], everything))
    assert 0 < len(expected) < len(everything)
    assert changes_in(stored_changes(accrete, store, *options.split())) == expected


def test_stats_agree_with_the_exports(accrete, store):
    members, edges, stats = members_of(accrete, store), edges_of(accrete, store), stats_of(accrete, store)
    volumes = Counter(members[node] for edge in edges for node in edge[:2])
    inside = sum(members[u] == members[v] for u, v, _ in edges)
    modularity = inside / len(edges) - sum((volume / 2 / len(edges)) ** 2 for volume in volumes.values())
    assert stats["modularity"] == pytest.approx(modularity, abs=1e-9)
    assert (stats["nodes"], stats["edges"], stats["communities"]) == (len(members), len(edges), len(volumes))
    assert stats["changes"] == stored_changes(accrete, store).count("\n")
    assert (stats["events"], stats["clock"]) == (5000, 1_700_004_999)
    assert stats["self_loops"] == sum(len(set(line.split())) == 2 for line in random_lines(5000))
    assert stats["expired"] > 0


def test_weights_and_directions_are_exported_exactly(accrete, tmp_path):
    trace = "src,dst,weight\na,b,0.1\na,b,0.2\nb,a,999999999999.000001\n"
    accrete("replay", "-", "--store", tmp_path, "--directed", "--repeats", "sum", stdin=trace)
    assert sorted(edges_of(accrete, tmp_path)) == [["a", "b", "0.3"], ["b", "a", "999999999999.000001"]]


def test_an_edge_heavier_than_one_event_is_exported_in_parts_that_replay(accrete, tmp_path):
    trace = "src,dst,weight\n" + "a,b,900000000000.5\n" * 3
    rows = [["a", "b", "1000000000000"]] * 2 + [["a", "b", "700000000001.5"]]
    for store in (tmp_path / "first", tmp_path / "second"):
        accrete("replay", "-", "--store", store, "--directed", "--repeats", "sum", stdin=trace)
        exported = accrete("export", "edges", "--store", store)
        assert "--repeats sum" in exported.stderr
        assert edges_of(accrete, store) == rows
        trace = exported.stdout


def test_a_node_without_edges_is_no_member(accrete, tmp_path):
    events = [{"op": "add_node", "node": "alone"}, {"src": "a", "dst": "b"}]
    accrete("replay", "-", "--store", tmp_path, stdin=json_lines(events))
    assert members_of(accrete, tmp_path) == {"a": 1, "b": 1}
    assert stats_of(accrete, tmp_path)["nodes"] == 3


@pytest.mark.parametrize("command", ["verify", "query stats", "export members", "export changes"])
def test_a_missing_store_is_named_and_not_made(accrete, tmp_path, command):
    done = accrete(*command.split(), "--store", tmp_path / "absent", status=1)
    assert "absent" in done.stderr
    assert done.stdout == ""
    assert not (tmp_path / "absent").exists()


def test_verify_fails_on_a_damaged_store(accrete, tmp_path):
    accrete("replay", "-", "--store", tmp_path, stdin="remarkable b\nb c\n")
    accrete("verify", "--store", tmp_path)
    file = tmp_path / "data.mdb"
    file.write_bytes(file.read_bytes().replace(b"remarkable", b"remarkablE"))
    accrete("verify", "--store", tmp_path, status=1)
