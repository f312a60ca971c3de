"""Compares lullwork merge with mergekit, and checks the statistics of DARE."""

import contextlib
import io
import shutil
import tempfile
from pathlib import Path

import numpy as np
from mergekit.config import MergeConfiguration
from mergekit.merge import MergeOptions, run_merge
from safetensors.numpy import load_file, save_file

from tests.bench.experts import projects
from tests.bench.experts.projects import EXPERTS, FOLDER, exported, loss_of
from tests.bench.targets import judge, note, require
from tests.support.programs import lullwork

WEIGHTS = (0.5, 0.3, 0.2, 0.4)
DENSITIES = (0.5, 0.3, 0.7, 0.2)
SCALE = 0.8


def weights_in(folder: Path) -> np.ndarray:
    tensors = {name: tensor for file in folder.glob("*.safetensors") for name, tensor in load_file(file).items()}
    return np.concatenate([tensors[name].ravel() for name in sorted(tensors)]).astype(np.float64)


def by_mergekit(method: str, parents: list[Path], base: Path) -> np.ndarray:
    models = [
        {"model": str(parent), "parameters": {"weight": weight}}
        for parent, weight in zip(parents, WEIGHTS, strict=True)
    ]
    config = {"merge_method": method, "models": models, "dtype": "float32"}
    if method != "linear":
        config |= {"base_model": str(base), "parameters": {"lambda": SCALE}}
    if method == "ties":
        for model, density in zip(models, DENSITIES, strict=True):
            model["parameters"]["density"] = density
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    with contextlib.redirect_stderr(io.StringIO()):
        run_merge(MergeConfiguration.model_validate(config), str(folder), MergeOptions(quiet=True))
    return weights_in(folder)


def tied_at_the_cut(parents: list[Path], base: Path) -> np.ndarray:
    """Marks the weights whose changes tie at TIES's threshold, where either may be kept. Coded updates make many."""
    start = load_file(base / "model.safetensors")
    tied = {name: np.zeros(tensor.size, bool) for name, tensor in start.items()}
    for parent, density in zip(parents, DENSITIES, strict=True):
        for name, tensor in load_file(parent / "model.safetensors").items():
            sizes = np.abs(tensor - start[name]).ravel()
            last_kept, first_dropped = np.sort(sizes)[::-1][int(density * sizes.size) - 1 :][:2]
            tied[name] |= (sizes == last_kept) & (last_kept == first_dropped)
    return np.concatenate([tied[name] for name in sorted(tied)])


def untied(parent: Path, seed: int) -> Path:
    """Copies a model with a little noise on each weight, so that no two changes are equal."""
    copy, rng = shutil.copytree(parent, FOLDER / f"untied-{seed}"), np.random.default_rng(seed)
    tensors = load_file(copy / "model.safetensors")
    noisy = {name: old + rng.normal(0, 1e-3, old.shape).astype(np.float32) for name, old in tensors.items()}
    save_file(noisy, copy / "model.safetensors", {"format": "pt"})
    return copy


def dare_statistics(parent: Path, base: Path) -> None:
    density, runs = 0.3, 16
    start = weights_in(base)
    change = weights_in(parent) - start
    moved = np.abs(change) > 1e-4
    samples = []
    for seed in range(runs):
        lullwork(
            "merge",
            FOLDER / f"dare-{seed}",
            parent,
            "--base",
            base,
            "--method",
            "dare",
            "--density",
            density,
            "--seed",
            seed,
        )
        samples.append(((weights_in(FOLDER / f"dare-{seed}") - start)[moved]) / change[moved])
    ratios = np.array(samples)
    kept = ratios != 0
    require(np.abs(ratios[kept] * density - 1).max() < 1e-2, "what DARE keeps is enlarged by 1 / density")

    def near(what: str, found: np.ndarray, probability: float) -> None:
        deviations = abs(found.mean() - probability) / np.sqrt(probability * (1 - probability) / found.size)
        judge(
            deviations < 4,
            what,
            f"{found.mean():.4f}, expected {probability:.4f}: {deviations:.1f} deviations, target under 4",
        )

    near("DARE's share kept", kept, density)
    near(
        "of the largest tenth of the changes",
        kept[:, np.abs(change[moved]) > np.quantile(np.abs(change[moved]), 0.9)],
        density,
    )
    near("kept by two seeds", kept[0::2] & kept[1::2], density**2)
    note(f"the mean change is {ratios.mean():.4f} times the parent's")


def merge() -> None:
    parents = [exported(projects.experts()) / f"expert-{number}" for number in range(1, EXPERTS + 1)]
    base = exported(projects.seed())
    over_base = ("--base", base, "--scale", SCALE)
    ties = (*over_base, "--density", *DENSITIES)

    def differences(models: list[Path], method: str, theirs: str, options: tuple) -> np.ndarray:
        folder = Path(tempfile.mkdtemp(dir=FOLDER)) / method
        lullwork("merge", folder, *models, "--method", method, "--weights", *WEIGHTS, *options)
        require(np.abs(weights_in(folder) - weights_in(base)).max() > 1e-2, "the merge differs from its base")
        return np.abs(weights_in(folder) - by_mergekit(theirs, models, base))

    tied, of_ties = tied_at_the_cut(parents, base), differences(parents, "ties", "ties", ties)
    note(
        f"{tied.sum()} of {tied.size:,} weights tie at a cut; {(of_ties[tied] > 1e-5).sum()} of them differ, "
        f"by up to {of_ties.max():.1e}"
    )
    for what, found in (
        ("average", differences(parents, "average", "linear", ())),
        ("task arithmetic", differences(parents, "task_arithmetic", "task_arithmetic", over_base)),
        ("TIES, but for those ties,", of_ties[~tied]),
        ("TIES on parents without ties", differences(list(map(untied, parents, range(EXPERTS))), "ties", "ties", ties)),
    ):
        judge(
            found.max() <= 1e-5,
            f"{what} against mergekit",
            f"largest difference {found.max():.1e}, target at most 1e-05",
        )
    dare_statistics(parents[0], base)
    for method in ("average", "ties", "dare_ties"):
        weights = ("--weights", 1 / EXPERTS)
        lullwork("merge", FOLDER / f"plain-{method}", projects.experts(), "--method", method, *weights)
        note(f"{method} with even weights: test loss {loss_of(FOLDER / f'plain-{method}'):.4f}")
