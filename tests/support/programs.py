"""Runs the built programs for the oracles and benchmarks."""

import json
import os
import subprocess
import sys
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN = ROOT / "build" / "bin"


def shared_data(name: str) -> Path:
    path = Path(os.environ.get("LULLWORK_TEST_DATA", ROOT.parent / "shared" / "data")) / name
    if path.exists():
        return path
    reason = f"{path} is absent. Set LULLWORK_TEST_DATA to the folder of public test data."
    raise FileNotFoundError(reason) if os.environ.get("CI") == "true" else unittest.SkipTest(reason)


def command(*arguments: object) -> list[str]:
    return [str(BIN / "lullwork"), *map(str, arguments)]


def lullwork(*arguments: object) -> Any:  # noqa: ANN401
    """The JSON that a command prints."""
    done = subprocess.run(command(*arguments, "--json"), capture_output=True, text=True, timeout=1800, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"lullwork {arguments[0]} failed: {done.stderr}")
    return json.loads(done.stdout)


@contextmanager
def serving(project: Path) -> Iterator[str]:
    """Serves the project on loopback, and gives its invite link."""
    arguments = command("serve", project, "--listen", "127.0.0.1:0", "--json")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield json.loads(server.stdout.readline())["link"]
        finally:
            server.terminate()


@contextmanager
def trainer(*options: str) -> Iterator[Callable[[dict, dict[str, Path], Path], dict]]:
    """A trainer on the CPU, as a function that runs a job and gives its last event."""
    arguments = [BIN / "lullwork-trainer", *(() if "--threads" in options else ("--threads", "1")), *options]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(job: dict, files: dict[str, Path], output: Path) -> dict:
            paths = {name: str(path) for name, path in files.items()}
            request = {"version": 1, "job": job, "files": paths, "output_folder": str(output)}
            print(json.dumps(request), file=process.stdin, flush=True)
            for event in map(json.loads, process.stdout):
                if event["event"] == "done":
                    return event
                if event["event"] == "failed":
                    raise RuntimeError(event["message"])
            raise RuntimeError("The trainer ended without an answer.")

        yield run


def run_trainer(job: dict, files: dict[str, Path], output: Path, *options: str) -> dict:
    with trainer(*options) as run:
        return run(job, files, output)


def peak_memory(*arguments: object) -> int:
    """In bytes, of the command or of its trainer, whichever took more."""
    # A process begins with its parent's peak, so a small one stands between.
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return 1024 * int(subprocess.check_output([sys.executable, "-c", measure, *command(*arguments)]))
