"""A store that cannot be used is refused with its cause, and is left as it was."""

import os
import random
import shutil
import signal

import pytest

from replaying import random_lines, read_until, write

PAGE = 4096
LINES = random_lines(3000)
READERS = [["verify"], ["query", "stats"], ["export", "members"], ["export", "edges"], ["export", "changes"]]


@pytest.fixture(scope="module")
def original(accrete, tmp_path_factory):
    """Written by several runs, so that it has rows that overlay each other."""
    folder = tmp_path_factory.mktemp("original")
    for end in (1000, 2000, 2500):
        accrete("replay", write(folder / "trace", LINES[:end]), "--store", folder / "store")
    accrete("backup", "--store", folder / "store", folder / "compact")
    write(folder / "trace", LINES)
    return folder


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original / "compact", tmp_path / "store")


@pytest.fixture
def assert_refused(accrete, original, store, tmp_path):
    def check(content, *causes):
        (store / "data.mdb").write_bytes(content)
        for command in [*READERS, ["replay", original / "trace"], ["backup", tmp_path / "copy"]]:
            done = accrete(*command, "--store", store, status=1)
            assert all(cause in done.stderr for cause in (str(store), *causes)), done.stderr
            assert done.stdout == ""
            assert (store / "data.mdb").read_bytes() == content
        assert not (tmp_path / "copy").exists()

    return check


def test_a_store_in_use(accrete, original, store):
    owner = accrete.start("replay", "-", "--append", "--store", store)
    owner.stdin.write("x y\n")
    owner.stdin.flush()
    read_until(owner.stdout.fileno(), '"last":true')
    # Stopped, it still holds the store, and any change would be the second writer's.
    owner.send_signal(signal.SIGSTOP)
    os.waitpid(owner.pid, os.WUNTRACED)
    before = (store / "data.mdb").read_bytes()
    refused = accrete("replay", original / "trace", "--store", store, status=1)
    assert f"store {store}: it is in use by another process" in refused.stderr
    assert (store / "data.mdb").read_bytes() == before
    owner.kill()
    owner.wait()
    accrete("replay", "-", "--append", "--store", store, stdin="y z\n")


def test_an_empty_data_file(assert_refused):
    assert_refused(b"", "is empty", "good copy")


@pytest.mark.parametrize("length", [1, 100, PAGE, PAGE + 200, 2 * PAGE, 5 * PAGE + 1, -PAGE, -1])
def test_a_truncated_data_file(assert_refused, store, length):
    assert_refused((store / "data.mdb").read_bytes()[:length], "is truncated", "good copy")


def test_another_kind_of_file(assert_refused):
    assert_refused("".join(LINES).encode(), "not an LMDB file", "good copy")


def test_a_newer_format(assert_refused, store):
    content = (store / "data.mdb").read_bytes()
    assert content.count(b"format1") == 1
    assert_refused(content.replace(b"format1", b"format3"), "format '3'", "newer release")


def test_a_page_count_that_overflows(assert_refused, store):
    content = bytearray((store / "data.mdb").read_bytes())
    content[PAGE + 136 + 7] ^= 1  # The top byte of the last page's number, in LMDB's second meta page.
    assert_refused(content, "is damaged")


def test_a_flipped_bit_never_gives_a_wrong_answer(accrete, store):
    """LMDB trusts its own page headers, so damage there may crash a reader, but must not mislead it."""
    content = (store / "data.mdb").read_bytes()
    commands = [["export", "members"], ["export", "changes"]]
    right = [accrete(*command, "--store", store).stdout for command in commands]
    rng = random.Random(1)
    noticed = 0
    for _ in range(300):
        # The headers and keys are at the two ends of a page.
        offset = rng.choice([rng.randrange(PAGE), rng.randrange(32), PAGE - 1 - rng.randrange(200)])
        place = rng.randrange(2, len(content) // PAGE) * PAGE + offset
        damaged = bytearray(content)
        damaged[place] ^= 1 << rng.randrange(8)
        (store / "data.mdb").write_bytes(damaged)
        for command, answer in zip(commands, right, strict=True):
            done = accrete(*command, "--store", store, status=None)
            assert done.stdout == answer if done.returncode == 0 else answer.startswith(done.stdout), place
            if done.returncode == 1:
                assert str(store) in done.stderr
                noticed += 1
            elif done.returncode != 0:
                assert offset < 32 or offset >= PAGE - 200, place
        assert (store / "data.mdb").read_bytes() == damaged
    assert noticed > 100
