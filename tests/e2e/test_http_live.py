"""The HTTP server beside a running engine. tools/test also runs the first test under ThreadSanitizer."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from replaying import WAIT_S, changes_in, random_lines, stats_of, write
from serving import Server

LINES = random_lines(6000)


@pytest.fixture(scope="module")
def printed(accrete):
    return accrete("replay", "-", stdin="".join(LINES)).stdout


@pytest.fixture
def piped(accrete):
    return lambda *options, **more: Server(
        accrete.start("replay", "-", "--quiet", "--http", 0, *options, **more)
    )


def test_many_clients_follow_a_running_engine(piped, printed):
    server, changes = piped(), changes_in(printed)
    assert (server.ask("status")["event"], server.ask("map")["communities"]) == (0, [])
    stream = server.stream()
    with ThreadPoolExecutor(6) as pool:
        followed = pool.submit(stream.changes, len(changes))
        pages = [
            pool.submit(server.wait_for, route, event=len(LINES)) for route in ("map", "map", "top", "status")
        ]
        pages.append(pool.submit(server.wait_for, "timeline", seq=len(changes)))
        for end in range(500, len(LINES) + 1, 500):
            server.send(LINES[end - 500 : end])
            server.wait_for(event=end)
        assert followed.result() == changes
        assert {page.result()["seq"] for page in pages} == {len(changes)}
    server.stop()
    assert list(stream) == []


def test_shared_answers_follow_the_store_and_keep_to_their_questions(piped):
    server = piped()
    for count in (1, 2):
        server.send(f"{count}{n:03} {count}{n:03}0\n" for n in range(100))
        server.wait_for("top", total=100 * count)
    # More questions than there are places for their answers.
    for limit in [*range(1, 100)] * 2:
        assert len(server.ask("top", limit=limit)["communities"]) == limit
    server.ask("community", 404, id=201)
    server.send(["new pair\n"])
    server.wait_for(communities=201)
    assert server.ask("community", id=201)["size"] == 2


def test_metrics_follow_the_engine(piped):
    server = piped("--skip-bad")
    server.send([*LINES, "a b noon\n"])
    status = server.wait_for(state="running", event=len(LINES), lag=0, dead_letters=1)
    server.get("/readyz")
    metrics = server.metrics()
    assert (metrics["events_total"], metrics["dead_letters_total"], metrics["lag"]) == (len(LINES), 1, 0)
    assert metrics["modularity"] == pytest.approx(status["modularity"])
    assert 0 < metrics["delay_seconds"] <= metrics["commit_delay_seconds_sum"]
    assert min(metrics[name] for name in ("memory_bytes", "disk_bytes", "moves_total")) > 0
    assert {"event_rate", "churn"} <= metrics.keys()
    assert (status["brokers_up"], metrics.get("brokers_up")) == (None, None)


def test_the_rate_and_the_churn_rise_with_the_input(piped):
    server, lines = piped(), random_lines(200_000)
    for start in range(0, len(lines), 200):
        server.send(lines[start : start + 200])
        status = server.wait_for(event=start + 200)
        if status["rate"] > 0 and status["churn"] > 0:
            return
    pytest.fail(f"no rate in {status}")


def test_lag_counts_what_a_blocked_output_holds_back(accrete, tmp_path):
    trace = write(tmp_path / "trace", LINES)
    server = Server(accrete.start("replay", trace, "--http", 0))
    # The changes are more than a pipe holds, so their commit cannot be published yet.
    status = server.wait_for(progress=1)
    assert (status["lag"] > 0, status["state"] == "ended") == (True, False)
    server.process.stdout.read()
    server.wait_for(state="ended", lag=0, rate=0)


def test_a_client_that_reads_nothing_holds_nothing_back(piped):
    server = piped("--history", "1MiB")
    stalled = server.stream()
    # Far more than the sockets hold, and than the history.
    server.send(f"{n:a>2000} {n:b>2000}\n" for n in range(8000))
    server.wait_for(event=8000)
    server.send(["last one\n"])
    server.wait_for(event=8001)
    *events, last = stalled
    assert [int(event["id"]) for event in events] == list(range(1, len(events) + 1))
    assert (last["event"], "--history" in json.loads(last["data"])["error"]) == ("error", True)
    server.get("/api/changes", 410, {"Last-Event-ID": str(len(events))})


def test_a_replay_goes_on_serving_after_its_end(accrete, tmp_path, printed):
    trace, scratch = write(tmp_path / "trace", LINES), tmp_path / "scratch"
    scratch.mkdir()
    server = Server(accrete.start("replay", trace, "--http", 0, env={"TMPDIR": scratch}))
    assert server.process.stdout.read() == printed
    status = server.ask("status")
    assert (status["state"], status["event"], status["progress"]) == ("ended", len(LINES), 1)
    assert server.ask("node", id=7)["degree"] > 0
    server.process.kill()
    server.process.wait(WAIT_S)
    assert list(scratch.iterdir()) == []


def test_a_replay_exits_when_told_to_or_after_an_error(accrete, tmp_path, printed):
    assert accrete("replay", "-", "--http", 0, "--exit-at-end", stdin="".join(LINES)).stdout == printed
    assert (
        "store holds" not in accrete("replay", "-", "--http", 0, stdin="a b 1\nc d noon\n", status=1).stderr
    )
    assert (
        "TMPDIR" in accrete("replay", "-", "--http", 0, env={"TMPDIR": tmp_path / "absent"}, status=1).stderr
    )


def test_serve_follows_a_store_that_another_process_writes(accrete, tmp_path, printed):
    changes = changes_in(printed)
    accrete("replay", write(tmp_path / "trace", LINES[:10]), "--store", tmp_path / "store")
    server = Server(
        accrete.start("serve", "--store", tmp_path / "store", "--http", 0, stdout=subprocess.DEVNULL)
    )
    seq, stream = stats_of(accrete, tmp_path / "store")["seq"], server.stream()
    accrete("replay", write(tmp_path / "trace", LINES), "--store", tmp_path / "store")
    assert stream.changes(len(changes) - seq) == changes[seq:]
    server.wait_for("map", event=len(LINES))


def test_shared_answers_are_fresh_once_a_replay_has_ended(piped):
    server = piped()
    server.send(["a b\n"])
    server.wait_for("map", event=1)
    server.send(["c d\n"])
    server.process.stdin.close()
    status = server.wait_for(state="ended")
    assert (server.ask("map")["event"], server.ask("timeline")["seq"]) == (2, status["seq"])


def test_serve_notices_that_its_store_was_made_again(accrete, tmp_path):
    store = tmp_path / "store"
    accrete("replay", "-", "--store", store, stdin="a b\n")
    server = Server(accrete.start("serve", "--store", store, "--http", 0))
    server.get("/readyz")
    shutil.rmtree(store)
    accrete("replay", "-", "--store", store, stdin="c d\n")
    assert "deleted or replaced" in server.ask("stats", 503)["error"]
    server.get("/readyz", 503)
    server.get("/healthz")
