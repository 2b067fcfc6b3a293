"""`query`: each answer is worked out again from the exports and the printed changes."""

import json
from collections import Counter, defaultdict
from types import SimpleNamespace

import networkx as nx
import pytest

from replaying import changes_in, edges_of, fold, json_lines, members_of, random_lines, read_until

START = 1_700_000_000
EVENTS = 3000
ALPHA = 0.5


@pytest.fixture(scope="module")
def made(accrete, tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    options = ["--store", store, "--window", "1500s", "--alpha", ALPHA, "--time-scale", "100s"]
    lines = [f"9998 9999 {START}\n", *random_lines(EVENTS)[1:]]
    changes = changes_in(accrete("replay", "-", *options, stdin="".join(lines)).stdout)
    members, groups = members_of(accrete, store), defaultdict(set)
    for node, community in members.items():
        groups[community].add(node)
    return SimpleNamespace(
        store=store,
        changes=changes,
        members=members,
        groups=dict(groups),
        graph=nx.Graph(edge[:2] for edge in edges_of(accrete, store)),
        query=lambda *words: json.loads(accrete("query", "--store", store, *words).stdout),
    )


def links_of(made, community):
    ends = (made.members[other] for node in made.groups[community] for other in made.graph[node])
    return Counter(other for other in ends if other != community)


def names(change, community):
    return community in [change.get("community"), change.get("into"), *change.get("parts", [])]


def birth_of(made, community):
    return next(change["time"] for change in made.changes if names(change, community))


def test_every_answer_names_its_event(made):
    for words in (["node", min(made.members)], ["community", min(made.groups)], ["top"], ["stats"]):
        answer = made.query(*words)
        assert (answer["event"], answer["seq"]) == (EVENTS, len(made.changes))
        assert answer["time"] == START + EVENTS - 1


def test_a_node_and_its_attractors(made):
    graph, boundaries = made.graph, set()
    for node in sorted(made.members)[::20]:
        answer = made.query("node", node, "--limit", 100)
        outside = sum(made.members[other] != made.members[node] for other in graph[node])
        assert (answer["community"], answer["degree"]) == (made.members[node], graph.degree[node])
        assert (answer["outside"], answer["boundary"], answer["sampled"]) == (outside, outside > 0, False)
        age = max(1, (answer["time"] - answer["joined"]) / 100)
        assert answer["growth"] == pytest.approx((1 - ALPHA) * answer["gained"] / age)
        boundaries.add(answer["boundary"])

        pulls = answer["attractors"]
        assert {pull["node"] for pull in pulls} == set(graph[node])
        assert pulls == sorted(pulls, key=lambda pull: -pull["attraction"])
        for pull in pulls:
            mine, its = ({*graph[end], end} for end in (node, pull["node"]))
            distance = len(mine | its) / len(mine & its)
            assert pull["structure"] == pytest.approx(ALPHA * (len(mine) - 1) * (len(its) - 1) / distance**2)
            assert pull["attraction"] == pytest.approx(pull["structure"] + pull["growth"])
            assert (pull["community"], pull["weight"]) == (made.members[pull["node"]], 1)
        assert pulls[0]["growth"] == made.query("node", pulls[0]["node"])["growth"]
        assert made.query("node", node, "--limit", 1)["attractors"] == pulls[:1]
    assert boundaries == {True, False}


def test_moves_and_their_causes(made):
    moves, causes = defaultdict(list), set()
    for change in made.changes:
        for node in change.get("nodes", []):
            moves[node].insert(0, change)
    for node in sorted(moves, key=lambda node: -len(moves[node]))[:40]:
        told = made.query("node", node, "--limit", 100)["moves"]
        keys = ("seq", "event", "time", "from", "to", "by")
        assert [[*map(move.get, keys)] for move in told] == [[*map(move.get, keys)] for move in moves[node]]
        for move in told:
            story = [change for change in made.changes if change["event"] == move["event"]]
            story = [change for change in story if change.get("community") == move["from"]]
            assert {
                "joined": move["from"] == 0,
                "left": move["to"] == 0,
                "attracted": "by" in move,
                "merged": any(change.get("into") == move["to"] for change in story),
                "split": any(move["to"] in change.get("parts", []) for change in story),
                "regrouped": "by" not in move,
            }[move["cause"]]
            causes.add(move["cause"])
    assert causes >= {"joined", "attracted", "merged", "split"}


def test_a_node_that_has_gone_still_tells_its_moves(made):
    gone = min({node for change in made.changes for node in change.get("nodes", [])} - set(made.members))
    answer = made.query("node", gone)
    assert (answer["present"], answer["community"], answer["attractors"]) == (False, 0, [])
    assert answer["moves"][0]["cause"] == "left"


def test_a_community(made):
    for community in sorted(made.groups)[::3]:
        nodes, answer = made.groups[community], made.query("community", community)
        inside, links = made.graph.subgraph(nodes), links_of(made, community)
        assert (answer["size"], answer["edges"]) == (len(nodes), inside.size())
        assert (answer["weight"], answer["outside_edges"]) == (inside.size(), links.total())
        assert answer["density"] == pytest.approx(nx.density(inside))
        assert {each["node"]: each["degree"] for each in answer["members"]} == dict(made.graph.degree(nodes))
        assert answer["centre"] in nodes
        assert made.graph.degree[answer["centre"]] == max(made.graph.degree[node] for node in nodes)
        assert [each["edges"] for each in answer["neighbours"]] == sorted(links.values(), reverse=True)[:20]
        for each in answer["neighbours"]:
            other = each["community"]
            assert (each["edges"], each["size"]) == (links[other], len(made.groups[other]))
        assert answer["lineage"] == [change for change in made.changes[::-1] if names(change, community)][:50]
        assert (answer["born"], answer["ended"]) == (birth_of(made, community), None)


@pytest.mark.parametrize("ending", ["merged", "died"])
def test_a_community_that_has_ended_says_how(made, ending):
    end = next(change for change in made.changes if change["type"] == ending)
    answer = made.query("community", end["community"])
    assert (answer["ended"], answer["size"], answer["members"], answer["centre"]) == (end, 0, [], None)


@pytest.mark.parametrize("at", [[], ["--at", START + EVENTS]], ids=["now", "at"])
def test_members_come_in_pages(made, at):
    community = max(made.groups, key=lambda each: len(made.groups[each]))
    listed, offset = [], 0
    while offset is not None:
        page = made.query("community", community, "--limit", 7, "--offset", offset, *at)
        assert 0 < len(page["members"]) <= 7
        listed += [member["node"] for member in page["members"]]
        offset = page["next_offset"]
    assert sorted(listed) == sorted(made.groups[community])


@pytest.mark.parametrize("order", ["size", "density", "growth"])
def test_top_ranks(made, order):
    everything = made.query("top", "--by", order, "--limit", 10_000)["communities"]
    assert {each["community"]: each["size"] for each in everything} == Counter(made.members.values())
    assert everything == sorted(everything, key=lambda each: (-each[order], -each["size"], each["community"]))
    assert len({each[order] for each in everything}) > 5
    for limit in (1, 3, 10):
        assert made.query("top", "--by", order, "--limit", limit)["communities"] == everything[:limit]
    assert everything[0].items() <= made.query("community", everything[0]["community"]).items()


def test_top_filters_by_size_and_birth(made):
    births = {community: birth_of(made, community) for community in made.groups}
    sizes = Counter(made.members.values())
    time, size = (sorted(values.values())[len(values) // 2] for values in (births, sizes))
    for option, value, passes in (
        ("--min-size", size, lambda each: sizes[each] >= size),
        ("--max-size", size, lambda each: sizes[each] <= size),
        ("--born-after", time, lambda each: births[each] >= time),
        ("--born-before", time, lambda each: births[each] < time),
    ):
        answer = made.query("top", option, value, "--limit", 1000)
        assert {each["community"] for each in answer["communities"]} == set(filter(passes, made.groups))
        assert 0 < answer["matched"] == len(answer["communities"]) < answer["total"]


@pytest.mark.parametrize(
    ("at", "time"), [(START + 700, START + 700), ("2023-11-15T00:50+02:00", START + 2200)]
)
def test_membership_as_it_was(made, at, time):
    then = fold(change for change in made.changes if change["time"] <= time)
    for node in sorted(made.members)[::30]:
        answer = made.query("node", node, "--at", at)
        assert (answer["at"], answer["community"]) == (time, then.get(node, 0))
    for community in sorted(set(then.values()))[::10]:
        answer = made.query("community", community, "--at", at)
        nodes = {node for node in then if then[node] == community}
        assert ({member["node"] for member in answer["members"]}, answer["size"]) == (nodes, len(nodes))


def test_a_time_that_the_store_cannot_tell_about_is_refused(accrete, tmp_path):
    lines = random_lines(20_000)
    for part in (lines[:10_000], lines[10_000:], ["7 8\n"]):
        accrete("replay", "-", "--store", tmp_path / "cut", "--append", "--history", 0, stdin="".join(part))
    assert (
        "--history"
        in accrete("query", "--store", tmp_path / "cut", "node", 7, "--at", START, status=1).stderr
    )
    accrete("replay", "-", "--store", tmp_path / "untimed", stdin="a b\n")
    for words in ("node a --at 5", "top --born-after 5"):
        assert (
            "had a time" in accrete("query", "--store", tmp_path / "untimed", *words.split(), status=2).stderr
        )


@pytest.mark.parametrize(
    ("words", "status", "named"),
    [
        ("node nobody", 1, "no node 'nobody'"),
        ("community 999999", 1, "no community 999999"),
        ("community alice", 2, "'alice'"),
        ("community 0", 2, "'0'"),
        ("node", 2, "node ID"),
        ("top 5", 2, "'5'"),
        ("top --by age", 2, "size or density or growth"),
        ("top --at 5", 2, "--at is not an option of query top"),
        ("top --limit 10001", 2, "--limit"),
        ("node 7 --at yesterday", 2, "'yesterday'"),
        ("node 7 --at 1700000000000", 2, "Unix seconds"),
    ],
)
def test_a_question_that_has_no_answer_is_named(accrete, made, words, status, named):
    done = accrete("query", "--store", made.store, *words.split(), status=status)
    assert (named in done.stderr, done.stdout) == (True, "")


def test_beside_a_running_engine_and_with_odd_ids(accrete, tmp_path):
    odd = ['-"\\\n\x01é😀', "x" * 4096]
    process = accrete.start("replay", "-", "--store", tmp_path)
    process.stdin.write(json_lines([{"src": odd[0], "dst": odd[1], "weight": 2.5}]))
    process.stdin.flush()
    read_until(process.stdout.fileno(), '"last":true')
    answer = json.loads(accrete("query", "--store", tmp_path, "node", "--", odd[0]).stdout)
    assert (answer["event"], answer["time"], answer["node"]) == (1, None, odd[0])
    assert [(pull["node"], pull["weight"]) for pull in answer["attractors"]] == [(odd[1], 2.5)]


def test_a_huge_community_is_sampled_unless_asked_otherwise(accrete, tmp_path):
    accrete(
        "replay", "-", "--store", tmp_path, "--quiet", stdin="".join(f"hub {n}\n" for n in range(150_000))
    )
    for options, sampled in (([], True), (["--exact"], False)):
        star = json.loads(accrete("query", "--store", tmp_path, "top", *options).stdout)["communities"][0]
        assert (star["size"] > 100_000, star["sampled"]) == (True, sampled)
    assert star["centre"] == "hub"


def test_pages_of_the_past_fit_together_while_the_store_moves_on(accrete, tmp_path):
    def feed(text):
        accrete("replay", "-", "--store", tmp_path, "--append", stdin="op,src,dst,time\n" + text)

    def query(*words):
        return json.loads(accrete("query", "--store", tmp_path, *words).stdout)

    def page(offset):
        answer = query("community", community, "--at", 15, "--offset", offset, "--limit", 3)
        return [member["node"] for member in answer["members"]]

    feed("".join(f"add_edge,{u},{v},10\n" for u, v in nx.complete_graph("abcdef").edges) + "tick,,,20\n")
    community = query("node", "a")["community"]
    first = page(0)
    feed(f"remove_node,{first[0]},,30\n")
    assert sorted(first + page(3)) == list("abcdef")


def test_a_hub_is_not_said_to_be_inside_on_the_word_of_a_sample(accrete, tmp_path):
    # The sample leaves out the newest neighbour, which is the only one outside.
    edges = [*(("hub", f"leaf{n}") for n in range(600)), *nx.complete_graph(40).edges, ("hub", 0)]
    accrete("replay", "-", "--store", tmp_path, "--quiet", stdin="".join(f"{u} {v}\n" for u, v in edges))
    hub, other = (json.loads(accrete("query", "--store", tmp_path, "node", n).stdout) for n in ("hub", 0))
    assert hub["community"] != other["community"]
    assert (hub["sampled"], hub["outside"], hub["boundary"]) == (True, 0, None)
