"""Replaying traces through the engine: results, forms of input, bad input, pipes and terminals."""

import csv
import gzip
import io
import os
import pty
import re
import signal
from datetime import UTC, datetime

import pytest

from replaying import (
    changes_in,
    edges_of,
    finish,
    fold,
    json_lines,
    members_of,
    random_lines,
    read_until,
    stats_of,
    stored_changes,
    write,
)

LAST = '"last":true}\n'


def test_a_real_stream_with_removals_ends_with_its_last_snapshot(accrete, data, tmp_path):
    store = tmp_path / "store"
    done = accrete("replay", data / "as-733.csv.gz", "--store", store)

    expected = set()
    with gzip.open(data / "as-733.csv.gz", "rt") as file:
        for row in csv.DictReader(file):
            apply = expected.add if row["op"] == "add_edge" else expected.discard
            apply(frozenset((row["src"], row["dst"])))
    edges = edges_of(accrete, store)
    assert len(edges) == 12_572
    assert {frozenset(edge[:2]) for edge in edges} == {pair for pair in expected if len(pair) == 2}

    accrete("verify", "--store", store)
    changes = changes_in(done.stdout)
    assert [change["seq"] for change in changes] == list(range(1, len(changes) + 1))
    assert fold(changes) == members_of(accrete, store)
    assert stored_changes(accrete, store) == done.stdout
    assert re.fullmatch(r"accrete: 267043 events in .*, 12572 edges, .*\n", done.stderr)


def test_a_store_and_quiet_change_nothing_but_where_changes_go(accrete, tmp_path):
    trace = write(tmp_path / "trace", random_lines(20_000))
    printed = accrete("replay", trace).stdout
    assert printed
    assert accrete("replay", trace, "--store", tmp_path / "store", "--quiet").stdout == ""
    assert stored_changes(accrete, tmp_path / "store") == printed


def iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat()


# The text before the edges, the line for one edge, and the options that the form needs.
FORMS = {
    "hash comments": ("# A graph\n# of nodes\n", lambda u, v, t: f"{u}\t{v}\t{t}\n", []),
    "percent comments": ("% A graph\n\n", lambda u, v, t: f"{u} {v} {t}\r\n", []),
    "csv": ("src,dst,time\n", lambda u, v, t: f"{u},{v},{t}\n", []),
    "spreadsheet": ("\ufefftime,dst,src,op\r\n", lambda u, v, t: f'{iso(t)},"{v}","{u}",add_edge\r\n', []),
    "tsv with a title": (
        "Payments in May\n\nFROM\tTO\tTIMESTAMP\n",
        lambda u, v, t: f"{u}\t{v}\t{t}\n\n",
        [],
    ),
    "semicolons": (
        "Source;Target;Timestamp;Weight\r\n;;;\r\n",
        lambda u, v, t: f"{u};{v};{iso(t + 19800)[:19]}+05:30;1,0\r\n",
        [],
    ),
    "carriage returns": ("src,dst,time\r", lambda u, v, t: f"{u},{v},{t}\r", []),
    "konect": ("% sym unweighted\n% 500 100 100\n", lambda u, v, t: f"{u} {v} 1 {t}\n", []),
    "json lines": ("", lambda u, v, t: json_lines([{"src": u, "dst": str(v), "time": t}]), []),
    "positions": ("", lambda u, v, t: f"{t} x {u} {v} y\n", ["--columns", "time,-,src,dst"]),
    "milliseconds": ("", lambda u, v, t: f"{u} {v} {t}000\n", ["--time-unit", "ms"]),
    "json paths": (
        "",
        lambda u, v, t: json_lines([{"payer": {"id": u}, "payee": {"id": v}, "ts": t}]),
        ["--columns", "src=payer.id,dst=payee.id,time=ts"],
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_trace_gives_the_same_changes(accrete, tmp_path, form):
    lines = random_lines(500)
    expected = accrete("replay", write(tmp_path / "plain", lines)).stdout
    assert expected
    head, line_of, options = FORMS[form]
    text = (head + "".join(line_of(*map(int, line.split())) for line in lines)).encode()
    for content in (text, gzip.compress(text)):
        (tmp_path / "trace").write_bytes(content)
        assert accrete("replay", tmp_path / "trace", *options).stdout == expected
        assert accrete("replay", "-", *options, stdin=content).stdout == expected


def test_sort_puts_a_trace_in_order_of_time(accrete):
    lines = random_lines(500)
    expected = accrete("replay", "-", "--window", "100s", stdin="".join(lines)).stdout
    backwards = "".join(reversed(lines))
    assert accrete("replay", "-", "--window", "100s", "--sort", stdin=backwards).stdout == expected
    assert "--sort" in accrete("replay", "-", "--window", "100s", stdin=backwards, status=1).stderr


def test_a_window_without_times_stops_even_with_skip_bad(accrete):
    done = accrete("replay", "-", "--window", "1d", "--skip-bad", stdin="a b\nb c\n", status=1)
    assert ":1: " in done.stderr
    assert "--window" in done.stderr
    assert done.stdout == ""


def test_an_empty_trace_gives_an_empty_store(accrete, tmp_path):
    assert accrete("replay", "-", "--store", tmp_path).stdout == ""
    accrete("verify", "--store", tmp_path)
    assert members_of(accrete, tmp_path) == {}
    assert stats_of(accrete, tmp_path)["modularity"] == 0


def test_ids_come_back_intact(accrete, tmp_path):
    ids = ["7", "007", str(2**53 + 1), str(2**64 - 1), "https://example.org/" + "p" * 580, "東京", "Ελλάδα"]
    ids += [
        "a,b",
        'say "hi"',
        "two\nlines",
        "cr\r",
        " padded ",
        "#tag",
        "// note",
        "%d",
        "=1+1",
        "back\\slash",
        "x" * 4096,
    ]
    events = [{"src": node, "dst": "hub"} for node in ids] + [{"src": "hub", "dst": 2**64 - 1}]
    done = accrete("replay", "-", "--store", tmp_path / "first", stdin=json_lines(events))
    members = members_of(accrete, tmp_path / "first")
    assert set(members) == {*ids, "hub"}
    assert fold(changes_in(done.stdout)) == members

    exported = accrete("export", "--store", tmp_path / "first", "edges").stdout
    accrete("replay", "-", "--store", tmp_path / "second", stdin=exported)
    assert set(members_of(accrete, tmp_path / "second")) == {*ids, "hub"}


def test_long_ids_survive_the_way_to_the_engine(accrete, tmp_path):
    ids = [f"n{number:04000}" for number in range(1000)]
    trace = write(tmp_path / "trace", (f"{u} {v}\n" for u, v in zip(ids[::2], ids[1::2], strict=True)))
    assert set(fold(changes_in(accrete("replay", trace).stdout))) == set(ids)


@pytest.mark.parametrize(
    ("line", "cause"),
    [(b"c\0d,e", "NUL"), (b"c\xff,e", "UTF-8"), (b"c" * 4097 + b",e", "4,?096")],
    ids=["nul", "utf-8", "long"],
)
def test_a_bad_id_is_refused_with_the_reason(accrete, line, cause):
    done = accrete("replay", "-", stdin=b"src,dst\na,b\n" + line + b"\n", status=1)
    assert re.search(f":3: .*{cause}", done.stderr)


@pytest.mark.parametrize("weight", ["0", "-1", "NaN", "inf", "1e308"])
def test_a_bad_weight_is_refused_with_the_reason(accrete, weight):
    done = accrete("replay", "-", stdin=f"src,dst,weight\na,b,2\nc,d,{weight}\n", status=1)
    assert re.search(":3: .*weight", done.stderr)
    assert set(fold(changes_in(done.stdout))) == {"a", "b"}


def test_skip_bad_goes_on_and_counts(accrete, tmp_path):
    lines = random_lines(10_000)
    spoiled = [line + ("a b never\n" if number % 400 == 399 else "") for number, line in enumerate(lines)]
    trace = write(tmp_path / "trace", spoiled)
    done = accrete("replay", trace, "--skip-bad", "--store", tmp_path / "store")
    assert done.stdout == accrete("replay", "-", stdin="".join(lines)).stdout
    assert f"{trace}:401: " in done.stderr
    assert "25 skipped" in done.stderr
    assert len(done.stderr.splitlines()) < 25
    assert stats_of(accrete, tmp_path / "store")["skipped"] == 25


@pytest.mark.parametrize("date", ["24.11.2023", "11/24/2023"])
def test_dates_in_a_local_form_are_not_skipped_into_an_empty_result(accrete, tmp_path, date):
    trace = write(tmp_path / "trace", ["src,dst,time\n", f"a,b,{date}\n", f"b,c,{date}\n"])
    message = accrete("replay", trace, status=1).stderr
    assert "must be ISO 8601" in message and "Unix" in message and "--skip-bad" not in message
    replay = ("replay", trace, "--skip-bad", "--store", tmp_path / "store")
    last = accrete(*replay, status=1).stderr.splitlines()[-1]
    assert "every line was skipped" in last and f"{trace}:2: time '{date}'" in last
    assert "has been skipped" in accrete(*replay, status=1).stderr


def test_a_resumed_replay_may_skip_all_that_is_left(accrete, tmp_path):
    replay = ("replay", write(tmp_path / "trace", ["a b 1\n", "c d noon\n"]), "--store", tmp_path / "store")
    assert "--skip-bad" in accrete(*replay, status=1).stderr
    assert "1 skipped" in accrete(*replay, "--skip-bad").stderr


def test_a_sorted_replay_does_not_claim_to_have_stored_the_earlier_lines(accrete, tmp_path):
    trace = write(tmp_path / "trace", ["src,dst,time,weight\n", "a,b,1,1\n", "c,d,2,much\n"])
    message = accrete("replay", trace, "--sort", "--store", tmp_path / "store", status=1).stderr
    assert "mend the line" in message and "store holds" not in message


def test_a_mistyped_column_under_a_title_is_the_one_blamed(accrete):
    text = "Payments in November\npayer,payee,paid_at\na,b,1\n"
    done = accrete("replay", "-", "--columns", "src=payer,dst=payee,time=payed_at", stdin=text, status=1)
    assert "payed_at" in done.stderr and "paid_at" in done.stderr


def test_a_cut_off_gzip_file_is_reported(accrete, tmp_path):
    packed = gzip.compress("".join(random_lines(10_000)).encode())
    (tmp_path / "trace.gz").write_bytes(packed[: len(packed) // 2])
    assert "trace.gz" in accrete("replay", tmp_path / "trace.gz", "--skip-bad", status=1).stderr


def test_a_wrong_path_leaves_no_store(accrete, tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        assert str(path) in accrete("replay", path, "--store", tmp_path / "store", status=1).stderr
        assert not (tmp_path / "store").exists()


def test_a_live_pipe_is_answered_line_by_line_and_only_once_durable(accrete, tmp_path):
    process = accrete.start("replay", "-", "--store", tmp_path)
    printed = ""
    for number in range(5):
        process.stdin.write(f"a{number} b{number}\n")
        process.stdin.flush()
        printed += read_until(process.stdout.fileno(), LAST)
        assert f"a{number}" in printed
        assert stored_changes(accrete, tmp_path) == printed
    assert str(tmp_path) in accrete("replay", "-", "--store", tmp_path, "--append", status=1).stderr
    process.send_signal(signal.SIGTERM)
    assert "5 events" in finish(process)[1]
    assert process.returncode == 0


def test_a_bad_line_ends_a_live_pipe_that_stays_open(accrete):
    process = accrete.start("replay", "-")
    process.stdin.write("a b 1\nc d never\n")
    process.stdin.flush()
    out, err = finish(process)
    assert process.returncode == 1
    assert ":2: " in err
    assert set(fold(changes_in(out))) == {"a", "b"}


def test_speed_holds_events_back_until_they_are_due(accrete, tmp_path):
    trace = write(tmp_path / "trace", ["a b 1000\n", "c d 1010\n", "e f 1000000\n"])
    process = accrete.start("replay", trace, "--speed", "100")
    printed = read_until(process.stdout.fileno(), '"d"')
    process.send_signal(signal.SIGINT)
    out, err = finish(process)
    assert set(fold(changes_in(printed + out))) == set("abcd")
    assert "stopped before the end" in err


def test_a_terminal_gets_a_bar_that_the_summary_replaces(accrete, tmp_path):
    trace = write(tmp_path / "trace", ["a b 1000\n", "c d 1000000\n"])
    screen, terminal = pty.openpty()
    with io.FileIO(screen), io.FileIO(terminal):
        process = accrete.start("replay", trace, "--speed", "1", "--quiet", stderr=terminal)
        assert re.search(r"\r\[[#-]+\] +\d+%  1 events", read_until(screen, "communities"))
        process.send_signal(signal.SIGINT)
        assert "\r\x1b[Kaccrete: " in read_until(screen, "modularity")


def unwritable(kind):
    if kind == "full disk":
        return open("/dev/full", "wb")
    reading, writing = os.pipe()
    os.close(reading)
    return open(writing, "wb")


@pytest.mark.parametrize("kind", ["full disk", "closed pipe"])
def test_a_write_error_is_reported_and_leaves_the_store_whole(accrete, tmp_path, kind):
    trace = write(tmp_path / "trace", random_lines(50_000))
    store = tmp_path / "store"
    commands = [["replay", trace], ["query", "stats"], ["export", "--help"]]
    commands += [["export", what] for what in ("members", "edges", "changes")]
    for command in commands:
        with unwritable(kind) as stdout:
            process = accrete.start(*command, "--store", store, stdout=stdout)
        assert "cannot write to standard output" in process.communicate()[1]
        assert process.returncode == 1
    accrete("verify", "--store", store)
    accrete("replay", trace, "--store", store, "--quiet")
    assert stored_changes(accrete, store) == accrete("replay", trace).stdout


def test_changes_never_land_in_the_store_when_stdout_is_closed(accrete, tmp_path):
    process = accrete.start("replay", "-", "--store", tmp_path, preexec_fn=lambda: os.close(1))
    assert "cannot write to standard output" in process.communicate("a b\n")[1]
    accrete("verify", "--store", tmp_path)
