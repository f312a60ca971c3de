"""Runs the baseline for fine-tuning, which is PEFT on transformers, on a project's own rows in their order."""

import multiprocessing
import os
import tomllib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import peft
import torch
import transformers

from tests.support import formats, reference


def on_all_cores[Result](runs: list[Callable[[], Result]]) -> list[Result]:
    with multiprocessing.get_context("fork").Pool(min(len(runs), len(os.sched_getaffinity(0)))) as pool:
        return [result.get() for result in [pool.apply_async(run) for run in runs]]


class Rows:
    def __init__(self, project: Path, part: str) -> None:
        self.ids, self.scored = map(torch.from_numpy, formats.project_rows(project, part))
        starts = np.concatenate([formats.read_document_starts(data) for data in formats.project_shards(project, part)])
        places = np.arange(starts.shape[1])
        self.positions = torch.from_numpy(places - np.maximum.accumulate(starts * places, axis=1))

    def summed_loss(self, model: torch.nn.Module, row: int) -> torch.Tensor:
        """Returns the summed loss of one row, in which each conversation attends only to itself."""
        row %= len(self.ids)
        ids, scored, positions = self.ids[row], self.scored[row, 1:], self.positions[row, :-1]
        distances = torch.arange(len(positions))[:, None] - torch.arange(len(positions))
        mask = torch.where((distances >= 0) & (distances <= positions[:, None]), 0.0, -torch.inf)
        logits = model(
            input_ids=ids[None, :-1],
            position_ids=positions[None],
            attention_mask=mask[None, None],
            logits_to_keep=scored.nonzero().flatten(),
            use_cache=False,
        ).logits[0]
        return torch.nn.functional.cross_entropy(logits, ids[1:][scored], reduction="sum")

    def backward(self, model: torch.nn.Module, rows: range) -> None:
        model.zero_grad()
        targets = sum(self.scored[row % len(self.ids), 1:].sum() for row in rows)
        for row in rows:
            (self.summed_loss(model, row) / targets).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)

    def mean_loss(self, model: torch.nn.Module) -> float:
        with torch.no_grad():
            return float(sum(self.summed_loss(model, row) for row in range(len(self.ids))) / self.scored[:, 1:].sum())


class Setup:
    """Holds a LoRA project's model and rows, with an adapter of its size. Dropout is off, as it is in Lullwork."""

    def __init__(self, project: Path) -> None:
        self.settings = tomllib.loads((project / "project.toml").read_text())
        self.recipe = self.settings["recipe"]
        self.steps = -(-self.settings["tokens"] // (self.recipe["rows_per_step"] * self.settings["model"]["context"]))
        self.training, self.held_out = Rows(project, "training"), Rows(project, "held_out")
        torch.manual_seed(0)
        base = transformers.AutoModelForCausalLM.from_pretrained(self.settings["model"]["source"], dtype=torch.float32)
        lora = self.settings["lora"]
        config = peft.LoraConfig(
            r=lora["rank"], lora_alpha=lora["alpha"], target_modules="all-linear", fan_in_fan_out=True
        )
        self.model = peft.get_peft_model(base, config).eval()

    def rate_scale(self, step: int) -> float:
        warm = (step + 1) / max(1, self.recipe["warmup_steps"])
        return min(1, warm, (self.steps - step) / (self.recipe["decay_share"] * self.steps))


def first_loss(project: Path) -> float:
    setup = Setup(project)
    return setup.held_out.mean_loss(setup.model)


def adamw_loss(project: Path, rate: float) -> float:
    setup = Setup(project)
    batch = setup.recipe["rows_per_step"]
    weights = [weight for weight in setup.model.parameters() if weight.requires_grad]
    optimiser = reference.adamw(weights, rate, (0.9, 0.999), 0)
    for step in range(setup.steps):
        optimiser.param_groups[0]["lr"] = rate * setup.rate_scale(step)
        setup.training.backward(setup.model, range(step * batch, (step + 1) * batch))
        optimiser.step()
    return setup.held_out.mean_loss(setup.model)
