"""Simulates a LoRA project in PyTorch under each way of merging its volunteers' adapters.

Deltas are not coded and the outer step is a plain mean, so that the merge is the only difference.
"""

from pathlib import Path

import torch
from peft.tuners.lora import LoraLayer

from tests.bench.peft_peer import Setup

Factors = tuple[torch.Tensor, torch.Tensor]


def factors_of(layer: LoraLayer) -> Factors:
    return layer.lora_B["default"].weight, layer.lora_A["default"].weight


def set_factors(layer: LoraLayer, factors: Factors) -> None:
    for weight, value in zip(factors_of(layer), factors, strict=True):
        weight.data = value.clone()


def mean_of_factors(_: LoraLayer, results: list[Factors]) -> Factors:
    ups, downs = zip(*results, strict=True)
    return torch.stack(ups).mean(0), torch.stack(downs).mean(0)


def mean_of_products(results: list[Factors]) -> torch.Tensor:
    return torch.stack([up @ down for up, down in results]).mean(0)


def nearest_low_rank(_: LoraLayer, results: list[Factors]) -> Factors:
    """Truncates the mean product to the adapter's rank by SVD. A keeps its scale, so the learning rates still fit."""
    down = results[0][1]
    left, values, right = torch.svd_lowrank(mean_of_products(results), q=len(results) * len(down))
    length = down.norm(dim=1).mean()
    return (left * values / length)[:, : len(down)].contiguous(), (right.T * length)[: len(down)].contiguous()


def exact(layer: LoraLayer, results: list[Factors]) -> Factors:
    """Adds what the mean of the factors misses to the base. A project could not afford to send that."""
    up, down = mean_of_factors(layer, results)
    layer.base_layer.weight.data += layer.scaling["default"] * (mean_of_products(results) - up @ down).T
    return up, down


MERGES = {"factors": mean_of_factors, "exact": exact, "svd": nearest_low_rank, "frozen A": mean_of_factors}


def train_unit(setup: Setup, steps: range, worker: int) -> None:
    recipe = setup.recipe
    weights = [weight for weight in setup.model.parameters() if weight.requires_grad]
    optimiser = torch.optim.Muon(weights, lr=recipe["muon_rate"], momentum=recipe["muon_momentum"], weight_decay=0)
    for index, step in enumerate(steps):
        ramp = min(1, (index + 1) / max(1, recipe["ramp_steps"]))
        optimiser.param_groups[0]["lr"] = recipe["muon_rate"] * setup.rate_scale(step) * ramp
        row = step * recipe["rows_per_step"] + worker
        setup.training.backward(setup.model, range(row, row + 1))
        optimiser.step()


def loss_with(project: Path, merge: str) -> float:
    setup = Setup(project)
    layers = [module for module in setup.model.modules() if isinstance(module, LoraLayer)]
    for layer in layers:
        layer.lora_A.requires_grad_(merge != "frozen A")

    def adapter() -> list[Factors]:
        return [(up.detach().clone(), down.detach().clone()) for up, down in map(factors_of, layers)]

    for first in range(0, setup.steps, setup.recipe["steps"]):
        start, results = adapter(), []
        for worker in range(setup.recipe["rows_per_step"]):
            for layer, factors in zip(layers, start, strict=True):
                set_factors(layer, factors)
            train_unit(setup, range(first, min(setup.steps, first + setup.recipe["steps"])), worker)
            results.append(adapter())
        for layer, *each in zip(layers, *results, strict=True):
            set_factors(layer, MERGES[merge](layer, each))
    return setup.held_out.mean_loss(setup.model)
