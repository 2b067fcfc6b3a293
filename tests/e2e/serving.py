"""Starting the program with --http on a free loopback port, and talking to it."""

import http.client
import json
import re
import shutil
import subprocess
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from replaying import WAIT_S, read_until

PROMTOOL = Path(__file__).resolve().parents[2] / ".cache" / "promtool" / "usr" / "bin" / "promtool"


def address_in(stream):
    text = read_until(stream.fileno(), "listening on ")
    while not (found := re.search(r"listening on (\S+)\n", text)):
        text += read_until(stream.fileno(), "\n")
    return found[1]


class Server:
    """Of a process that was started with --http."""

    def __init__(self, process):
        self.process = process
        self.url = urlsplit(address_in(process.stderr))

    def connect(self):
        return http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=WAIT_S)

    def get(self, path, status=200, headers=None, method="GET"):
        """The response, with its text as `body`."""
        with closing(self.connect()) as connection:
            connection.request(method, path, headers=headers or {})
            response = connection.getresponse()
            response.body = response.read().decode()
        assert status in (None, response.status), response.body
        return response

    def ask(self, route, status=200, **parameters):
        return json.loads(self.get(f"/api/{route}?{urlencode(parameters)}", status).body)

    def wait_for(self, route="status", **wanted):
        deadline = time.monotonic() + WAIT_S
        while not wanted.items() <= (answer := self.ask(route)).items():
            assert time.monotonic() < deadline, f"{answer} never had {wanted}"
            time.sleep(0.02)
        return answer

    def send(self, lines):
        self.process.stdin.write("".join(lines))
        self.process.stdin.flush()

    def stream(self, headers=None, **parameters):
        connection = self.connect()
        connection.request("GET", f"/api/changes?{urlencode(parameters)}", headers=headers or {})
        response = connection.getresponse()
        assert (response.status, response.headers["Content-Type"]) == (200, "text/event-stream")
        return Stream(connection, response)

    def metrics(self):
        """Each sample by its name, once promtool has passed them."""
        text = self.get("/metrics").body
        command = [shutil.which("promtool") or PROMTOOL, "check", "metrics"]
        check = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        assert check.returncode == 0, check.stderr
        return {name: float(value) for name, value in re.findall(r"^accrete_(\S+) (\S+)$", text, re.M)}

    def stop(self):
        """Returns the rest of stderr."""
        self.process.terminate()
        log = self.process.stderr.read()
        assert self.process.wait(WAIT_S) == 0, log
        return log


class Stream:
    def __init__(self, connection, response):
        self.connection, self.response = connection, response

    def __iter__(self):
        """The fields of each server-sent event that has data."""
        fields = {}
        while line := self.response.readline().decode():
            if line != "\n":
                name, value = line.removesuffix("\n").split(": ", 1)
                fields[name] = value
                continue
            if "data" in fields:
                yield fields
            fields = {}

    def changes(self, count):
        found = []
        for _, event in zip(range(count), self, strict=False):
            found.append(json.loads(event["data"]))
            assert int(event["id"]) == found[-1]["seq"]
        return found

    def close(self):
        self.response.close()
        self.connection.close()
