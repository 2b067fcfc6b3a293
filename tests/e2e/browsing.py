"""What the tests of the live view share: an engine that they feed, and the errors that they expect."""

import itertools
import re
import subprocess

from replaying import json_lines
from serving import Server


def excuse(page, complaints, pattern):
    """Chromium logs each request that fails. The page is closed first, so that no more can follow."""
    page.close()
    expected = re.compile(f"Failed to load resource.*({pattern})")
    complaints[:] = itertools.filterfalse(expected.match, complaints)


def clique(names):
    return [{"src": a, "dst": b} for a, b in itertools.combinations(names, 2)]


class Engine(Server):
    """A replay of a live pipe, so that the test decides what has happened so far."""

    def __init__(self, accrete, store, port=0, env=None):
        command = ["replay", "-", "--store", store, "--quiet", "--http", port]
        super().__init__(accrete.start(*command, stdout=subprocess.DEVNULL, env=env))
        self.store = store
        self.address = self.url.geturl()
        self.events = 0

    def feed(self, events):
        """One event a minute."""
        timed = [{"time": 1_700_000_000 + 60 * n} | event for n, event in enumerate(events, self.events)]
        self.events += len(events)
        self.send(json_lines(timed))
