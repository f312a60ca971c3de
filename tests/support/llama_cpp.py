"""Runs llama.cpp's server on loopback, for the oracles."""

import json
import os
import socket
import subprocess
import time
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

# Its usual 16-bit cache would blur the comparison.
OPTIONS = "--device none --threads 1 --parallel 1 --ctx-size 256 --flash-attn off --cache-type-k f32 --cache-type-v f32"
OPTIONS += " --offline --no-warmup --fit off --cache-ram 0"


def server_program() -> Path:
    if "LULLWORK_LLAMA_CPP" in os.environ:
        return Path(os.environ["LULLWORK_LLAMA_CPP"]) / "llama-server"
    reason = "Set LULLWORK_LLAMA_CPP to the folder of llama.cpp's programs, as ./run oracles does."
    raise FileNotFoundError(reason) if os.environ.get("CI") == "true" else unittest.SkipTest(reason)


@contextmanager
def llama_server(model: Path) -> Iterator[Callable[..., dict]]:
    """Gives a function that posts its keywords to a route."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def post(route: str, **body: object) -> dict:
        connection = HTTPConnection("127.0.0.1", port, timeout=120)
        try:
            connection.request("POST", route, json.dumps(body), {"Content-Type": "application/json"})
            answer = json.loads(connection.getresponse().read())
            if "error" in answer:
                raise ConnectionError(f"llama.cpp refused {route}: {answer['error']}")
            return answer
        finally:
            connection.close()

    def is_ready() -> bool:
        with suppress(ConnectionError):
            return "tokens" in post("/tokenize", content="")
        return False

    log = model.with_suffix(".log")
    arguments = [server_program(), "--model", model, "--host", "127.0.0.1", "--port", str(port), *OPTIONS.split()]
    with log.open("w") as output, subprocess.Popen(arguments, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_ready():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(
                        f"llama.cpp did not load {model.name}: {log.read_text(errors='replace')[-3000:]}"
                    )
                time.sleep(0.05)
            yield post
        finally:
            server.kill()
