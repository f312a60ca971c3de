"""Do whole projects work through a Vulkan driver? ./run bench vulkan [CASE...]

The driver is lavapipe, which runs on the CPU, so this judges results and never speed.
"""

import itertools
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import peft
import torch
import transformers

from tests.bench.peft_peer import Rows
from tests.bench.targets import at_least, at_most, note, require, run_cases
from tests.support import models
from tests.support.programs import BIN, ROOT, lullwork, serving, shared_data

VULKAN = "vulkan:0"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
LIMIT_SECONDS = 1800
SCRATCH = tempfile.TemporaryDirectory(prefix="lullwork-bench-")


def new_project(data: str, settings: dict[str, object], *options: object) -> Path:
    project = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "project"
    pairs = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    lullwork("init", project, "--data", shared_data(data), *options, *pairs)
    return project


def program_with_micro_batch(tokens: int) -> Path:
    """Copies the command line into a folder with a script that gives the real Vulkan trainer a smaller micro-batch."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH.name))
    script = folder / "lullwork-trainer-vulkan"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(str(BIN / script.name))} "$@" --micro-batch-tokens {tokens}\n')
    script.chmod(0o700)
    return Path(shutil.copy(BIN / "lullwork", folder))


def train(project: Path, volunteers: list[tuple[str, float]], program: Path = BIN / "lullwork") -> dict[str, str]:
    """Trains to the end with a volunteer process for each device and pace. Gives the device of each one's key."""
    homes = [project.parent / f"home{i}" for i in range(len(volunteers))]
    with serving(project) as link, ExitStack() as stack:
        processes = []
        for home, (device, pace) in zip(homes, volunteers, strict=True):
            arguments = ("--home", home, "--device", device, "--threads", 1, "--pace", pace, "--always")
            log = stack.enter_context(home.with_suffix(".log").open("w"))
            processes.append(
                stack.enter_context(
                    subprocess.Popen([program, "donate", link, *map(str, arguments)], stdout=log, stderr=log)
                )
            )
            stack.callback(processes[-1].kill)
        for home, process in zip(homes, processes, strict=True):
            if process.wait(LIMIT_SECONDS) != 0:
                raise RuntimeError(f"A volunteer failed: {home.with_suffix('.log').read_text()[-2000:]}")
    status = lullwork("status", project)
    require(status["state"] == "finished", "the project finishes")
    require(status["volunteers"] == len(volunteers), "every volunteer earns")
    require(all("self-test" not in home.with_suffix(".log").read_text() for home in homes), "no trainer falls back")
    keys = (lullwork("identity", "--home", home)["key"] for home in homes)
    return dict(zip(keys, (device for device, _ in volunteers), strict=True))


def shakespeare() -> None:
    losses = {}
    for device in ("cpu", VULKAN):
        project = new_project("corpora/tinyshakespeare.txt", {}, "--tokens", 500_000, "--volunteers", 2)
        train(project, [(device, 1), (device, 1)])
        status = lullwork("status", project)
        losses[device] = status["full"]["loss"]
        note(f"{device}: loss {status['loss']:.4f}; {status['tokens']:,} tokens in {status['rounds']} rounds")
    distance = 100 * abs(losses[VULKAN] / losses["cpu"] - 1)
    at_most("two Vulkan volunteers, distance from the CPU's loss in percent", distance, 2)


def smollm() -> None:
    source = models.hub_model(SMOLLM)
    settings = {"model.context": 96, "recipe.steps": 3, "recipe.rows_per_step": 1, "recipe.min_rows": 1}
    # A replay on the server would show nothing that the other cases do not.
    settings["trust.checks"] = "off"
    options = ("--model", source, "--method", "lora", "--tokens", 576, "--volunteers", 1)
    project = new_project("chat/alpaca_identity.json", settings, *options)
    # A volunteer first times two whole micro-batches, which would be seven times the work of this project.
    train(project, [(VULKAN, 1)], program_with_micro_batch(96))
    status = lullwork("status", project)

    lullwork("export", project, project.parent / "adapter", "--format", "peft")
    held_out = Rows(project, "held_out")
    base = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32).eval()
    before = held_out.mean_loss(base)
    after = held_out.mean_loss(peft.PeftModel.from_pretrained(base, project.parent / "adapter").eval())
    note(f"{status['tokens']} tokens in {status['rounds']} rounds; {len(held_out.ids)} held-out rows")
    at_most("held-out loss in PEFT", after, 0.95 * before, f" (before: {before:.3f})")
    note(f"the server's own held-out loss: {status['loss']:.4f}; PEFT's: {after:.4f}")
    at_most("distance between the two, in percent", 100 * abs(after / status["full"]["loss"] - 1), 0.1)


def twin_devices(project: Path, devices: dict[str, str]) -> Counter[tuple[str, str]]:
    """Counts the audited units by the device that did the work, and the device that did it again."""
    query = """SELECT work.volunteer, twin.volunteer FROM leases work JOIN leases twin USING (task)
               WHERE work.role = 'work' AND twin.role = 'twin'
               AND work.state = 'accepted' AND twin.state = 'accepted'"""
    with closing(sqlite3.connect(project / "ledger.sqlite")) as ledger:
        return Counter((devices[work], devices[twin]) for work, twin in ledger.execute(query))


def audits() -> None:
    # Both volunteers stay on probation, so that a round waits for its unit's twin. A round has one unit.
    settings = {"recipe.steps": 10, "recipe.rows_per_step": 3, "recipe.min_rows": 3, "trust.probation_units": 1000}
    project = new_project("corpora/tinyshakespeare.txt", settings, "--tokens", 75 * 10 * 3 * 64, "--volunteers", 1)
    # Twins must have similar speeds, and libtorch is far faster than lavapipe.
    devices = train(project, [("cpu", 0.07), (VULKAN, 1)])
    twins = twin_devices(project, devices)
    for (work, twin), count in sorted(twins.items()):
        note(f"{count} units of {work} were done again on {twin}")
    log = lullwork("audits", project)
    events = Counter(entry["event"] for entry in log)
    cosines = [float(entry["detail"].split("cosine ")[1][:4]) for entry in log if entry["event"] == "passed"]
    note(f"{events['passed']} results passed, with cosines from {min(cosines):.2f} to {max(cosines):.2f}")
    # Twins check each other, whichever of them asked first.
    at_least("units compared across back ends", 2 * (twins["cpu", VULKAN] + twins[VULKAN, "cpu"]), 100)
    at_most("results doubted, disputed or failed", events["doubted"] + events["disputed"] + events["failed"], 0)
    at_most("results left unproven", events["unproven"], 0)


def shaders() -> None:
    """Makes each shader that has floating-point arithmetic wrong in turn, and starts a trainer, which tries them."""
    missed = []
    for number in itertools.count():
        log = Path(SCRATCH.name) / f"faults{number}"
        variables = {
            "VK_DRIVER_FILES": str(ROOT / "build" / "tests" / "bin" / "fake_vulkan.json"),
            "LULLWORK_FAKE_VULKAN_WRONG": str(number),
            "LULLWORK_FAKE_VULKAN_LOG": str(log),
        }
        arguments = [BIN / "lullwork-trainer-vulkan", "--device", VULKAN]
        printed = subprocess.check_output(arguments, env=os.environ | variables, stdin=subprocess.DEVNULL)
        ready = json.loads(printed.splitlines()[-1])
        is_noticed = bool(ready["fault"] or ready["fallback"])
        if not log.exists():
            break
        if not is_noticed:
            missed.append(number)
    require(number > 0 and not is_noticed, "the trainer finds no fault where no shader is wrong")
    at_most("wrong shaders that went unnoticed", len(missed), 0, f" (of {number}; unnoticed: {missed})")


if __name__ == "__main__":
    with SCRATCH:
        sys.exit(run_cases("vulkan", __doc__, (shakespeare, smollm, audits, shaders)))
