"""Does a crowd learn as well as one process, and at what cost in bytes? ./run bench convergence [CASE...]"""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from statistics import fmean

from tests.bench.baseline import adamw_loss, muon_loss
from tests.bench.counting_relay import CountingRelay
from tests.bench.crowd import VolunteerSlot, run_crowd
from tests.bench.hivemind_peer import hivemind_loss
from tests.bench.targets import at_most, note, require, run_cases
from tests.support.client import Client
from tests.support.programs import lullwork, serving, shared_data

SEEDS = (0, 1, 2)
ADAMW_RATES = (6e-3, 1.2e-2, 2.4e-2)
MUON_RATES = (0.01, 0.02, 0.04)
EVEN = (1, 1, 1, 1)
SCRATCH = tempfile.TemporaryDirectory(prefix="lullwork-bench-")


def new_project(*options: object, preset: str = "nano", tokens: int = 2_048_000, volunteers: int = 4) -> Path:
    project = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "project"
    corpus = shared_data("corpora/tinyshakespeare.txt")
    # A twin would take a volunteer's place in its round. ./run bench trust measures the checks.
    options = ("--set", "trust.checks=off", "--volunteers", volunteers, *options)
    lullwork("init", project, "--data", corpus, "--model", preset, "--tokens", tokens, *options)
    return project


def earned(slot: VolunteerSlot) -> int:
    return sum(entry["tokens"] for entry in slot.history() if entry["outcome"] == "accepted")


def final_status(project: Path, slots: list[VolunteerSlot]) -> dict:
    status = lullwork("status", project)
    note(f"loss {status['loss']:.4f}; {status['tokens']:,} tokens in {status['accepted']} units")
    require(status["state"] == "finished", "the project finishes")
    require(status["credited_tokens"] == sum(map(earned, slots)), "the server and the volunteers agree on the credit")
    return status


def train(project: Path, paces: tuple[float, ...], abandon_share: float = 0) -> tuple[dict, list[VolunteerSlot]]:
    with serving(project) as link:
        slots = run_crowd(link, project.parent, paces, abandon_share)
    return final_status(project, slots), slots


def crowd_loss(volunteers: int, seed: int) -> float:
    return train(new_project("--seed", seed, volunteers=volunteers), (1,) * volunteers)[0]["full"]["loss"]


def with_traffic(loss_of: Callable[..., float], *arguments: object) -> tuple[float, int]:
    """Returns the loss, and the bytes that passed over loopback meanwhile, with their IP and TCP headers."""

    def count() -> int:
        lines = Path("/proc/net/dev").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.strip().startswith("lo:"))

    before = count()
    return loss_of(*arguments), count() - before


@cache
def even_run(seed: int) -> tuple[float, int]:
    return with_traffic(crowd_loss, 4, seed)


def even_loss(seed: int) -> float:
    return even_run(seed)[0]


def within_3_percent_of_even(what: str, loss: float) -> None:
    even = even_loss(0)
    at_most(what, loss, 1.03 * even, f" (the even crowd: {even:.3f}; {loss / even - 1:+.1%})")


def tiny() -> None:
    project = new_project(preset="tiny", tokens=1_536_000)
    with serving(project) as link:
        with CountingRelay(link) as relay:
            slots = run_crowd(relay.link, project.parent, EVEN)
            all_bytes_up = relay.counted["up"]
        with closing(Client(link)) as client:
            update = client.get("manifest")["lines"][0]["chain"][-1]["update"]["hash"]
        with CountingRelay(link) as relay, closing(Client(relay.link)) as client:
            client.blob(update)
            update_bytes = sum(relay.counted.values())
    status = final_status(project, slots)
    at_most("tiny, 4 volunteers, nats a byte", status["full"]["loss"], 1.70, " (nanoGPT's CPU recipe publishes 1.88)")
    bits = 8 / status["parameters"]
    at_most(
        "a delta, with all else sent up, bits a weight", bits * all_bytes_up / status["accepted"], 2.3, " (fp32: 32)"
    )
    at_most("an update, with its TLS handshake, bits a weight", bits * update_bytes, 2.3, " (fp32: 32)")


@cache
def fresh_projects() -> list[Path]:
    """Makes one project for each seed, and exports its first weights beside it."""
    projects = [new_project("--seed", seed) for seed in SEEDS]
    for project in projects:
        lullwork("export", project, project.parent / "first")
    return projects


def best_rate(name: str, loss_of: Callable[..., float], runs: dict[float, list[tuple]]) -> float:
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        losses = iter(pool.starmap(loss_of, [run for each in runs.values() for run in each], chunksize=1))
    by_rate = {rate: [next(losses) for _ in each] for rate, each in runs.items()}
    for rate, each in by_rate.items():
        note(f"{name} at {rate}: {fmean(each):.4f} ({', '.join(f'{loss:.4f}' for loss in each)})")
    return min(map(fmean, by_rate.values()))


@cache
def tuned_adamw() -> float:
    runs = {rate: [(one, one.parent / "first", rate) for one in fresh_projects()] for rate in ADAMW_RATES}
    return best_rate("AdamW", adamw_loss, runs)


def beside_adamw(loss: float) -> str:
    return f" (AdamW: {tuned_adamw():.3f}; {loss / tuned_adamw() - 1:+.1%})"


def nano() -> None:
    at_most("nano, tuned single-process AdamW", tuned_adamw(), 1.78)
    crowd = fmean(map(even_loss, SEEDS))
    at_most("nano, 4 volunteers", crowd, tuned_adamw(), beside_adamw(crowd))


def eight() -> None:
    crowd = fmean(crowd_loss(8, seed) for seed in SEEDS)
    at_most("nano, 8 volunteers", crowd, 1.02 * tuned_adamw(), beside_adamw(crowd))


def wide() -> None:
    for volunteers in (16, 32):
        loss = crowd_loss(volunteers, 0)
        note(f"nano, {volunteers} volunteers, one seed: {loss:.3f}{beside_adamw(loss)}")


def muon() -> None:
    runs = {rate: [(one, {"muon_rate": rate}) for one in fresh_projects()] for rate in MUON_RATES}
    loss = best_rate("Muon", muon_loss, runs)
    note(f"nano, tuned single-process Muon: {loss:.3f}{beside_adamw(loss)}")


def hivemind() -> None:
    runs = [with_traffic(hivemind_loss, one, one.parent / "first") for one in fresh_projects()]
    for loss, sent in runs:
        note(f"hivemind in fp16: loss {loss:.4f}, {sent / 1e6:.1f} MB")
    other_loss, other_sent = map(fmean, zip(*runs, strict=True))
    loss, sent = map(fmean, zip(*map(even_run, SEEDS), strict=True))
    sizes = f" ({sent / 1e6:.1f} MB against {other_sent / 1e6:.1f} MB)"
    at_most("nano, 4 volunteers, share of hivemind's bytes", sent / other_sent, 0.25, sizes)
    at_most("nano, 4 volunteers, loss beside hivemind's", loss, other_loss)


def uneven() -> None:
    # Small units also pay more for each step, so on two cores this pace comes out at a quarter of the speed.
    status, slots = train(new_project(), (0.6, 0.6, 1, 1))
    speeds = [earned(slot) / sum(entry["seconds"] for entry in slot.history()) for slot in slots]
    ratio = fmean(speeds[2:]) / fmean(speeds[:2])
    note(f"tokens a second: {', '.join(f'{speed:,.0f}' for speed in speeds)}, which is 1 to {ratio:.1f}")
    note(f"shares of the tokens: {', '.join(f'{earned(slot) / status["tokens"]:.0%}' for slot in slots)}")
    require(3.5 <= ratio <= 5, "the fast volunteers are about four times as fast as the slow")
    within_3_percent_of_even("nano, speeds 1:1:4:4", status["full"]["loss"])


def abandoned() -> None:
    status, slots = train(new_project("--set", "server.lease_seconds=2"), EVEN, abandon_share=0.3)
    lost, taken = sum(slot.abandoned for slot in slots), sum(slot.taken for slot in slots)
    note(f"{lost} of {taken} units ({lost / taken:.0%}) were abandoned by killing their volunteers")
    require(lost >= 0.3 * taken, "at least 30% of the units are abandoned")
    within_3_percent_of_even("nano, 30% of units abandoned", status["full"]["loss"])


def alone() -> None:
    status, _ = train(new_project(), (1,))
    at_most("nano, one volunteer, tokens left undone", status["target_tokens"] - status["tokens"], 0)


if __name__ == "__main__":
    with SCRATCH:
        sys.exit(run_cases("convergence", __doc__, (nano, eight, wide, muon, hivemind, tiny, uneven, abandoned, alone)))
