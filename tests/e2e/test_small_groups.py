"""CPM and --max-degree find the small groups that modularity hides."""

import itertools
import random
import statistics
from collections import defaultdict

import pytest

from benchmarks import streams
from replaying import changes_in, fold, members_of, stats_of, write

RECIPE = ("--objective", "cpm", "--unweighted", "--max-degree", "1000")


def groups_of(members):
    groups = defaultdict(set)
    for node, community in members.items():
        groups[community].add(node)
    return groups


def enron_with_rings(seed):
    draw = random.Random(seed)
    stream = streams.load("email-Enron")
    edges = [(str(u), str(v)) for u, v in zip(stream.src, stream.dst, strict=True)]
    outside = sorted({node for edge in edges for node in edge})
    rings = [{f"r{ring}-{i}" for i in range(draw.randint(6, 20))} for ring in range(100)]
    for ring in map(sorted, rings):
        edges += [pair for pair in itertools.combinations(ring, 2) if draw.random() < 0.7]
        edges += [(node, other) for node in ring for other in draw.sample(outside, 2)]
    draw.shuffle(edges)
    return [f"{u} {v}\n" for u, v in edges], rings


def mean_best_f1(rings, members):
    groups = groups_of(members)
    return statistics.fmean(
        max(2 * len(ring & group) / (len(ring) + len(group)) for group in (groups[members[n]] for n in ring))
        for ring in rings
    )


@pytest.mark.parametrize("seed", [1, 2])
def test_the_recipe_finds_planted_rings_that_modularity_hides(accrete, tmp_path, seed):
    lines, rings = enron_with_rings(seed)
    trace = write(tmp_path / "trace.txt", lines)
    found = mean_best_f1(rings, fold(changes_in(accrete("replay", trace, *RECIPE).stdout)))
    hidden = mean_best_f1(rings, fold(changes_in(accrete("replay", trace).stdout)))
    print(f"F1 {found:.3f} with the recipe, {hidden:.3f} with modularity")
    assert found >= 0.95
    assert hidden < 0.5


def test_the_recipe_finds_rings_that_form_among_old_accounts(accrete, tmp_path):
    draw = random.Random(1)
    edges = [draw.sample(range(10_000), 2) for _ in range(30_000)]
    accounts = iter(draw.sample(range(10_000), 400))
    rings = [[str(next(accounts)) for _ in range(8)] for _ in range(50)]
    late = [pair for ring in rings for pair in itertools.combinations(ring, 2) if draw.random() < 0.7]
    draw.shuffle(late)
    trace = write(tmp_path / "trace.txt", [f"{u} {v}\n" for u, v in edges + late])
    found = mean_best_f1(map(set, rings), fold(changes_in(accrete("replay", trace, *RECIPE).stdout)))
    print(f"F1 {found:.3f}")
    assert found >= 0.85


def test_a_hub_binds_its_customers_only_while_it_is_within_the_limit(accrete, tmp_path):
    store = tmp_path / "store"

    def feed(*lines):
        accrete(
            "replay",
            "-",
            "--store",
            store,
            "--append",
            "--max-degree",
            4,
            stdin="op,src,dst\n" + "".join(lines),
        )
        accrete("verify", "--store", store)
        return sorted(map(sorted, groups_of(members_of(accrete, store)).values()))

    assert feed(*(f"add_edge,shop,{name}\n" for name in "abcd")) == [["a", "b", "c", "d", "shop"]]
    assert feed("add_edge,a,b\n", "add_edge,shop,e\n") == [["a", "b"], ["c"], ["d"], ["e"], ["shop"]]
    assert ["c", "d", "shop"] in feed("remove_edge,shop,e\n")


def test_cpm_asks_for_the_unit_of_weights_and_loses_nothing(accrete, tmp_path):
    trace = write(tmp_path / "pay.csv", ["src,dst,weight\n", "a,b,1\n", "b,c,250\n", "c,a,90\n"])
    options = ("replay", trace, "--store", tmp_path / "store", "--objective", "cpm")
    message = accrete(*options, "--skip-bad", status=1).stderr
    assert "pay.csv:3" in message and "--unweighted" in message and "--resolution" in message
    accrete(*options, "--resolution", 0.2)
    assert stats_of(accrete, tmp_path / "store")["edges"] == 3


def test_cpm_gives_the_same_groups_in_any_unit_that_the_resolution_shares(accrete):
    def groups(unit):
        weights = {"a,b": 9, "b,c": 9, "c,a": 9, "c,d": 2, "d,e": 8}
        text = "src,dst,weight\n" + "".join(f"{pair},{weight * unit}\n" for pair, weight in weights.items())
        done = accrete("replay", "-", "--objective", "cpm", "--resolution", 3 * unit, stdin=text)
        return sorted(map(sorted, groups_of(fold(changes_in(done.stdout))).values()))

    assert groups(1) == groups(100) == [["a", "b", "c"], ["d", "e"]]


def test_the_papers_rule_takes_no_objective(accrete):
    done = accrete("replay", "-", "--method", "paper", "--objective", "cpm", stdin="a b\n", status=None)
    assert done.returncode != 0 and "--objective" in done.stderr


def test_the_recipe_with_amounts_adds_up_repeated_payments(accrete):
    pairs = ["a,b,40", "b,c,40", "c,a,40"] * 3 + ["c,d,40"]
    text = "payer,payee,amount,paid_at\n" + "".join(f"{pair},2023-11-24\n" for pair in pairs)
    columns = ("--sort", "--columns", "src=payer,dst=payee,time=paid_at,weight=amount")
    options = ("--objective", "cpm", "--max-degree", 1000, "--repeats", "sum", "--resolution", 100)
    members = fold(changes_in(accrete("replay", "-", *columns, *options, stdin=text).stdout))
    assert sorted(map(sorted, groups_of(members).values())) == [["a", "b", "c"], ["d"]]
