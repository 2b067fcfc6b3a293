"""The communities are as good as Leiden's on real graphs, and the code that says so counts correctly."""

import random

import networkx
import numpy as np
import pytest

from benchmarks import BenchError, engine, following, leiden, peers, quality, report, scores, streams
from replaying import changes_in, fold


@pytest.mark.parametrize("name", ["email-Eu-core", "polblogs", "email-Enron", "com-dblp", "cnr-2000"])
def test_modularity_is_within_two_percent_of_leiden(name):
    stream = streams.load(name)
    edges = stream.edges_after(len(stream))
    membership = engine.stored_membership(stream)
    scores.check_membership(edges, membership)
    assert leiden.Graph(edges).modularity(membership) >= 0.98 * leiden.reference(stream, len(stream))


@pytest.mark.parametrize(
    ("name", "edges"), [("email-Eu-core", 16_064), ("polblogs", 16_715), ("as-733", 12_572)]
)
def test_streams_end_with_the_published_number_of_edges(name, edges):
    stream = streams.load(name)
    assert len(stream.edges_after(len(stream))) == edges


def test_checkpoints_score_the_printed_changes_as_networkx_scores_the_export():
    stream = streams.load("CollegeMsg")
    membership = engine.stored_membership(stream)
    graph = networkx.Graph(stream.edges_after(len(stream)).tolist())
    groups = networkx.utils.groups({node: membership[node] for node in graph}).values()
    expected = networkx.community.modularity(graph, groups) / leiden.reference(stream, len(stream))
    assert quality.measure(stream, []).ratios[-1] == pytest.approx(expected)


def test_a_large_community_that_grows_out_of_another_splits_off(accrete):
    size, draw = 10_000, random.Random(1)

    def block(number):
        return [[number * size + draw.randrange(size) for _ in "uv"] for _ in range(8 * size)]

    edges = draw.sample(block(1) + block(2) + block(3), 24 * size)
    edges += [(node, size + draw.randrange(size)) for node in range(size)] + block(0)
    members = fold(changes_in(accrete("replay", "-", stdin="".join(f"{u} {v}\n" for u, v in edges)).stdout))
    assert len({(int(node) // size, community) for node, community in members.items()}) == 4
    assert len(set(members.values())) == 4


def make_stream(events, window=0):
    src, dst, time, adds = np.array(events).T
    return streams.Stream("made", src, dst, time, adds == 1, window)


@pytest.mark.parametrize("window", [0, 1, 7])
def test_a_streams_graph_and_edge_changes_match_a_simulation(window):
    draw = random.Random(window)
    times = sorted(draw.randrange(100) for _ in range(400))
    events = [(draw.randrange(5), draw.randrange(5), time, draw.random() < 0.7) for time in times]
    stream = make_stream(events, window)
    graph, changes = {}, 0
    for count, (src, dst, time, adds) in enumerate(events, 1):
        kept = {pair: last for pair, last in graph.items() if not window or time - last < window}
        changes += len(graph) - len(kept)
        graph, pair = kept, (min(src, dst), max(src, dst))
        if src != dst:
            changes += (pair in graph) != adds
            graph.pop(pair, None)
            graph |= {pair: time} if adds else {}
        assert sorted((min(edge), max(edge)) for edge in stream.edges_after(count).tolist()) == sorted(graph)
        assert stream.edge_changes[count] == changes


def test_churn_counts_net_moves_of_present_nodes_in_the_last_fifth():
    stream = make_stream([(0, node, 0, True) for node in range(1, 101)])
    moves = [
        *((1, node, 1) for node in range(5)),
        (80, 0, 2),  # Before the last fifth.
        (81, 1, 2),  # Undone before the next snapshot.
        (85, 2, 2),  # Counts.
        (85, 85, 1),  # An arrival.
        (90, 1, 1),
        (91, 2, 1),  # Counts.
        (100, 3, 2),  # Counts.
        (100, 4, 0),  # A departure.
    ]
    assert scores.churn(stream, engine.Moves(*np.array(moves).T), step=10) == 3 / 20


def test_a_partition_of_another_graph_is_not_scored():
    with pytest.raises(BenchError, match="node 2 has edges but no community"):
        scores.modularity(np.array([[0, 1], [1, 2]]), np.array([1, 1, 0]))


@pytest.mark.parametrize("step", [1, 13])
def test_a_peers_batches_build_the_streams_graph(step):
    draw = random.Random(step)
    events = [
        (draw.randrange(9) * 3, draw.randrange(9), time // 4, draw.random() < 0.7) for time in range(400)
    ]
    stream = following.numbered_by_arrival(make_stream(events, window=7))
    graph = set()
    for batch in following.batches(stream, stream.cuts(0, step)[1:]):
        removed, added = (set(map(tuple, edges.tolist())) for edges in (batch.removed, batch.added))
        assert removed <= graph and not added & graph
        graph = graph - removed | added
        assert graph == set(map(tuple, np.sort(stream.edges_after(batch.count)).tolist()))
        assert batch.nodes == len({*stream.src[: batch.count], *stream.dst[: batch.count]})
    assert batch.count > 380


def test_a_peers_churn_leaves_out_new_labels_and_counts_the_smaller_part_of_a_merger():
    before = np.array([1, 1, 1, 2, 2, 3, 3, 3, 0, 3])
    after = np.array([7, 7, 7, 7, 7, 1, 1, 2, 1, 0])
    assert following.renamed_apart(before, after) == 3


@pytest.mark.parametrize(("start", "checkpoints"), [(0, 10), (16_064 * 4 // 5, 2)])
def test_a_peer_is_scored_at_the_checkpoints_after_its_start(start, checkpoints):
    warm = peers.Peer("warm", peers.WarmLeiden, peers.BATCH, (1,), (), ())
    result = following.follow(warm, streams.load("email-Eu-core"), start)
    assert result.ratios == pytest.approx([1] * checkpoints, abs=0.05)


def test_a_report_replaces_its_own_block_and_the_summary(tmp_path):
    page = tmp_path / "page.md"
    blocks = (
        f"{name} text\n<!-- {name} -->\nstale\n<!-- /{name} -->\n"
        for name in ("machine", "targets", "a", "b")
    )
    page.write_text("".join(blocks))
    for name, figure, misses in (("a", 3, 1), ("b", 2.01, 1), ("a", 2, 0)):
        found = report.Report()
        found.at_most(name, figure, 2)
        found.finish()
        report.write(name, found, page)
        assert len(found.misses) == misses
    summary, rest = page.read_text().split("a text\n")
    for part in (summary, rest):
        rows = [line for line in part.splitlines() if "at most" in line]
        assert rows == ["| a | 2.00 | at most 2 | yes |", "| b | 2.01 | at most 2 | **no** |"]
        assert "stale" not in part
