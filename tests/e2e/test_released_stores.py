"""Stores written by each released format still open, whole, and can be fed further.

Each folder in released/ holds a trace, and stores of it with what `export` printed at the time. Never rewrite
one: add a folder for a new format.
"""

import gzip
from pathlib import Path

import pytest

from replaying import stats_of

STORES = sorted(Path(__file__).parent.glob("released/*/*/data.mdb.gz"))


def test_there_are_stores_to_open():
    assert STORES


@pytest.mark.parametrize("packed", STORES, ids=lambda path: "/".join(path.parts[-3:-1]))
def test_a_released_store_opens_whole_and_resumes(accrete, tmp_path, packed):
    store = tmp_path / "store"
    store.mkdir()
    (store / "data.mdb").write_bytes(gzip.decompress(packed.read_bytes()))
    accrete("verify", "--store", store)
    for what in ("members", "edges", "changes"):
        then = gzip.decompress((packed.parent / f"{what}.gz").read_bytes()).decode()
        assert sorted(accrete("export", "--store", store, what).stdout.splitlines()) == sorted(
            then.splitlines()
        )

    events = stats_of(accrete, store)["events"]
    grown = tmp_path / "grown.jsonl"
    grown.write_text((packed.parents[1] / "trace.jsonl").read_text() + '{"src":"new","dst":"newer"}\n')
    assert '"nodes":["new' in accrete("replay", grown, "--store", store).stdout
    assert stats_of(accrete, store)["events"] == events + 1
    accrete("verify", "--store", store)
