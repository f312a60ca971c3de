"""The peer: one PyTorch process with AdamW, from a project's own first weights and on its own rows in their order."""

import tomllib
from pathlib import Path

import numpy as np
import torch

from tests.support import formats, reference


def adamw_loss(project: Path, first_weights: Path, rate: float) -> float:
    settings = tomllib.loads((project / "project.toml").read_text())
    recipe = settings["recipe"]
    batch = recipe["rows_per_step"]
    steps = settings["tokens"] // (batch * settings["model"]["context"])
    ids, scored = formats.project_rows(project, "training")
    model = reference.load_export(first_weights)
    betas = (recipe["adam_beta1"], recipe["adam_beta2"])
    optimiser = reference.adamw(list(model.parameters()), rate, betas, recipe["adam_decay"])
    for step in range(steps):
        scale = min(1, (step + 1) / recipe["warmup_steps"], (steps - step) / (recipe["decay_share"] * steps))
        for group in optimiser.param_groups:
            group["lr"] = rate * scale
        rows = np.arange(step * batch, (step + 1) * batch) % len(ids)
        optimiser.zero_grad()
        reference.mean_loss(model, ids[rows], scored[rows]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), recipe["gradient_clip"])
        optimiser.step()
    with torch.no_grad():
        return reference.mean_loss(model, *formats.project_rows(project, "held_out")).item()
