"""Reads and writes blobs of rollouts as docs/protocol.md describes them, and has a trainer generate some."""

import json
import struct
import tempfile
from collections.abc import Callable
from pathlib import Path

from tests.support import formats


def write_prompts(prompts: list[list[int]]) -> bytes:
    groups = [struct.pack(f"<qI{len(ids)}HI", number, len(ids), *ids, 0) for number, ids in enumerate(prompts)]
    return struct.pack("<4sIqII", b"LWRO", 1, 0, 2, len(prompts)) + b"".join(groups)


def read_answers(data: bytes) -> list[list[list[int]]]:
    """Gives the ids of each answer of each group."""
    magic, version, _, id_bytes, group_count = struct.unpack_from("<4sIqII", data)
    assert (magic, version) == (b"LWRO", 1)
    place = 24

    def number(size: int) -> int:
        nonlocal place
        place += size
        return int.from_bytes(data[place - size : place], "little")

    def ids() -> list[int]:
        return [number(id_bytes) for _ in range(number(4))]

    groups = []
    for _ in range(group_count):
        place += 8
        ids()
        groups.append([])
        for _ in range(number(4)):
            place += 8
            groups[-1].append(ids())
            place += 2 * len(groups[-1][-1])
    assert place == len(data)
    return groups


def generate(run: Callable, project: Path, prompts: int | list[list[int]], settings: dict) -> list[list[list[int]]]:
    """Answers these prompts, or this many of the project's own, with the project's first weights."""
    prepared = json.loads((project / "prepared.json").read_text())
    files = {blob.name: blob for blob in (project / "blobs").iterdir() if blob.is_file()}
    with tempfile.TemporaryDirectory() as name:
        output = Path(name)
        shard, count = prepared["training"][0]["hash"], prompts
        if not isinstance(prompts, int):
            files[shard], count = output / "prompts", len(prompts)
            files[shard].write_bytes(write_prompts(prompts))
        job = {"kind": "rollout", "model": formats.whole_model(project, prepared["first_weights"]), "seed": 0}
        job |= {"prompts": [{"shard": shard, "first": 0, "count": count}], "first_number": 0}
        run(job | settings, files, output)
        return read_answers((output / "rollouts").read_bytes())
