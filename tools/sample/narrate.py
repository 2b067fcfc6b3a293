"""Tells the story of a trace in plain words: narrate.py TRACE < CHANGES.

An event with a `note`, a field that the engine ignores, opens a chapter. All that is said about communities
comes from the engine's changes, and the lists of members are kept as any subscriber would keep them.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def describe(change: Record) -> str:
    match change:
        case {"type": "moved", "nodes": nodes, "from": 0, "to": to}:
            return f"{', '.join(nodes)} into #{to}"
        case {"type": "moved", "nodes": nodes, "from": origin, "to": 0}:
            return f"{', '.join(nodes)} out of #{origin}"
        case {"type": "moved", "nodes": nodes, "from": origin, "to": to}:
            reason = f", drawn by {change['by']}" if "by" in change else ""
            return f"{', '.join(nodes)} from #{origin} to #{to}{reason}"
        case {"type": "merged", "community": community, "into": into}:
            return f"#{community} into #{into}"
        case {"type": "split", "community": community, "parts": parts}:
            return f"#{community} into " + " and ".join(f"#{part}" for part in parts)
        case _:
            return f"#{change['community']}"


def tell(events: list[Record], changes: list[Record], members: defaultdict[int, set[str]]) -> None:
    operations = Counter(event["op"] for event in events)
    print(f"\n{events[0]['time'][:10]}  {events[0]['note']}")
    print("  in   " + ", ".join(f"{count} x {op}" for op, count in operations.items()))
    lines = [f"{change['type']:7}{describe(change)}" for change in changes]
    print("  out  " + ("\n       ".join(lines) or "nothing"))
    for change in changes:
        if change["type"] == "moved":
            members[change["from"]].difference_update(change["nodes"])
            members[change["to"]].update(change["nodes"])
    groups = (f"#{key} {' '.join(sorted(names))}" for key, names in sorted(members.items()) if key and names)
    print("  now  " + " | ".join(groups))


def main(trace: Path) -> None:
    events = [json.loads(line) for line in trace.read_text().splitlines()]
    changes = [json.loads(line) for line in sys.stdin]
    starts = [index for index, event in enumerate(events) if "note" in event]
    members: defaultdict[int, set[str]] = defaultdict(set)
    for start, end in zip(starts, [*starts[1:], len(events)], strict=True):
        tell(events[start:end], [change for change in changes if start < change["event"] <= end], members)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
