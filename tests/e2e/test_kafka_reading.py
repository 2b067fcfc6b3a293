"""Reading a folder of many graphs, and the store of a standby: by command, over HTTP and in the page."""

import json
import shutil
from types import SimpleNamespace
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from browsing import clique, excuse
from kafka_broker import Service
from replaying import json_lines
from serving import Server

pytest_plugins = ["kafka_fixtures", "page_fixtures"]

ODD = "<b>é & ü+#?/</b>"
SHARDS = 3
# The same numbers of events and commits, so that only its name tells one graph's answers from another's.
GRAPHS = {
    "north": clique("abcd") + clique("wxyz"),
    "south": clique("abc") + clique("klm") + clique("pqrs"),
    ODD: clique("abc"),
} | {f"small-{n:03}": clique("ab") for n in range(120)}
SHARD_OF = {"north": 0, "south": 0, ODD: 1} | {name: 2 for name in GRAPHS if name.startswith("small")}


def send(service, graphs):
    producer = service.broker.producer()
    for name, events in graphs.items():
        for event in events:
            producer.produce(service.input, json.dumps(timed(event)), name, SHARD_OF[name])
    assert producer.flush(60) == 0


def timed(event):
    return {"time": 1_700_000_000} | event


def ask(accrete, store, *question):
    return json.loads(accrete("query", "--store", store, *question).stdout)


def serve(accrete, store, *options):
    return Server(accrete.start("serve", "--store", store, "--http", 0, *options))


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*") if path.name != "lock.mdb"}


@pytest.fixture(scope="module")
def made(accrete, broker, tmp_path_factory):
    """A folder that a run has left, and a store from a replay of each of three of its graphs."""
    service = Service(accrete, broker, tmp_path_factory.mktemp("reading"))
    broker.create(service.input, SHARDS)
    send(service, GRAPHS)
    service.run("--graph-per-key")
    alone = {name: service.store.with_name(f"alone-{n}") for n, name in enumerate(["north", "south", ODD])}
    for name, store in alone.items():
        accrete("replay", "-", "--store", store, stdin="".join(json_lines(map(timed, GRAPHS[name]))))
    return SimpleNamespace(service=service, folder=service.store, alone=alone)


@pytest.fixture
def folder(made, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(made.folder, tmp_path / "folder")


def test_a_named_graph_reads_like_a_store_of_its_own(accrete, made):
    commands = [("export", form) for form in ("members", "edges", "changes", "graphml")]
    commands += [("query", "stats"), ("query", "top"), ("query", "node", "a"), ("query", "community", 1)]
    for name, alone in made.alone.items():
        for command in commands:
            named = accrete(*command, "--store", made.folder, "--graph", name).stdout
            assert named == accrete(*command, "--store", alone).stdout, (name, command)
    assert "'north'" in accrete("verify", "--store", made.folder, "--graph", "north").stderr


def test_the_graphs_are_listed_counted_and_verified(accrete, made):
    first = ask(accrete, made.folder, "graphs")
    rest = ask(accrete, made.folder, "graphs", "--offset", first["next_offset"])
    listed = first["graphs"] + rest["graphs"]
    assert [(each["graph"], each["shard"], each["edges"]) for each in listed] == [
        (name, SHARD_OF[name], len(GRAPHS[name])) for name in sorted(GRAPHS)
    ]
    assert (first["total"], len(first["graphs"]), rest["next_offset"]) == (len(GRAPHS), 100, None)
    found = ask(accrete, made.folder, "graphs", "--match", "th", "--limit", 1)
    assert (found["matched"], [each["graph"] for each in found["graphs"]]) == (2, ["north"])

    totals = ask(accrete, made.folder, "stats")
    assert (totals["graphs"], totals["shards"], totals["unreadable_shards"]) == (len(GRAPHS), SHARDS, 0)
    for field in ("events", "changes", "nodes", "edges", "communities"):
        assert totals[field] == sum(each[field] for each in listed)
    assert totals["settings"] == ask(accrete, made.alone["north"], "stats")["settings"]
    verified = accrete("verify", "--store", made.folder).stderr
    assert f"is sound: {len(GRAPHS)} graphs, {totals['nodes']} nodes" in verified


def test_the_wrong_kind_of_store_is_refused_and_left_as_it_was(accrete, made, folder, tmp_path):
    single, before = made.alone["north"], contents(folder)
    moved = shutil.copytree(folder / "shard-0", tmp_path / "moved")
    run = made.service.arguments()[:-2]
    for command, store, status, cause in [
        (("query", "top"), folder, 2, "give --graph NAME (`accrete query graphs` lists them)"),
        (("export", "members"), folder, 2, "give --graph NAME"),
        (("export", "members", "--graph", "west"), folder, 1, "no graph 'west' here"),
        (("query", "stats", "--graph", "north"), single, 2, "is for a single one"),
        (("serve", "--http", 0, "--graph", "north"), single, 2, "is for a single one"),
        (("query", "graphs"), single, 2, "holds a single graph"),
        (("query", "stats"), folder / "shard-0", 2, "is one shard"),
        (("replay", "-", "--append"), folder, 2, "only `run --graph-per-key`"),
        (("replay", "-", "--append"), folder / "shard-0", 2, "is one shard"),
        (("replay", "-", "--append"), f"{folder}/shard-7/", 2, "is one shard"),
        (("replay", "-", "--append"), moved, 1, "is a shard"),
        (run, folder, 2, "only `run --graph-per-key`"),
        ((*run, "--graph", "north"), folder / "new", 2, "is for a single one"),
        ((*run, "--graph-per-key"), single, 2, "a --store of their own"),
        (("backup", folder), single, 1, "holds a store already"),
        (("backup", single), folder, 1, "holds a store already"),
    ]:
        assert cause in accrete(*command, "--store", store, stdin="a b\n", status=status).stderr, command
    assert contents(folder) == before


def test_a_damaged_shard_spoils_only_its_own_graphs_and_any_backup(accrete, folder, tmp_path):
    (folder / "shard-1" / "data.mdb").write_bytes(b"")
    assert ask(accrete, folder, "stats", "--graph", "small-007")["edges"] == 1
    assert ask(accrete, folder, "graphs")["unreadable_shards"] == 1
    assert (
        "shard-1 is damaged" in accrete("query", "stats", "--store", folder, "--graph", ODD, status=1).stderr
    )
    assert "shard-1 is damaged" in accrete("verify", "--store", folder, status=1).stderr
    assert "shard-1 is damaged" in accrete("backup", "--store", folder, tmp_path / "copy", status=1).stderr
    assert contents(tmp_path / "copy") == {}


def test_each_graph_has_its_own_answers_over_http(accrete, made):
    server = serve(accrete, made.folder)
    for name, store in made.alone.items():
        alone = serve(accrete, store)
        for route, parameters in [("map", {}), ("timeline", {}), ("top", {}), ("node", {"id": "a"})]:
            assert server.ask(route, graph=name, **parameters) == alone.ask(route, **parameters)
        status = server.ask("status", graph=name)
        assert (status["graph"], status["shard"], status["event"]) == (
            name,
            SHARD_OF[name],
            len(GRAPHS[name]),
        )
        changes = alone.stream(after_seq=0).changes(status["seq"])
        assert server.stream(graph=name, after_seq=0).changes(status["seq"]) == changes
    assert "single graph" in alone.ask("top", 400, graph="north")["error"]

    # More graphs than the server keeps maps and timelines for.
    north = [server.ask(route, graph="north") for route in ("map", "timeline")]
    for name in [name for name in GRAPHS if name.startswith("small")][:40]:
        assert (
            server.ask("map", graph=name)["total"] == len(server.ask("timeline", graph=name)["changes"]) == 1
        )
    assert [server.ask(route, graph="north") for route in ("map", "timeline")] == north

    assert server.ask("graphs", match="th") == ask(accrete, made.folder, "graphs", "--match", "th")
    assert server.ask("stats") == ask(accrete, made.folder, "stats")
    assert "needs the parameter graph" in server.ask("changes", 400)["error"]
    assert "another instance" in server.ask("status", 404, graph="west")["error"]
    metrics = server.metrics()
    assert (metrics["graphs"], metrics["shards"]) == (len(GRAPHS), SHARDS)
    assert metrics["disk_bytes"] > 0
    assert "events_total" not in metrics


def test_the_server_follows_shards_that_come_and_go(accrete, made, folder):
    server = serve(accrete, folder, "--graph", "north")
    assert server.ask("map")["event"] == len(GRAPHS["north"])
    stream = server.stream()
    (folder / "shard-0").rename(folder / "shard-0.left")
    assert [(event["event"], "another instance" in event["data"]) for event in stream] == [("error", True)]
    server.ask("map", 404)
    assert server.ask("status", graph="")["graphs"] == len(GRAPHS) - 2
    accrete("export", "edges", "--store", folder, "--graph", "north", status=1)

    shutil.rmtree(folder / "shard-1")
    shutil.copytree(made.folder / "shard-0", folder / "shard-1")
    assert server.ask("status")["shard"] == 1
    server.ask("stats", 404, graph=ODD)
    server.stop()


def test_a_run_goes_on_from_a_backup_and_shows_a_graph_being_dropped(accrete, made, service, tmp_path):
    service.broker.create(service.input, SHARDS)
    send(service, {"north": GRAPHS["north"], ODD: GRAPHS[ODD]})
    service.run("--graph-per-key")
    accrete("backup", "--store", service.store, tmp_path / "copy")
    assert ask(accrete, tmp_path / "copy", "graphs") == ask(accrete, service.store, "graphs")

    service.store = tmp_path / "copy"
    server = Server(service.start("--graph-per-key", "--graph", ODD, "--http", 0))
    service.wait_for(lambda: server.ask("status", graph="").items() >= {("state", "running"), ("graphs", 2)})
    seq = server.wait_for(graph=ODD)["seq"]
    server.get("/readyz")
    stream = server.stream()
    send(service, {ODD: clique("yz"), "south": GRAPHS["south"]})
    assert [(change["seq"], change["type"]) for change in stream.changes(1)] == [(seq + 1, "born")]
    service.wait_for(lambda: server.ask("graphs")["total"] == 3)

    send(service, {ODD: [{"op": "drop_graph"}]})
    assert "was dropped" in list(stream)[-1]["data"]
    assert "was dropped" in server.ask("top", 404)["error"]
    service.wait_for(lambda: [each["graph"] for each in server.ask("graphs")["graphs"]] == ["north", "south"])
    send(service, {ODD: clique("uv")})
    service.wait_for(lambda: server.get("/api/status", None).status == 200)
    assert server.ask("status")["nodes"] == 2
    server.stop()


def test_the_page_lists_finds_and_keeps_a_graph(accrete, folder, page, complaints):
    address = serve(accrete, folder).url.geturl()
    links = page.locator("#graphs a")
    page.goto(address)
    expect(links).to_have_text(sorted(GRAPHS)[:50])
    expect(page.locator("#position")).to_have_text(f"{len(GRAPHS)} graphs on this instance")
    page.get_by_role("button", name="Next").click()
    expect(links).to_have_text(sorted(GRAPHS)[50:100])
    page.get_by_label("Graph name").fill("é &")
    expect(links).to_have_text([ODD])
    page.keyboard.press("Enter")
    expect(page.locator("#graph-name")).to_have_text(ODD)
    expect(page.locator("#nodes")).to_have_text("3")

    page.locator("#map a").click()
    expect(page).to_have_url(f"{address}?graph={quote(ODD, safe='')}#community=1")
    page.reload()
    expect(page.locator("#panel .members a")).to_have_count(3)

    (folder / "shard-1").rename(folder / "shard-1.left")
    expect(page.locator("#notice")).to_contain_text("another instance")
    expect(links.first).to_have_text("north")
    (folder / "shard-1.left").rename(folder / "shard-1")
    expect(page.locator("#map a")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()

    page.get_by_role("link", name="Graphs").click()
    page.get_by_label("Graph name").fill("th")
    page.get_by_role("link", name="south").click()
    expect(page.locator("#communities")).to_have_text("3")
    excuse(page, complaints, "404")


def test_a_standby_answers_from_its_own_store_and_says_what_it_is(service, tmp_path, page, complaints):
    service.feed(json_lines(map(timed, GRAPHS["north"])))
    active = Server(service.start("--http", 0))
    active.wait_for(state="running", event=12)
    service.store = tmp_path / "standby"
    standby = Server(service.start("--http", 0))
    seq = standby.wait_for(state="standby", event=12)["seq"]
    standby.get("/readyz")
    assert (active.metrics()["standby"], standby.metrics()["standby"]) == (0, 1)
    page.goto(standby.url.geturl())
    expect(page.locator("#state")).to_have_text("Standby")
    expect(page.locator("#notice")).to_contain_text("Another instance is running this graph")

    stream = standby.stream(after_seq=seq)
    service.feed(json_lines(map(timed, clique("pq"))))
    assert stream.changes(2) == active.stream(after_seq=seq).changes(2)
    assert standby.ask("node", id="p") == active.ask("node", id="p")
    active.stop()
    expect(page.locator("#state")).to_have_text("Live")
    expect(page.locator("#notice")).to_be_hidden()
    excuse(page, complaints, "503")
