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

from tests.bench.baseline import adamw_loss, muon_loss, read_recipe
from tests.bench.counting_relay import CountingRelay
from tests.bench.crowd import VolunteerSlot, run_crowd
from tests.bench.hivemind_peer import hivemind_loss
from tests.bench.targets import at_most, note, require, run_cases
from tests.support.client import Client
from tests.support.programs import lullwork, serving, shared_data

SEEDS = (0, 1, 2)
ADAMW_RATES = (6e-3, 1.2e-2, 2.4e-2)
MUON_RATES = (0.01, 0.02, 0.04)
# A wide crowd has a larger batch, which takes higher rates.
WIDE_MUON_RATES = (0.02, 0.04, 0.08)
EVEN = (1, 1, 1, 1)
TUNED: dict[tuple[int, bool], float] = {}
SCRATCH = tempfile.TemporaryDirectory(prefix="lullwork-bench-")


def new_project(*options: object, preset: str = "nano", tokens: int = 2_048_000, volunteers: int = 4) -> Path:
    project = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "project"
    corpus = shared_data("corpora/tinyshakespeare.txt")
    # A twin would take a volunteer's place in its round. ./run bench trust measures the checks.
    options = ("--set", "trust.checks=off", "--volunteers", volunteers, *options)
    # So small a model would be fastest with few devices, and init would size its rounds for those.
    options += ("--set", f"devices={volunteers}")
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


def crowd_loss(volunteers: int, seed: int, *options: object) -> float:
    return train(new_project("--seed", seed, *options, volunteers=volunteers), (1,) * volunteers)[0]["full"]["loss"]


@cache
def mean_crowd_loss(volunteers: int, *options: object) -> float:
    return fmean(crowd_loss(volunteers, seed, *options) for seed in SEEDS)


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
    at_most("nano, 8 volunteers", mean_crowd_loss(8), 1.02 * tuned_adamw(), beside_adamw(mean_crowd_loss(8)))


@cache
def one_process(volunteers: int) -> float:
    """Tunes one process with that crowd's optimisers, tokens and batch, and returns its mean loss."""
    projects = [new_project("--seed", seed, volunteers=volunteers) for seed in SEEDS]
    recipe = read_recipe(projects[0])[1]
    return tuned_process(recipe["rows_per_step"], recipe["table_rate"] > 0, projects)


def tuned_process(batch: int, linear_steps: bool, projects: list[Path]) -> float:
    if (batch, linear_steps) in TUNED:
        return TUNED[batch, linear_steps]

    def run(project: Path, rate: float) -> tuple[Path, dict]:
        # The crowd's low momenta suit optimisers that start afresh in each unit.
        usual = {"muon_momentum": 0.9, "adam_beta1": 0.9, "adam_rate": 0.006}
        return project, usual | {"muon_rate": rate, "table_rate": rate / 3 if linear_steps else 0}

    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        runs = [run(project, rate) for rate in WIDE_MUON_RATES for project in projects]
        losses = pool.starmap(muon_loss, runs, chunksize=1)
    means = [fmean(losses[first : first + len(SEEDS)]) for first in range(0, len(losses), len(SEEDS))]
    by_rate = ", ".join(f"{mean:.4f} at {rate}" for rate, mean in zip(WIDE_MUON_RATES, means, strict=True))
    note(f"one process, {batch} rows a step: {by_rate}")
    require(min(means) == means[1], "the best rate is not at the edge of the grid")
    TUNED[batch, linear_steps] = min(means)
    return min(means)


def gap_in_percent(loss: float, volunteers: int) -> tuple[float, str]:
    alone = one_process(volunteers)
    return 100 * (loss / alone - 1), f" ({loss:.3f} against {alone:.3f})"


def four() -> None:
    # Version 0.1.0 reached 1.689, and two runs with one seed differ by up to 0.015.
    at_most("nano, 4 volunteers", fmean(map(even_loss, SEEDS)), 1.689 + 0.015 / len(SEEDS) ** 0.5)


def eight() -> None:
    gap, beside = gap_in_percent(mean_crowd_loss(8), 8)
    at_most("nano, 8 volunteers, percent above one process", gap, 3, beside)


def thirty_two() -> None:
    gap, beside = gap_in_percent(mean_crowd_loss(32), 32)
    at_most("nano, 32 volunteers, percent above one process", gap, 8, beside)


def sixty_four() -> None:
    gap, beside = gap_in_percent(crowd_loss(64, 0), 64)
    note(f"nano, 64 volunteers, one seed: {gap:.1f}% above one process{beside}")


def one_bit() -> None:
    project = new_project(preset="tiny", tokens=122_880, volunteers=32)
    with serving(project) as link, CountingRelay(link) as relay:
        slots = run_crowd(relay.link, project.parent, (1,) * 32)
        all_bytes_up = relay.counted["up"]
    status = final_status(project, slots)
    bits = 8 * all_bytes_up / status["accepted"] / status["parameters"]
    at_most("tiny, 32 volunteers, a delta with all else sent up, bits a weight", bits, 1.2)
    one, two = mean_crowd_loss(32), mean_crowd_loss(32, "--set", "recipe.delta_bits=2", "--set", "recipe.outer_rate=1")
    at_most("nano, 32 volunteers, percent above 2 bits", 100 * (one / two - 1), 1, f" ({one:.3f} against {two:.3f})")


def swept(volunteers: int, steps: int, *options: object) -> dict:
    out = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "sweep"
    return lullwork("sweep", out, "--volunteers", volunteers, "--steps", steps, *options)


def rule() -> None:
    """The rule for wide crowds was tuned on nano. Each other model must do better by it than by its own recipe."""
    corpora = shared_data("corpora/tinyshakespeare.txt").parent
    tiny_model = ("--model", "tiny", "--data", corpora / "tinyshakespeare.txt", "--tokens", 768_000)
    many_tokens = ("--model", "nano", "--tokenizer", "learn", "--set", "model.vocabulary=8192", "--tokens", 768_000)
    many_tokens += ("--data", corpora / "tinyshakespeare.txt", corpora / "origin-of-species.en.txt")
    for name, volunteers, options in (("tiny", 8, tiny_model), ("a vocabulary of 8,192", 16, many_tokens)):
        narrow = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "project"
        lullwork("init", narrow, *options)
        recipe = read_recipe(narrow)[1]
        changed = (
            "muon_rate",
            "muon_momentum",
            "adam_rate",
            "adam_beta1",
            "table_rate",
            "outer_rate",
            "outer_momentum",
        )
        own = [word for key in changed for word in ("--set", f"recipe.{key}={recipe[key]}")]
        by_rule, by_own = swept(volunteers, 5, *options), swept(volunteers, 10, *options, *own)
        loss, other = (sweep["cells"][0]["loss"] for sweep in (by_rule, by_own))
        beside = f" (its own recipe: {other:.3f}; one process: {by_rule['baseline_loss']:.3f})"
        at_most(f"{name}, {volunteers} volunteers, by the rule", loss, other, beside)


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
        wide = (four, eight, thirty_two, one_bit, sixty_four, rule)
        others = (nano, muon, hivemind, tiny, uneven, abandoned, alone)
        sys.exit(run_cases("convergence", __doc__, wide + others, {"wide": wide}))
