"""Readers beside a busy writer: they see whole events, and neither slow nor dead ones bloat the store."""

import csv
import io
import itertools
import os
import signal
import threading

import pytest

from faulting import fault
from replaying import WAIT_S, changes_in, fold, members_of, random_lines, read_until, stats_of, stored_changes


class Writer:
    """A running replay that is sent one commit at a time."""

    def __init__(self, accrete, store, *options):
        self.store, self.rounds = store, 0
        self.process = accrete.start("replay", "-", "--append", "--store", store, *options)

    def send(self, text):
        """Returns once the text is committed, which a last edge between new nodes shows."""
        self.rounds += 1
        feeder = threading.Thread(target=self.write, args=[f"{text}mark{self.rounds}. end{self.rounds}.\n"])
        feeder.start()
        read_until(self.process.stdout.fileno(), f'"mark{self.rounds}."')
        feeder.join()

    def write(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def growth(self, commits=100):
        """In pages for each commit. Without reuse, even the smallest commit takes more than five."""
        before = (self.store / "data.mdb").stat().st_blocks
        for _ in range(commits):
            self.send("")
        return ((self.store / "data.mdb").stat().st_blocks - before) / 8 / commits


def untimed(lines):
    return "".join(line.rsplit(" ", 1)[0] + "\n" for line in lines)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def test_a_reader_during_merges_sees_only_whole_events(accrete, store, tmp_path):
    writer = Writer(accrete, store)
    writer.send("")
    enough = threading.Event()

    def merge_cliques():
        for number in itertools.takewhile(lambda _: not enough.is_set(), itertools.count()):
            pairs = sorted(
                itertools.combinations(range(12), 2), key=lambda pair: pair[0] // 4 != pair[1] // 4
            )
            for start in range(0, len(pairs), 11):
                writer.send("".join(f"{number}-{u} {number}-{v}\n" for u, v in pairs[start : start + 11]))

    busy = threading.Thread(target=merge_cliques)
    busy.start()
    tables, histories, copies = set(), set(), []
    try:
        while len(histories) < 15 and busy.is_alive():
            tables.add(accrete("export", "--store", store, "members").stdout)
            histories.add(stored_changes(accrete, store))
            accrete("verify", "--store", store)
            copies.append(tmp_path / f"copy{len(copies)}")
            accrete("backup", "--store", store, copies[-1])
        assert busy.is_alive()
    finally:
        enough.set()
        busy.join()

    whole = stored_changes(accrete, store)
    changes = changes_in(whole)
    assert sum(change["type"] == "merged" for change in changes) > 0
    members, after_events = {}, set()
    for change in changes:
        members |= dict.fromkeys(change.get("nodes", []), change.get("to"))
        if change.get("last"):
            after_events.add(hash(frozenset(members.items())))
    for table in tables:
        rows = [(node, int(community)) for node, community in list(csv.reader(io.StringIO(table)))[1:]]
        assert len(dict(rows)) == len(rows)
        assert hash(frozenset(rows)) in after_events
    for copy in copies:
        accrete("verify", "--store", copy)
        history = stored_changes(accrete, copy)
        assert fold(changes_in(history)) == members_of(accrete, copy)
        histories.add(history)
    for history in histories:
        assert whole.startswith(history)
        assert changes_in(history)[-1]["last"]


def test_a_killed_reader_stops_holding_pages(accrete, store, tmp_path):
    writer = Writer(accrete, store)
    writer.send(untimed(random_lines(100_000)))
    # Its third mapping, after LMDB's two, is made while it loads the graph.
    plan = fault(accrete, "mmap", 3, "stop-before", tmp_path / "mark")
    reader = accrete.start("verify", "--store", store, env=plan)
    assert os.WIFSTOPPED(os.waitpid(reader.pid, os.WUNTRACED)[1])
    assert writer.growth() > 3
    reader.send_signal(signal.SIGKILL)
    reader.wait()
    assert writer.growth() < 1


@pytest.mark.parametrize("what", ["changes", "members"])
def test_an_export_that_nobody_reads_holds_no_pages(accrete, store, what):
    writer = Writer(accrete, store)
    writer.send(untimed(random_lines(100_000)))
    writer.growth(commits=50)  # The first merges take room too.
    expected = accrete("export", "--store", store, what).stdout
    reader = accrete.start("export", "--store", store, what)
    printed = read_until(reader.stdout.fileno(), "\n")
    assert writer.growth() < 2
    assert reader.poll() is None
    assert printed + reader.stdout.read() == expected
    assert reader.wait(WAIT_S) == 0


def test_an_export_that_the_history_limit_overtakes_says_so(accrete, store):
    def replay(name, *options):
        pairs = "".join(f"{name}{number:04000} {name}-{number:04000}\n" for number in range(4000))
        accrete("replay", "-", "--append", "--store", store, "--quiet", *options, stdin=pairs)

    replay("a")
    last_seq = stats_of(accrete, store)["changes"]
    reader = accrete.start("export", "--store", store, "changes")
    printed = read_until(reader.stdout.fileno(), "\n")
    replay("b", "--history", "1MiB")
    seqs = [change["seq"] for change in changes_in(printed + reader.stdout.read())]
    assert reader.wait(WAIT_S) == 1
    assert "raise --history" in reader.stderr.read()
    assert seqs == list(range(1, len(seqs) + 1))
    assert len(seqs) < last_seq
