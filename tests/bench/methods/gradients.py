"""Checks that the methods sync and pipeline train as one process does."""

import json
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

from safetensors.numpy import load_file

from tests.bench.methods import runs
from tests.bench.methods.runs import default, files_of, in_one_process, largest_difference, new_project, trained
from tests.bench.targets import at_most, judge, note, require
from tests.support import formats
from tests.support.programs import BIN, command, lullwork, run_trainer, serving
from tests.support.stages import gradients_by_stages

PIPELINE_TOKENS = 200_000
CAP_BYTES = 560_000_000
# The cap applies to each process, and counts all that the process allocates.
CAPPED = ["prlimit", f"--data={CAP_BYTES}"]


def within_1e_4(what: str, difference: float) -> None:
    judge(difference <= 1e-4, what, f"largest difference {difference:.1e}, target at most 1e-04")


def against_one_process(what: str, project: Path) -> None:
    lullwork("rehearse", project, "--device", "cpu")
    expected = load_file(in_one_process(project)[2])
    first = load_file(project / "blobs" / runs.prepared(project)["first_weights"])
    require(largest_difference(first, expected) > 1e-2, "twenty steps move the weights")
    within_1e_4(f"{what} after 20 steps, against one process", largest_difference(runs.weights_of(project), expected))


def sync() -> None:
    against_one_process("the weights of sync", new_project("sync", {"tokens": 20 * 32 * 64}))
    for bits in (32, 8):
        loss = trained(f"sync in {bits} bits", new_project("sync", {"sync.bits": bits})).loss
        note(f"the gap to the default is {loss / default().loss - 1:+.1%}")


def pipeline() -> None:
    project = new_project("pipeline", {"tokens": PIPELINE_TOKENS}, "tiny")
    rows = formats.project_rows(project, "training")[0][:24]
    model = formats.whole_model(project, runs.prepared(project)["first_weights"])
    folder = runs.new_folder()
    run_trainer(
        {"kind": "inspect", "model": model, "rows": runs.first_rows(project, "training", 24)}, files_of(project), folder
    )
    within_1e_4(
        "gradients in 4 stages",
        largest_difference(gradients_by_stages(project, rows, 32), load_file(folder / "gradients")),
    )
    alone, seconds, _ = in_one_process(project)
    loss = trained("tiny, 4 stages in 8 bits", project, alone_seconds=seconds).loss
    at_most("the loss in 8 bits", loss, 1.02 * alone, f", {loss / alone - 1:+.2%} on one process")
    trained(
        "tiny, the default method", new_project("average", {"tokens": PIPELINE_TOKENS}, "tiny"), alone_seconds=seconds
    )


def fails_alone(project: Path) -> None:
    """Checks that one trainer runs out of memory, even with one row at a time and with activation checkpointing."""
    job = runs.baseline_job(project) | {"held_out": runs.first_rows(project, "held_out", 1)}
    request = {"version": 1, "job": job, "output_folder": str(runs.new_folder())}
    request["files"] = {name: str(path) for name, path in files_of(project).items()}
    arguments = [BIN / "lullwork-trainer", "--threads", "1", "--micro-batch-tokens", "512", "--recompute"]
    with subprocess.Popen([*CAPPED, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as alone:
        print(json.dumps(request), file=alone.stdin, flush=True)
        end = next(event for event in map(json.loads, alone.stdout) if event["event"] in {"done", "failed"})
    judge(
        "memory" in end.get("message", ""),
        f"small in one trainer under {CAP_BYTES / 1e6:.0f} MB",
        end.get("message", "it ran")[:150],
    )


def too_large() -> None:
    settings = {"tokens": 5 * 4 * 512, "recipe.rows_per_step": 4, "server.lease_seconds": 20, "recipe.sample_rows": 2}
    project = new_project("pipeline", settings | {"model.vocabulary": 8192}, "small")
    fails_alone(project)
    with serving(project) as link, ExitStack() as stack:
        volunteers = []
        for home in range(4):
            arguments = command(
                "donate", link, "--home", project.parent / str(home), "--device", "cpu", "--threads", 1, "--always"
            )
            volunteers.append(
                stack.enter_context(
                    subprocess.Popen(
                        [*CAPPED, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
                    )
                )
            )
            stack.callback(volunteers[-1].kill)
        require(
            any("of round 3" in line for line in volunteers[1].stderr),
            "the volunteer that is to be killed holds a unit",
        )
        volunteers[1].kill()
        killed = time.monotonic()
        endings = [volunteer.communicate(timeout=900) and volunteer.returncode for volunteer in volunteers]
    status = lullwork("status", project)
    with closing(sqlite3.connect(project / "ledger.sqlite")) as ledger:
        (lost,) = ledger.execute("SELECT count(*) FROM leases WHERE state != 'accepted'").fetchone()
    require(endings == [0, -9, 0, 0] and lost >= 1, "one volunteer is killed, and the others finish its work")
    note(f"{lost} units were lost; the end came {time.monotonic() - killed:.0f} s after the kill")
    judge(
        status["round"] == 5 and status["loss"] < status["curve"][0]["loss"],
        "small on 4 stages under that cap",
        f"{status['round']} steps, target 5; loss {status['curve'][0]['loss']:.3f} to {status['loss']:.3f}",
    )
