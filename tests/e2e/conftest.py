"""Fixtures for the end-to-end tests: the built program and the folder of real data."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_S = 300


def unread_stderr(process):
    """Of a process that has ended."""
    if process.stderr is None or process.stderr.closed:
        return ""
    with open(process.stderr.fileno(), errors="replace", closefd=False) as stream:
        return stream.read()


class Program:
    """Runs accrete, with none of the caller's own ACCRETE_* variables."""

    def __init__(self, path):
        self.path = path
        self.started = []

    def command(self, arguments):
        return [str(self.path), *map(str, arguments)]

    def environment(self, extra):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ACCRETE_")}
        return inherited | {name: str(value) for name, value in (extra or {}).items()}

    def __call__(self, *arguments, stdin="", env=None, status=0):
        """Run to the end and check the exit status, unless `status` is None. Line ends stay as they are."""
        result = subprocess.run(
            self.command(arguments),
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=self.environment(env),
            capture_output=True,
            timeout=TIMEOUT_S,
            check=False,
        )
        done = subprocess.CompletedProcess(
            result.args, result.returncode, result.stdout.decode(), result.stderr.decode()
        )
        assert status in (None, done.returncode), f"exit status {done.returncode}: {done.stderr}"
        return done

    def start(self, *arguments, env=None, **popen_options):
        """Start in the background, by default with text pipes. It is killed when the test ends."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = pipes | {"encoding": "utf-8"} | popen_options
        process = subprocess.Popen(self.command(arguments), env=self.environment(env), **options)
        self.started.append(process)
        return process

    def end_started(self):
        """Pytest shows what this prints if the test has failed."""
        while self.started:
            process = self.started.pop()
            state = "was still running" if process.poll() is None else f"ended with {process.returncode}"
            process.kill()
            process.wait()
            print(f"{' '.join(process.args)}\n{state}; the rest of its stderr:\n{unread_stderr(process)}")


@pytest.fixture(scope="session")
def accrete():
    path = Path(os.environ.get("ACCRETE_BIN", ROOT / "build" / "accrete")).resolve()
    assert path.is_file(), f"{path} is missing: build it, or set ACCRETE_BIN"
    program = Program(path)
    yield program
    program.end_started()


@pytest.fixture(autouse=True)
def _end_started_programs(request):
    program = request.getfixturevalue("accrete") if "accrete" in request.fixturenames else None
    yield
    if program is not None:
        program.end_started()


@pytest.fixture(scope="session")
def data():
    path = Path(os.environ.get("ACCRETE_DATA", ROOT.parent / "shared" / "data")).resolve()
    assert path.is_dir(), f"{path} is missing: set ACCRETE_DATA to the folder of test data"
    return path
