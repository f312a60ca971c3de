"""Trains projects with real volunteer processes and in one process, and measures what each run costs."""

import itertools
import json
import resource
import sqlite3
import tempfile
import tomllib
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from tests.bench.counting_relay import CountingRelay
from tests.bench.crowd import VolunteerSlot, run_crowd
from tests.bench.targets import note, require
from tests.support import formats
from tests.support.programs import lullwork, run_trainer, serving, shared_data

TOKENS = 2_048_000
EVEN = (1, 1, 1, 1)
_scratch = tempfile.TemporaryDirectory(prefix="lullwork-methods-")


@dataclass
class Run:
    project: Path
    status: dict
    slots: list[VolunteerSlot]
    bytes_up: int
    bytes_down: int

    @property
    def loss(self) -> float:
        return self.status["full"]["loss"]


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch.name))


def new_project(method: str, settings: dict | None = None, model: object = "nano", data: Path | None = None) -> Path:
    project = new_folder() / "project"
    # A twin would take a volunteer's place in its round.
    values = {"tokens": TOKENS, "trust.checks": "off"} | (settings or {})
    arguments = [word for key, value in values.items() for word in ("--set", f"{key}={value}")]
    data = data or shared_data("corpora/tinyshakespeare.txt")
    lullwork("init", project, "--data", data, "--model", model, "--method", method, *arguments)
    return project


def processor_seconds() -> float:
    """Returns the processor time of all child processes that have ended, and of their children."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def files_of(project: Path) -> dict[str, Path]:
    return {blob.name: blob for blob in (project / "blobs").iterdir()}


def prepared(project: Path) -> dict:
    return json.loads((project / "prepared.json").read_text())


def first_rows(project: Path, part: str, count: int) -> list[dict]:
    ranges = []
    for shard in itertools.cycle(prepared(project)[part]):
        if count <= 0:
            break
        ranges.append({"shard": shard["hash"], "first": 0, "count": min(count, shard["rows"])})
        count -= shard["rows"]
    return ranges


def baseline_job(project: Path) -> dict:
    settings = tomllib.loads((project / "project.toml").read_text())
    recipe = settings["recipe"]
    steps = -(-settings["tokens"] // (recipe["rows_per_step"] * settings["model"]["context"]))
    warmup, decay = max(1, recipe["warmup_steps"]), max(1, recipe["decay_share"] * steps)
    return {
        "kind": "baseline",
        "model": formats.whole_model(project, prepared(project)["first_weights"]),
        "rows": first_rows(project, "training", steps * recipe["rows_per_step"]),
        "held_out": first_rows(project, "held_out", sum(shard["rows"] for shard in prepared(project)["held_out"])),
        "rate_scales": [min(1, (step + 1) / warmup) * min(1, (steps - step) / decay) for step in range(steps)],
        "optimiser": recipe,
    }


@cache
def in_one_process(project: Path) -> tuple[float, float, Path]:
    """Trains with the project's recipe and rows. Returns the loss, the processor seconds and the weights."""
    folder, before = new_folder(), processor_seconds()
    loss = run_trainer(baseline_job(project), files_of(project), folder)["scores"]["loss"]
    seconds = processor_seconds() - before
    note(f"one process: loss {loss:.4f}, {seconds:.0f} processor seconds")
    return loss, seconds, folder / "weights"


@cache
def nano_in_one_process() -> tuple[float, float, Path]:
    return in_one_process(new_project("sync"))


def trained(what: str, project: Path, paces: tuple[float, ...] = EVEN, alone_seconds: float | None = None) -> Run:
    """Trains a project to its end. The processor seconds are those of the server and the volunteers together."""
    alone_seconds = alone_seconds or nano_in_one_process()[1]
    before = processor_seconds()
    with serving(project) as link, CountingRelay(link) as relay:
        slots = run_crowd(relay.link, project.parent, paces)
    seconds = processor_seconds() - before
    run = Run(project, lullwork("status", project), slots, relay.counted["up"], relay.counted["down"])
    require(run.status["tokens"] == run.status["target_tokens"], f"{what} aggregates all of its tokens")
    note(
        f"{what}: loss {run.loss:.4f} after {run.status['tokens']:,} tokens; {run.bytes_up / 1e6:.1f} MB up, "
        f"{run.bytes_down / 1e6:.1f} MB down; {seconds:.0f} processor seconds, "
        f"{seconds / alone_seconds:.1f} times one process"
    )
    return run


@cache
def default() -> Run:
    return trained("the default method", new_project("average"))


def weights_of(project: Path) -> dict[str, np.ndarray]:
    folder = new_folder() / "export"
    lullwork("export", project, folder)
    return load_file(folder / "model.safetensors")


def largest_difference(one: dict[str, np.ndarray], other: dict[str, np.ndarray]) -> float:
    assert set(one) == set(other)
    return max(float(np.abs(one[name] - other[name]).max()) for name in one)


def leases(project: Path, columns: str = "job") -> list[tuple]:
    with closing(sqlite3.connect(project / "ledger.sqlite")) as ledger:
        return ledger.execute(f"SELECT {columns} FROM leases WHERE state = 'accepted' ORDER BY unit").fetchall()
