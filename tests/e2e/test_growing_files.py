"""A file that is read while it is being written, and so may end in the middle of a line."""

import os

import pytest

from replaying import edges_of, stats_of

TEXT = "1 2\n2 3\n3 456\n456 1\n"
CUT = TEXT.index("56")
EDGES = {frozenset(line.split()) for line in TEXT.splitlines()}


@pytest.fixture
def trace(tmp_path):
    return tmp_path / "trace"


@pytest.fixture
def replay(accrete, tmp_path, trace):
    return lambda *options, status=0: accrete(
        "replay", trace, "--store", tmp_path / "store", *options, status=status
    )


@pytest.fixture
def edges(accrete, tmp_path):
    return lambda: {frozenset(row[:2]) for row in edges_of(accrete, tmp_path / "store")}


@pytest.mark.parametrize("options", [[], ["--sort"]])
@pytest.mark.parametrize("cut", [2, CUT - 1, CUT])
def test_a_line_that_is_being_written_is_left_for_the_next_run(accrete, trace, replay, cut, options):
    with trace.open("w") as writer:
        writer.write(TEXT[:cut])
        writer.flush()
        first = replay(*options)
        assert "still being written" in first.stderr
        writer.write(TEXT[cut:])
    assert first.stdout + replay(*options).stdout == accrete("replay", trace).stdout


def test_a_finished_file_needs_no_last_line_break(trace, replay, edges):
    for text in (TEXT[: TEXT.index("\n456")], TEXT.rstrip()):
        trace.write_text(text)
        assert "still being written" not in replay().stderr
    assert edges() == EDGES
    with trace.open("a"):
        assert replay().stdout == ""


def test_a_file_that_is_open_but_long_at_rest_counts_as_finished(trace, replay, edges):
    trace.write_text(TEXT.rstrip())
    os.utime(trace, (0, 0))
    with trace.open("a"):
        replay()
    assert edges() == EDGES


def test_a_cut_line_that_was_applied_is_named_and_can_be_passed(accrete, tmp_path, trace, replay, edges):
    trace.write_text(TEXT[:CUT])
    replay()
    trace.write_text(TEXT)
    refused = replay(status=1)
    assert "record 3 " in refused.stderr
    assert "--append" in refused.stderr
    replay("--append")
    assert edges() == EDGES | {frozenset("34")}
    trace.write_text(TEXT + "7 8\n")
    replay()
    assert stats_of(accrete, tmp_path / "store")["events"] == 6


def test_a_cut_line_that_was_skipped_is_applied_once_whole(accrete, trace, replay):
    trace.write_text(TEXT[: CUT - 2])
    printed = replay("--skip-bad").stdout
    trace.write_text(TEXT)
    assert printed + replay().stdout == accrete("replay", trace).stdout


def test_another_file_is_not_taken_for_one_with_a_cut_line(trace, replay):
    trace.write_text(TEXT[:CUT])
    replay()
    trace.write_text("9 " + TEXT[2:])
    assert "does not start with" in replay(status=1).stderr
