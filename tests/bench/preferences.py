"""Compares two volunteers under the method dpo with TRL's DPOTrainer, on the same pairs and the same adapter."""

import json
import tempfile
import tomllib
from functools import partial
from pathlib import Path

import peft
import torch
import transformers

from tests.bench.peft_peer import on_all_cores
from tests.bench.targets import at_least, note, require
from tests.support import dpo, formats
from tests.support.models import DISTILGPT2
from tests.support.programs import lullwork, shared_data

TRAINING_PAIRS, HELD_OUT_PAIRS = 200, 150
# Each of 0.00025, 0.0005 and 0.001 ends with a higher loss and a smaller margin than 0.002.
TRL_RATES = (2e-3, 4e-3)


def first_words(message: dict, count: int) -> str:
    return " ".join(message["content"].split()[:count])


def relevance_pairs() -> list[dict]:
    """A prompt begins a problem. The chosen answer begins its solution, and the rejected one that of the next."""
    chats = [json.loads(line)["messages"] for line in shared_data("chat/openai_gsm8k_train.jsonl").open()]
    turns = [(first_words(chat[-2], 8), first_words(chat[-1], 6)) for chat in chats]
    require(len(turns) >= TRAINING_PAIRS + HELD_OUT_PAIRS, f"there are enough questions, and not {len(turns)}")
    parts = (turns[:TRAINING_PAIRS], turns[TRAINING_PAIRS : TRAINING_PAIRS + HELD_OUT_PAIRS])
    return [dpo.pair(*part[at], part[(at + 1) % len(part)][1]) for part in parts for at in range(len(part))]


def with_trl(project: Path, pairs: list[dict], rate: float) -> dict[str, float]:
    """TRL takes as many steps as the project, each on as many pairs as the project's steps have on average."""
    settings = tomllib.loads((project / "project.toml").read_text())
    rows_per_step = settings["recipe"]["rows_per_step"]
    ids, scored = formats.project_rows(project, "training")
    pairs_in_row = (scored[:, 1:] & ~scored[:, :-1]).sum() / 2 / len(ids)
    pairs_read = pairs_in_row * settings["tokens"] / settings["model"]["context"]
    batch = round(pairs_in_row * rows_per_step)
    transformers.set_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(DISTILGPT2, chat_template=dpo.TEMPLATE)
    lora = settings["lora"]
    trainer = dpo.trainer(
        transformers.AutoModelForCausalLM.from_pretrained(DISTILGPT2, dtype=torch.float32),
        tokenizer,
        peft.LoraConfig(r=lora["rank"], lora_alpha=lora["alpha"], target_modules="all-linear", fan_in_fan_out=True),
        pairs[:TRAINING_PAIRS],
        project.with_name(f"trl-{rate}"),
        pairs[TRAINING_PAIRS:],
        learning_rate=rate,
        beta=settings["dpo"]["beta"],
        per_device_train_batch_size=batch,
        per_device_eval_batch_size=2,
        max_steps=round(pairs_read / batch),
    )
    trainer.train()
    trainer.evaluate()
    log = trainer.state.log_history[-1]
    names = {"loss": "loss", "reward_margin": "rewards/margins", "reward_accuracy": "rewards/accuracies"}
    return {ours: log[f"eval_{theirs}"] for ours, theirs in names.items()}


def figures(scores: dict[str, float]) -> str:
    return f"margin {scores['reward_margin']:.3f}, loss {scores['loss']:.4f}, accuracy {scores['reward_accuracy']:.1%}"


def preferences() -> None:
    with tempfile.TemporaryDirectory(prefix="lullwork-bench-") as scratch:
        folder, pairs = Path(scratch), relevance_pairs()
        project, held_out = folder / "project", dpo.save(folder / "held_out.jsonl", pairs[TRAINING_PAIRS:])
        (folder / "template.jinja").write_text(dpo.TEMPLATE)
        data = ("--data", dpo.save(folder / "train.jsonl", pairs[:TRAINING_PAIRS]), "--holdout", held_out)
        model = ("--model", DISTILGPT2, "--chat-template", folder / "template.jinja")
        lullwork("init", project, *model, *data, "--method", "dpo", "--volunteers", 2, "--set", "devices=2")
        status = lullwork("rehearse", project, "--device", "cpu")
        require(
            status["volunteers"] == 2 and status["accepted"] >= 2 * status["rounds"], "two volunteers share each round"
        )
        # TRL's model is its last, so ours is too.
        ours = lullwork("eval", project, "--round", "last", "--data", held_out, "--pairs", "--device", "cpu")
        note(f"Lullwork, {status['rounds']} rounds: {figures(ours)}")
        runs = on_all_cores([partial(with_trl, project, pairs, rate) for rate in TRL_RATES])
    for rate, scores in zip(TRL_RATES, runs, strict=True):
        note(f"TRL at {rate}: {figures(scores)}")
    # A rate that is too high widens the margin and spoils the model, so the loss chooses the run. Margins start at 0.
    best = min(runs, key=lambda scores: scores["loss"])
    share = ours["reward_margin"] / best["reward_margin"]
    at_least("DPO, 2 volunteers, share of tuned TRL's gain in held-out margin", share, 0.9, f" (TRL: {figures(best)})")
