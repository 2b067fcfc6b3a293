"""What the tests of generate, predict and score share."""

import json
from collections import defaultdict


def flags(**options):
    return [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]


def generate(accrete, model, **options):
    return [json.loads(line) for line in accrete("generate", model, *flags(**options)).stdout.splitlines()]


def predict(accrete, model, *trace, **options):
    return json.loads(accrete("predict", model, *trace, "--json", *flags(**options)).stdout)


def column(rows, x, key):
    return {row[x]: row[key] for row in rows}


def read_truth(path):
    header, *rows = path.read_text().splitlines()
    assert header == "node,community"
    truth = dict(row.split(",") for row in rows)
    assert len(truth) == len(rows)
    return truth


def final_graph(events):
    """Each node's neighbours. Fails on a loop, a repeat, or the removal of what is absent."""
    neighbours = defaultdict(set)
    for event in events:
        op = event.get("op", "add_edge")
        if op == "add_node":
            assert event["node"] not in neighbours
            neighbours[event["node"]] = set()
        elif op == "remove_node":
            for other in neighbours.pop(event["node"]):
                neighbours[other].remove(event["node"])
        elif op == "add_edge":
            src, dst = event["src"], event["dst"]
            assert src != dst and dst not in neighbours[src]
            neighbours[src].add(dst)
            neighbours[dst].add(src)
        else:
            neighbours[event["src"]].remove(event["dst"])
            neighbours[event["dst"]].remove(event["src"])
    return dict(neighbours)
