"""The modularity that each method reaches on the four graphs of the attraction paper."""

import random

import pytest

from replaying import stats_of

# For each graph: what attraction alone gives, and the least that the default method must reach.
SCORES = {
    "karate": (0.372, 0.41),
    "football": (0.504, 0.60),
    "email-Eu-core": (0.000, 0.41),
    "polblogs": (0.412, 0.42),
}


@pytest.fixture
def modularity(accrete, data, tmp_path):
    def run(graph, *options):
        accrete("replay", data / f"{graph}.edges", "--store", tmp_path, "--quiet", *options)
        accrete("verify", "--store", tmp_path)
        return stats_of(accrete, tmp_path)["modularity"]

    return run


@pytest.mark.parametrize("graph", SCORES)
def test_the_papers_rule_scores_as_it_does_from_scratch(modularity, graph):
    assert modularity(graph, "--method", "paper", "--alpha", "1") == pytest.approx(SCORES[graph][0], abs=0.01)


@pytest.mark.parametrize("graph", SCORES)
def test_the_default_method_beats_it(modularity, graph):
    assert modularity(graph) >= SCORES[graph][1]


def lines_of(data, graph):
    return (data / f"{graph}.edges").read_text().splitlines()


@pytest.mark.parametrize("graph", SCORES)
def test_the_order_of_the_edges_matters_little(accrete, data, tmp_path, graph):
    lines = lines_of(data, graph)
    for seed in range(10):
        random.Random(seed).shuffle(lines)
        accrete("replay", "-", "--store", tmp_path / str(seed), "--quiet", stdin="\n".join(lines))
        assert stats_of(accrete, tmp_path / str(seed))["modularity"] >= SCORES[graph][1] - 0.01


def football(data, time):
    return ["add_edge,{},{},{},1".format(*line.split(), time) for line in lines_of(data, "football")]


def modularity_after(accrete, store, rows, *options):
    trace = "\n".join(["op,src,dst,time,weight", *rows])
    accrete("replay", "-", "--store", store, "--quiet", "--append", *options, stdin=trace)
    return stats_of(accrete, store)["modularity"]


def test_communities_come_back_on_the_event_that_expires_a_burst(accrete, data, tmp_path):
    burst = [f"add_edge,a{pair},b{pair},0,1" for pair in range(50_000)]
    modularity_after(accrete, tmp_path, burst + football(data, 50), "--window", "100")
    assert stats_of(accrete, tmp_path)["communities"] <= 50_002  # Beside the burst, football is one lump.
    assert modularity_after(accrete, tmp_path, ["tick,,,100,"]) > 0.59


def test_communities_come_back_on_the_event_that_removes_a_huge_edge(accrete, data, tmp_path):
    assert modularity_after(accrete, tmp_path, ["add_edge,x,y,0,1e9", *football(data, 0)]) < 0.01
    assert modularity_after(accrete, tmp_path, ["remove_edge,x,y,,"]) > 0.59
