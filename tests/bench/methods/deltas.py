"""Measures the methods slices and async, and the traffic that two GPUs of one PC save by sharing their units."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np
from safetensors.numpy import load_file

from tests.bench.counting_relay import CountingRelay
from tests.bench.methods import runs
from tests.bench.methods.runs import TOKENS, default, files_of, leases, new_project, trained
from tests.bench.targets import at_most, judge, known_miss, note, require
from tests.support import formats
from tests.support.programs import ROOT, lullwork, serving, trainer

# Each ceiling is a measured figure plus a margin for noise, which docs/measurements.md gives under "Known misses".
SLICES_LOSS_CEILING = 1.821
NANO_TWO_GPUS_CEILING = 0.59
TWO_GPUS_TARGET = 0.55


def measure_parts(run: runs.Run) -> None:
    """Runs the first round's units again, and aggregates each delta by itself."""
    jobs = {tuple(job["trainable"]): job for job in (json.loads(text) for (text,) in leases(run.project)[:4])}
    require(len(jobs) == 4, "the first round trains four parts")
    folder, files = runs.new_folder(), files_of(run.project)
    first = runs.prepared(run.project)["first_weights"]
    before = load_file(files[first])
    costs, moved_outside = {}, 0
    with trainer() as do:
        for part, job in [*jobs.items(), (("",), next(iter(jobs.values())))]:
            do(job | {"trainable": part}, files, folder)
            measure = {"kind": "measure", "shape": job["model"]["shape"], "seconds": 0, "trainable": part}
            costs[part] = (folder / "delta").stat().st_size, do(measure, {}, folder)["scores"]["held_bytes"]
            aggregate = {"kind": "fold", "weights": first, "rate": 1, "momentum": 0.5}
            do(
                aggregate | {"deltas": [{"blob": "d" * 64, "tokens": 1, "scale": 1}]},
                files | {"d" * 64: folder / "delta"},
                folder,
            )
            after = load_file(folder / "weights")
            moved = {name for name in before if before[name].tobytes() != after[name].tobytes()}
            require(moved >= set(formats.read_delta((folder / "delta").read_bytes())), "a part's own weights move")
            moved_outside += len(moved - set(part)) if part in jobs else 0
    judge(moved_outside == 0, "tensors outside the part that changed by a bit", f"{moved_outside}, target 0")
    delta, memory = np.max([costs[part] for part in jobs], 0) / costs["",]
    at_most("the largest part's delta, as a share of the whole", delta, 0.3)
    at_most("its memory for weights, gradients and optimiser", memory, 0.6)


def slices() -> None:
    # With one volunteer, both methods split their rounds in the same way.
    short = {"tokens": TOKENS // 16, "volunteers": 1}
    projects = new_project("slices", short | {"slices.parts": 1}), new_project("average", short)
    for project in projects:
        lullwork("rehearse", project, "--device", "cpu")
    difference = runs.largest_difference(*map(runs.weights_of, projects))
    judge(difference == 0, "one part against the default method", f"largest difference {difference}, target 0")
    run = trained("4 parts", new_project("slices"))
    measure_parts(run)
    quarter = {"tokens": TOKENS // 4, "volunteers": 1}
    alone = trained("one volunteer on a quarter", new_project("average", quarter), (1,)).loss
    unbroken = runs.in_one_process(new_project("sync", quarter))[0]
    at_most("the loss with 4 parts", run.loss, alone, ", one volunteer's on a quarter")
    peer = ", one process's on a quarter, which has no rounds and codes nothing"
    known_miss("the loss with 4 parts, against one process", run.loss, unbroken, SLICES_LOSS_CEILING, peer)
    note(f"the gap to the default is {run.loss / default().loss - 1:+.1%}")


def waiting_shares(run: runs.Run) -> list[float]:
    """Returns the share of the time from each device's first unit to its last receipt in which it did not train."""
    shares = []
    for slot in run.slots:
        units = slot.history()
        shares.append(1 - sum(unit["seconds"] for unit in units) / (slot.last_receipt_at - slot.first_unit_at))
    return shares


def asynchronous() -> None:
    # These paces are low enough that all four volunteers can run at once on two cores, as they would on four PCs.
    paces = (0.072, 0.072, 0.15, 0.15)
    run = trained("async", new_project("async"), paces)
    speeds = [
        sum(unit["tokens"] for unit in units) / sum(unit["seconds"] for unit in units)
        for units in (slot.history() for slot in run.slots)
    ]
    ratio = fmean(speeds[2:]) / fmean(speeds[:2])
    note(f"tokens a second: {', '.join(f'{speed:,.0f}' for speed in speeds)}, which is 1 to {ratio:.1f}")
    require(3.5 <= ratio <= 5, "the fast volunteers are about four times as fast as the slow")
    at_most("the share of its time that a device waits, at worst", max(waiting_shares(run)), 0.05)
    at_most(
        "the loss of async", run.loss, 1.04 * default().loss, f", {run.loss / default().loss - 1:+.1%} on the default"
    )


def bytes_of_pcs(model: str, tokens: int, gpus: tuple[int, ...]) -> int:
    project = new_project("average", {"volunteers": 2, "tokens": tokens}, model)
    with serving(project) as link, CountingRelay(link) as relay, ThreadPoolExecutor() as pool:
        program = ROOT / "build" / "tests" / "bin" / "pc_with_gpus"
        commands = [[program, relay.link, project.parent / str(i), str(count)] for i, count in enumerate(gpus)]
        list(pool.map(lambda arguments: subprocess.run(arguments, check=True, timeout=900), commands))
    shared = sum("split" in json.loads(job) for (job,) in leases(project))
    loss = lullwork("status", project)["full"]["loss"]
    note(f"{model}, PCs of {gpus} GPUs: loss {loss:.4f}; {relay.counted}; {shared} shared units")
    return sum(relay.counted.values())


def shared_traffic(model: str, tokens: int) -> tuple[str, float]:
    """Returns the name and the value of the figure."""
    share = bytes_of_pcs(model, tokens, (2,)) / bytes_of_pcs(model, tokens, (1, 1))
    return f"{model}: the bytes of one PC with two GPUs, as a share of two PCs'", share


def two_gpus() -> None:
    known_miss(*shared_traffic("nano", TOKENS), TWO_GPUS_TARGET, NANO_TWO_GPUS_CEILING)
    at_most(*shared_traffic("tiny", TOKENS // 4), TWO_GPUS_TARGET)
