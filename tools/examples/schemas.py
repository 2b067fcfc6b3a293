"""Compiles Accrete's .proto files with protoc, and imports the result.

An application would run `protoc --python_out` once, in its build, and import the modules as usual.
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

# One folder up when installed, and two in the source tree.
PROTO = next(up / "proto" for up in Path(__file__).resolve().parents if (up / "proto").is_dir())


def load(name: str) -> ModuleType:
    """The module for proto/<name>.proto."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["protoc", f"--proto_path={PROTO}", f"--python_out={folder}", f"{name}.proto"]
        subprocess.run(command, check=True)
        sys.path.insert(0, folder)
        try:
            return importlib.import_module(f"{name}_pb2")
        finally:
            sys.path.remove(folder)
