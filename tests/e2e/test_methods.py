"""The modularity that each method reaches on the four graphs of the attraction paper, in file order."""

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
