"""slices, async, and the GPUs of one PC."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np
from safetensors.numpy import load_file

from tests.bench.counting_relay import CountingRelay
from tests.bench.methods import runs
from tests.bench.methods.runs import TOKENS, default, files_of, leases, made, trained
from tests.bench.targets import at_most, judge, note, require
from tests.support import formats
from tests.support.programs import ROOT, lullwork, serving, trainer


def measure_parts(run: runs.Run) -> None:
    """Runs the first round's units again, and folds each by itself."""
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
            fold = {"kind": "fold", "weights": first, "rate": 1, "momentum": 0.5}
            do(
                fold | {"deltas": [{"blob": "d" * 64, "tokens": 1, "scale": 1}]},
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
    # With one volunteer the rounds are cut alike in both.
    short = {"tokens": TOKENS // 16, "volunteers": 1}
    projects = made("slices", short | {"slices.parts": 1}), made("average", short)
    for project in projects:
        lullwork("rehearse", project, "--device", "cpu")
    difference = runs.largest_difference(*map(runs.weights_of, projects))
    judge(difference == 0, "one part against the default method", f"largest difference {difference}, target 0")
    run = trained("4 parts", made("slices"))
    measure_parts(run)
    quarter = {"tokens": TOKENS // 4, "volunteers": 1}
    alone = trained("one volunteer on a quarter", made("average", quarter), (1,)).loss
    unbroken = runs.in_one_process(made("sync", quarter))[0]
    at_most("the loss with 4 parts", run.loss, alone, ", one volunteer's on a quarter")
    at_most("the same", run.loss, unbroken, ", one process's on a quarter, which has no rounds and codes nothing")
    note(f"the gap to the default is {run.loss / default().loss - 1:+.1%}")


def waiting_shares(run: runs.Run) -> list[float]:
    """From a device's first unit until its last: all but training, so asking and transfers too."""
    shares = []
    for seat in run.seats:
        units = seat.history()
        shares.append(1 - sum(unit["seconds"] for unit in units) / (seat.last_receipt_at - seat.first_unit_at))
    return shares


def asynchronous() -> None:
    # Slow enough for all four to fit two cores at once, as four PCs would.
    paces = (0.072, 0.072, 0.15, 0.15)
    run = trained("async", made("async"), paces)
    speeds = [
        sum(unit["tokens"] for unit in units) / sum(unit["seconds"] for unit in units)
        for units in (seat.history() for seat in run.seats)
    ]
    ratio = fmean(speeds[2:]) / fmean(speeds[:2])
    note(f"tokens a second: {', '.join(f'{speed:,.0f}' for speed in speeds)}, which is 1 to {ratio:.1f}")
    require(3.5 <= ratio <= 5, "the fast volunteers are about four times as fast as the slow")
    at_most("the share of its time that a device waits, at worst", max(waiting_shares(run)), 0.05)
    at_most(
        "the loss of async", run.loss, 1.04 * default().loss, f", {run.loss / default().loss - 1:+.1%} on the default"
    )


def bytes_of_pcs(model: str, tokens: int, gpus: tuple[int, ...]) -> int:
    project = made("average", {"volunteers": 2, "tokens": tokens}, model)
    with serving(project) as link, CountingRelay(link) as relay, ThreadPoolExecutor() as pool:
        program = ROOT / "build" / "tests" / "bin" / "pc_with_gpus"
        commands = [[program, relay.link, project.parent / str(at), str(count)] for at, count in enumerate(gpus)]
        list(pool.map(lambda words: subprocess.run(words, check=True, timeout=900), commands))
    shared = sum("split" in json.loads(job) for (job,) in leases(project))
    loss = lullwork("status", project)["full"]["loss"]
    note(f"{model}, PCs of {gpus} GPUs: loss {loss:.4f}; {relay.counted}; {shared} shared units")
    return sum(relay.counted.values())


def two_gpus() -> None:
    for model, tokens in (("nano", TOKENS), ("tiny", TOKENS // 4)):
        share = bytes_of_pcs(model, tokens, (2,)) / bytes_of_pcs(model, tokens, (1, 1))
        at_most(f"{model}: the bytes of one PC with two GPUs, as a share of two PCs'", share, 0.55)
