"""Instances of `accrete run` on a stream of chaos.py, to be killed, frozen and replaced."""

import itertools
import json
import os
import re
import signal
from pathlib import Path

from chaos import OPTIONS, Stream
from faulting import fault
from kafka_broker import wait_for
from replaying import WAIT_S, stats_of

SEED = int(os.environ.get("CHAOS_SEED", "1"))

BEGIN = "rd_kafka_begin_transaction"
OFFSETS = "rd_kafka_send_offsets_to_transaction"
COMMIT = "rd_kafka_commit_transaction"
STEPS = list(itertools.product(("store_commit", BEGIN, OFFSETS, COMMIT), ("kill-before", "kill-after")))

# One small batch for each fetch, so that a backlog lasts for many commits.
SLOWLY = ("-X", "max.partition.fetch.bytes=1000")
LASTING = ("-X", f"session.timeout.ms={2 * WAIT_S * 1000}")  # No test outlasts this place in the group.


class Instance:
    """One `accrete run`, with an optional fault. It logs to a file, as a full pipe would block it."""

    numbers = itertools.count(1)

    def __init__(self, service, *options, plan=None, store=None):
        """`store` is a name, for a store beside the service's own."""
        self.accrete = service.accrete
        self.store = service.store.with_name(store) if store else service.store
        self.log = service.store.with_name(f"run-{next(self.numbers)}.log")
        env = {}
        if plan:
            # The leak checker cannot tell who allocates through the preloaded library.
            env = {"ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
            env |= fault(service.accrete, *plan, self.log.with_suffix(".reached"))
        with self.log.open("w") as log:
            self.process = service.start(
                *OPTIONS, *options, "--store", self.store, env=env, stdin=None, stdout=log, stderr=log
            )

    def has_said(self, text):
        return text in self.log.read_text()

    def says(self, text):
        wait_for(lambda: self.has_said(text), self.process)

    def has_events(self, count):
        """A store has no answer before it is made, or while it takes a snapshot in."""

        def events():
            answer = self.accrete("query", "--store", self.store, "stats", status=None)
            return answer.returncode == 0 and json.loads(answer.stdout)["events"]

        wait_for(lambda: events() == count, self.process)

    def freezes(self):
        """Wait until it stops itself, or has ended."""
        states = os.WSTOPPED | os.WEXITED | os.WNOWAIT | os.WNOHANG
        return wait_for(lambda: os.waitid(os.P_PID, self.process.pid, states)).si_code == os.CLD_STOPPED

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def ends_with(self, *statuses):
        assert self.process.wait(WAIT_S) in statuses, self.log.read_text()
        return self.process.returncode

    def reaches_end(self, service, stream):
        self.has_events(stream.events)
        service.running = self.process
        service.wait_for_offsets(*stream.ends)

    def stop(self):
        self.process.terminate()
        self.ends_with(0)

    def peak_mebibytes(self):
        assert self.process.poll() is None, self.log.read_text()
        return (
            int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1]) >> 10
        )


def stored_events(service):
    return stats_of(service.accrete, service.store)["events"]


def begun(service, partitions):
    """A stream of which the service has read a little, so that there is a store to ask."""
    stream = Stream(service, partitions, SEED)
    stream.load(100)
    service.run(*OPTIONS)
    return stream
