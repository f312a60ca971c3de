"""Compares the methods experts, mixture and evolve with their controls."""

from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file

from tests.bench.experts import projects
from tests.bench.experts.projects import EXPERTS, FOLDER, exported, loss_of, settings, trained
from tests.bench.targets import judge, note, require
from tests.support import formats, reference
from tests.support.programs import lullwork, run_trainer

FURTHER_TOKENS = 2_048_000
# An even share of a layer's choices is 1 / EXPERTS.
DEAD_SHARE = 0.1 / EXPERTS


def beats(what: str, loss: float, rival: str, rivals_loss: float) -> None:
    judge(loss < rivals_loss, f"{what} against {rival}", f"test loss {loss:.4f} against {rivals_loss:.4f}")


def require_equal_tokens(*folders: Path) -> None:
    tokens = [lullwork("status", folder)["tokens"] for folder in folders]
    require(max(tokens) <= 1.01 * min(tokens), f"all were trained on as many tokens: {tokens}")


def traffic(project: Path) -> str:
    status = lullwork("status", project)
    return f"{status['bytes_up'] / 1e6:.1f} MB up, {status['bytes_down'] / 1e6:.1f} MB down"


def clusters() -> None:
    experts = projects.experts()
    for expert in lullwork("status", experts)["experts"]:
        words = ", ".join(expert["words"])
        note(f"expert {expert['expert']}: {expert['first_loss']:.3f} to {expert['loss']:.3f}; {words}")
    at_random = projects.branches(
        "random", "--method", "experts", *settings({"experts.count": EXPERTS, "experts.clusters": "random"})
    )
    dense = projects.branches("dense", "--method", "average")
    require_equal_tokens(experts, at_random, dense)
    beats("clustered experts", loss_of(experts), "the seed", loss_of(projects.seed()))
    beats("clustered experts", loss_of(experts), "random clusters", loss_of(at_random))
    note(f"dense training of the seed: test loss {loss_of(dense):.4f}")
    for top_k in (1, EXPERTS):
        ours, theirs = (loss_of(project, "--top-k", top_k) for project in (experts, at_random))
        note(f"top {top_k}: clustered {ours:.4f}, random {theirs:.4f}")
    note(f"traffic: experts {traffic(experts)}; dense {traffic(dense)}")


def engine_logits(project: Path, ids: np.ndarray) -> np.ndarray:
    (FOLDER / "rows").write_bytes(formats.write_shard(ids, np.ones_like(ids, bool)))
    files = {"a" * 64: exported(project) / "model.safetensors", "b" * 64: FOLDER / "rows"}
    job = {
        "kind": "inspect",
        "model": formats.whole_model(project, "a" * 64),
        "rows": [{"shard": "b" * 64, "first": 0, "count": len(ids)}],
    }
    run_trainer(job, files, FOLDER)
    return load_file(FOLDER / "logits")["logits"]


def agree(what: str, first: np.ndarray, second: np.ndarray, limit: float) -> None:
    difference = np.abs(first - second).max()
    judge(difference <= limit, what, f"largest difference {difference:.1e}, target at most {limit:.0e}")


def mixture() -> None:
    ids = formats.project_rows(projects.seed(), "held_out")[0][:64]
    copies = projects.new_project("copies", "--model", projects.seed(), "--method", "mixture")
    agree(
        "logits of identical experts and of the dense model",
        engine_logits(copies, ids),
        engine_logits(projects.seed(), ids),
        1e-4,
    )

    options = ("--model", projects.experts(), "--tokens", FURTHER_TOKENS, "--seed", 2)
    mixed = trained("mixture", *options, "--method", "mixture")
    averaged = trained("averaged", *options, "--method", "average")
    require_equal_tokens(mixed, averaged)
    beats("the mixture", loss_of(mixed), "the averaged experts, trained as far", loss_of(averaged))
    note(f"the routed experts, not trained further: {loss_of(projects.experts()):.4f}")
    note(f"traffic: mixture {traffic(mixed)}; averaged {traffic(averaged)}")
    load = projects.on_test(mixed)["least_load"]
    judge(
        load >= DEAD_SHARE,
        "the least used expert",
        f"{load:.1%} of its layer's choices, target at least {DEAD_SHARE:.1%}",
    )

    model = reference.load_export(exported(mixed))
    require(type(model).__name__ == "MixtralForCausalLM", "transformers loads it as Mixtral")
    with torch.no_grad():
        agree(
            "logits in transformers",
            model(torch.from_numpy(ids[:, :-1])).logits.numpy(),
            engine_logits(mixed, ids),
            1e-3,
        )


def evolve() -> None:
    experts = projects.experts()
    options = ("--model", experts, "--method", "evolve")
    evolved = trained("evolved", *options)
    at_random = trained("random-search", *options, *settings({"evolve.search": "random"}))
    stacked = trained(
        "stacked", *options, *settings({"evolve.stack": 3}), "--tokens", lullwork("status", evolved)["tokens"]
    )
    require_equal_tokens(evolved, at_random)
    lullwork("merge", FOLDER / "uniform", experts)
    parents = [loss_of(experts, "--expert", number) for number in range(1, EXPERTS + 1)]
    beats("the evolved merge", loss_of(evolved), "its best parent", min(parents))
    beats("the evolved merge", loss_of(evolved), "the uniform average", loss_of(FOLDER / "uniform"))
    note(f"the parents: {', '.join(f'{loss:.4f}' for loss in parents)}; their base {loss_of(projects.seed()):.4f}")
    note(f"random search with the same budget: {loss_of(at_random):.4f}")
    note(f"CMA-ES with a stack of 3 layers: {loss_of(stacked):.4f}")
    status = lullwork("status", evolved)
    note(
        f"{status['rounds']} rounds, {status['tokens']:,} tokens, {traffic(evolved)}; confirmed: {status['confirmed']}"
    )
