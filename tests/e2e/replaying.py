"""Making traces, and reading what the program prints, for the tests that need no broker."""

import csv
import io
import json
import os
import random
import select

WAIT_S = 120


def random_lines(count, seed=1):
    """Timed edges, mostly within groups of 20 nodes, as lines of `u v time`."""
    rng = random.Random(seed)
    nodes = max(40, count // 5)
    lines = []
    for time in range(count):
        u = rng.randrange(nodes)
        v = u - u % 20 + rng.randrange(20) if rng.random() < 0.9 else rng.randrange(nodes)
        lines.append(f"{u} {v} {1_700_000_000 + time}\n")
    return lines


def write(path, lines):
    path.write_bytes("".join(lines).encode())
    return path


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def changes_in(text):
    return [json.loads(line) for line in text.split("\n") if line]


def fold(changes):
    """The membership that a subscriber gets from the `moved` changes alone."""
    members = {}
    for change in changes:
        if change["type"] == "moved":
            for node in change["nodes"]:
                assert members.pop(node, 0) == change["from"]
                if change["to"] != 0:
                    members[node] = change["to"]
    return members


def exported_rows(accrete, store, what, header):
    rows = list(csv.reader(io.StringIO(accrete("export", "--store", store, what).stdout, newline="")))
    assert rows[0] == header
    return rows[1:]


def members_of(accrete, store):
    rows = exported_rows(accrete, store, "members", ["node", "community"])
    members = {node: int(community) for node, community in rows}
    assert len(members) == len(rows)
    return members


def edges_of(accrete, store):
    return exported_rows(accrete, store, "edges", ["src", "dst", "weight"])


def stored_changes(accrete, store, *options):
    return accrete("export", "--store", store, "changes", *options).stdout


def stats_of(accrete, store):
    return json.loads(accrete("query", "--store", store, "stats").stdout)


def read_until(descriptor, marker):
    """Read a running program's output until it holds `marker`. Fails rather than hangs."""
    received = b""
    while marker.encode() not in received:
        assert select.select([descriptor], [], [], WAIT_S)[0], f"no {marker} after {received[-200:]}"
        chunk = os.read(descriptor, 1 << 16)
        assert chunk, f"the output ended without {marker}"
        received += chunk
    return received.decode()


def finish(process):
    """Wait for a started program, leaving its stdin open, and return the rest of its stdout and stderr."""
    out, err = process.stdout.read(), process.stderr.read()
    process.wait(WAIT_S)
    return out, err
