"""Public edge lists, as their publishers wrote them: each loads whole, directly or as its refusal advises."""

import pytest

# Distinct undirected pairs without loops, by the data's own description.
DIRECT = {
    "karate.edges": 78,
    "football.edges": 613,
    "email-Eu-core.edges": 16_064,
    "polblogs.edges": 16_715,
    "ca-GrQc.txt": 14_484,
    "email-Enron.txt.gz": 183_831,
    "com-dblp.ungraph.txt.gz": 1_049_866,
    "cnr-2000.edges.gz": 2_738_969,
    "CollegeMsg.txt.gz": 13_838,
    "sx-mathoverflow.txt.gz": 187_986,
    "as-733.csv.gz": 12_572,
    "out.dnc-temporalGraph": 4_384,
}
ADVISED = {
    "soc-sign-bitcoinotc.csv.gz": ("src,dst,-,time", 21_492),
    "workplace_InVS15_tij.dat.gz": ("time,src,dst", 4_274),
}


@pytest.mark.parametrize("name", DIRECT)
def test_an_edge_list_loads_directly(accrete, data, name):
    assert f" {DIRECT[name]} edges," in accrete("replay", data / name, "--quiet").stderr


@pytest.mark.parametrize("name", ADVISED)
def test_an_ambiguous_one_loads_by_the_first_advice(accrete, data, name):
    columns, edges = ADVISED[name]
    refused = accrete("replay", data / name, status=1)
    assert refused.stdout == ""
    assert refused.stderr.split("--columns ")[1].split()[0] == columns
    assert f" {edges} edges," in accrete("replay", data / name, "--quiet", "--columns", columns).stderr


def test_ratings_that_are_taken_for_weights_get_advice(accrete, data):
    trace = data / "soc-sign-bitcoinotc.csv.gz"
    refused = accrete("replay", trace, "--columns", "src,dst,weight,time", status=1)
    assert "is negative" in refused.stderr
    assert "--columns src,dst,-,time" in refused.stderr
