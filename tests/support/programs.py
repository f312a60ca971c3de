"""Runs the built programs for the oracles and benchmarks."""

import json
import os
import subprocess
import unittest
from collections.abc import Iterator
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


def run_trainer(job: dict, files: dict[str, Path], output: Path, *options: str) -> dict:
    """Runs one job on the CPU, and gives the trainer's last event."""
    request = {"version": 1, "job": job, "files": {k: str(v) for k, v in files.items()}, "output_folder": str(output)}
    arguments = [BIN / "lullwork-trainer", "--threads", "1", *options]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as trainer:
        print(json.dumps(request), file=trainer.stdin, flush=True)
        for event in map(json.loads, trainer.stdout):
            if event["event"] == "done":
                return event
            if event["event"] == "failed":
                raise RuntimeError(event["message"])
    raise RuntimeError("The trainer ended without an answer.")
