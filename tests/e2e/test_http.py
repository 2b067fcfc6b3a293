"""The HTTP server on a finished store: its answers, and who may have them."""

import json
import socket
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from replaying import (
    WAIT_S,
    changes_in,
    edges_of,
    json_lines,
    members_of,
    random_lines,
    stats_of,
    stored_changes,
)
from serving import Server

PAGE = Path(__file__).resolve().parents[2] / "connectors" / "http" / "page"
TOKEN = "correct-horse-battery-staple"
ODD_IDS = ["<img src=x>", "../a b+c&d=%00#\n", "é" * 2048]
PRIVATE = ["node?id=7", "community?id=1", "top", "stats", "status", "map", "timeline", "changes"]
PRIVATE = [*(f"/api/{route}" for route in PRIVATE), "/metrics"]


@pytest.fixture(scope="module")
def store(accrete, tmp_path_factory):
    path = tmp_path_factory.mktemp("store")
    accrete("replay", "-", "--store", path, stdin="".join(random_lines(25_000)))
    odd = json_lines({"src": "7", "dst": each} for each in ODD_IDS)
    accrete("replay", "-", "--store", path, "--append", stdin=odd)
    return path


@pytest.fixture
def server(accrete, store):
    return Server(accrete.start("serve", "--store", store, "--http", 0))


@pytest.fixture(scope="module")
def changes(accrete, store):
    return changes_in(stored_changes(accrete, store))


def test_the_api_and_the_command_give_the_same_answers(accrete, store, server):
    community = server.ask("node", id="7")["community"]
    for route, parameters in (
        *(("node", {"id": each}) for each in ODD_IDS),
        ("node", {"id": "7", "limit": 2}),
        ("node", {"id": "7", "at": "2023-11-15T01:00+01:00"}),
        ("community", {"id": community, "offset": 2, "limit": 3}),
        ("community", {"id": community, "at": 1_700_020_000}),
        ("top", {"by": "density", "min_size": 5, "max_size": 30, "limit": 4}),
        ("top", {"by": "growth", "born_after": 1_700_000_500, "born_before": 1_700_005_000}),
        ("stats", {}),
    ):
        words = [v if k == "id" else f"--{k.replace('_', '-')}={v}" for k, v in parameters.items()]
        printed = accrete("query", "--store", store, route, *words).stdout
        assert server.ask(route, **parameters) == json.loads(printed)


@pytest.mark.parametrize(
    ("path", "status", "named"),
    [
        ("/api/node?id=nobody", 404, "no node 'nobody'"),
        ("/api/community?id=99999999", 404, "no community"),
        ("/api/node", 400, "parameter id"),
        ("/api/node?id", 400, "id expects"),
        ("/api/node?id=7%00x", 400, "NUL"),
        ("/api/node?id=%ff", 400, "UTF-8"),
        ("/api/node?id=" + "x" * 4097, 400, "4096"),
        ("/api/node?id=7&at=noon", 400, "'noon'"),
        ("/api/top?minsize=3", 400, "'minsize'"),
        ("/api/top?by=age", 400, "size or density or growth"),
        ("/api/top?limit=99999999999999999999", 400, "limit"),
        ("/api/timeline?limit=201", 400, "200"),
        ("/api/changes?type=grown", 400, "'grown'"),
        ("/api/changes?after_seq=99999999", 400, "not from this store"),
        ("/../CMakeLists.txt", 404, "no such route"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_named(server, path, status, named):
    response = server.get(path, status)
    assert named in json.loads(response.body)["error"].replace(",", "")
    assert response.headers["Content-Type"] == "application/json"


def test_the_map_has_the_largest_communities_and_their_links(accrete, store, server):
    members, answer = members_of(accrete, store), server.ask("map")
    assert answer["communities"] == server.ask("top", limit=200)["communities"]
    assert answer["total"] == len(set(members.values()))
    shown = {each["community"] for each in answer["communities"]}
    pairs = ({members[u], members[v]} for u, v, _ in edges_of(accrete, store))
    links = Counter(tuple(sorted(pair)) for pair in pairs if len(pair & shown) == 2)
    strongest = sorted(links.items(), key=lambda link: (-link[1], link[0]))[:1000]
    assert [((link["a"], link["b"]), link["edges"]) for link in answer["links"]] == strongest
    assert len(links) > 1000


def test_the_timeline_has_the_latest_of_the_story(server, changes):
    story = [change for change in changes if change["type"] != "moved"]
    assert server.ask("timeline") == {"seq": len(changes), "changes": story[-100:]}
    assert server.ask("timeline", after_seq=story[-4]["seq"])["changes"] == story[-3:]
    assert server.ask("timeline", after_seq=len(changes))["changes"] == []
    for size in (1, 4, 16):
        large = [change for change in story if change["size"] >= size]
        assert server.ask("timeline", min_size=size, limit=200)["changes"] == large[-200:] != []


def test_a_stream_resumes_by_seq(server, changes):
    assert server.stream(after_seq=0).changes(len(changes)) == changes
    assert server.stream(after_seq=70).changes(3) == changes[70:73]
    assert server.stream({"Last-Event-ID": "90"}, after_seq=70).changes(3) == changes[90:93]
    server.get("/api/changes", 400, {"Last-Event-ID": "latest"})


def test_a_stream_filters_as_export_does(accrete, store, server):
    filters = [{"type": "merged,split", "min_size": 5}, {"node": "7"}, {"community": 3}]
    streams = [server.stream(after_seq=0, **each) for each in filters]
    for stream, each in zip(streams, filters, strict=True):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in each.items()]
        expected = changes_in(stored_changes(accrete, store, *options))
        assert stream.changes(len(expected)) == expected != []
    server.stop()


def test_streams_are_limited_and_leave_room_for_questions(server):
    streams = [server.stream() for _ in range(64)]
    assert "64 streams" in server.ask("changes", 503)["error"]
    server.ask("top")
    streams.pop().close()
    deadline = time.monotonic() + WAIT_S
    while server.get("/api/changes", None, method="HEAD").status == 503:
        assert time.monotonic() < deadline, "a closed stream kept its place"
        time.sleep(0.05)
    server.stop()


def test_status_and_metrics_of_a_store(accrete, store, server):
    stats, status, metrics = stats_of(accrete, store), server.ask("status"), server.metrics()
    assert (status["state"], status["rate"], status["lag"]) == ("stored", None, None)
    for name in ("nodes", "edges", "communities", "modularity"):
        assert status[name] == stats[name] == pytest.approx(metrics[name])
    assert metrics["disk_bytes"] == status["disk"] == (store / "data.mdb").stat().st_blocks * 512
    assert "lag" not in metrics
    assert server.get("/healthz").body == server.get("/readyz").body == "ok\n"


def test_the_page_is_built_in_and_locked_down(server):
    for path in PAGE.iterdir():
        assert server.get(f"/{path.name}").body == path.read_text()
    assert server.get("/").headers["Content-Type"] == "text/html; charset=utf-8"
    for response in (server.get("/"), server.get("/api/top"), server.get("/nothing", 404)):
        policy = dict(rule.split(" ", 1) for rule in response.headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in response.headers


def test_it_only_reads_and_keeps_connections_open(server):
    for method in ("POST", "PUT", "DELETE", "OPTIONS"):
        assert server.get("/api/stats", 405, method=method).headers["Allow"] == "GET, HEAD"
    assert server.get("/api/stats", method="HEAD").body == ""
    assert server.get("/api/changes", method="HEAD").body == ""
    with closing(server.connect()) as connection:
        connection.request("GET", "/api/stats")
        assert not connection.getresponse().will_close


def test_a_foreign_host_is_refused(server):
    assert server.url.hostname == "127.0.0.1"
    for host in ("localhost", "LOCALHOST:9000", "127.0.0.1:80", "[::1]:8080", "[::1]"):
        server.get("/api/stats", headers={"Host": host})
    for host in (
        "site.example",
        "localhost.example:80",
        "127.0.0.1.example",
        "192.0.2.1",
        "[::]",
        "",
        "x" * 99,
    ):
        server.get("/api/stats", 403, {"Host": host})
    for path in ("/", *PRIVATE):
        server.get(path, 403, {"Host": "site.example"})


def test_a_token_guards_all_data_and_is_never_shown(accrete, store):
    server = Server(accrete.start("serve", "--store", store, "--http", 0, env={"ACCRETE_HTTP_TOKEN": TOKEN}))
    for path in PRIVATE:
        assert server.get(path, 401).headers["WWW-Authenticate"] == "Bearer"
        server.get(path, headers={"Authorization": f"bearer {TOKEN}", "Host": "graph.example"}, method="HEAD")
    for wrong in (TOKEN, "Bearer", *(f"Bearer {each}" for each in (TOKEN[:-1], TOKEN * 2, TOKEN.upper()))):
        assert TOKEN not in server.get("/api/stats", 401, {"Authorization": wrong}).body
    for path in ("/", "/healthz", "/readyz"):
        assert TOKEN not in server.get(path).body
    assert TOKEN not in server.url.geturl() + server.stop()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        # These addresses are set aside for documentation, so no machine could listen on them.
        (["--http", "192.0.2.1:8080"], "needs a token"),
        (["--http", "[2001:db8::1]:8080"], "needs a token"),
        (["--http", "65536"], "expects a port"),
        (["--http", "localhost"], "expects a port"),
        (["--http", "graph.example:80"], "expects a port"),
        (["--http", "0", "--http-token", "hunter2"], "16 to 1024"),
        (["--http", "0", "--http-token", "hunter2 " * 3], "no spaces"),
        (["--http", "0", "--http-token", "my", "hunter2"], "not shown"),
    ],
)
def test_a_wrong_address_or_token_leaves_no_store(accrete, tmp_path, options, named):
    log = accrete("replay", "-", "--store", tmp_path / "store", "--exit-at-end", *options, status=2).stderr
    assert named in log
    assert "hunter2" not in log
    assert not (tmp_path / "store").exists()


def test_a_port_in_use_and_a_missing_store_are_named(accrete, store, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert (
            "in use" in accrete("serve", "--store", store, "--http", taken.getsockname()[1], status=1).stderr
        )
    assert "absent" in accrete("serve", "--store", tmp_path / "absent", "--http", 0, status=1).stderr


def test_head_of_the_changes_has_nothing_after_its_headers(server):
    with socket.create_connection((server.url.hostname, server.url.port), WAIT_S) as connection:
        connection.sendall(b"HEAD /api/changes HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        with connection.makefile("rb") as answer:
            head, body = answer.read().split(b"\r\n\r\n", 1)
    assert (head.split()[1], b"text/event-stream" in head, body) == (b"200", True, b"")
