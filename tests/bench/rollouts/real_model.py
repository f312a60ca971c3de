"""Runs both methods on a published chat model and real questions, and compares its greedy tokens with transformers'."""

import json
import tempfile
from pathlib import Path

import datasets
import torch
import transformers

from tests.bench.targets import at_most, note, require
from tests.support import rollouts
from tests.support.models import hub_model
from tests.support.programs import lullwork, shared_data, trainer

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = "chat/openai_gsm8k_train.jsonl"
COMPARED_PROMPTS = 16


def compare_greedy_tokens(project: Path, model: Path, max_tokens: int) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    reference = transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    with trainer("--threads", "2") as run:
        settings = {"samples": 1, "max_tokens": max_tokens, "temperature": 0, "stop": [tokenizer.eos_token_id]}
        answers = rollouts.generate(run, project, COMPARED_PROMPTS, settings)
    records = map(json.loads, shared_data(QUESTIONS).read_text().splitlines())
    differing = tokens = 0
    for record, [answer] in zip(records, answers, strict=False):
        prompt = tokenizer.apply_chat_template(record["messages"][:-1], add_generation_prompt=True, return_tensors="pt")
        written = reference.generate(**prompt, do_sample=False, max_new_tokens=max_tokens)
        differing += written[0, prompt.input_ids.shape[1] :].tolist() != answer
        tokens += len(answer)
    at_most(f"Greedy answers that differ from transformers', of {len(answers)} with {tokens:,} tokens", differing, 0)


def describe(status: dict) -> str:
    figures = status["rollouts"]
    return (
        f"{figures['answers']} answers of {figures['answer_tokens']:.0f} tokens, "
        f"a reward of {figures['reward']:.3f} and an accuracy of {figures['accuracy']:.1%}"
    )


def run_generate(folder: Path, model: Path, source: tuple) -> None:
    project, answers = folder / "generate", folder / "answers.jsonl"
    lullwork("init", project, *source, "--method", "generate", "--tokens", 12_000, "--set", "generate.unit_seconds=10")
    compare_greedy_tokens(project, model, 96)
    status = lullwork("rehearse", project, "--device", "cpu")
    note(f"generate: {describe(status)}")
    written = lullwork("export", project, answers)["written"]
    require(status["state"] == "finished" and status["rejected"] == 0, "generate finishes, and rejects nothing")
    loaded = datasets.load_dataset("json", data_files=str(answers), split="train", cache_dir=folder / "cache")
    require(len(loaded) == written > 0, "the datasets library reads every answer")
    require(lullwork("check", answers)["kept"] == written, "init reads every answer")


def run_grpo(folder: Path, source: tuple) -> None:
    project = folder / "grpo"
    # This model is seldom right, so a second rule gives most groups something to learn from.
    options = ("--method", "grpo", "--reward", "number,length=0.2", "--tokens", 24_000)
    sizes = ("recipe.steps=2", "recipe.rows_per_step=32", "recipe.sample_rows=16")
    lullwork("init", project, *source, *options, *(word for size in sizes for word in ("--set", size)))
    status = lullwork("rehearse", project, "--device", "cpu")
    note(f"grpo, after {status['round']} rounds: {describe(status)}")
    note(f"Its rewards by round: {[round(point['reward'], 3) for point in status['rollouts']['curve'][1:]]}")
    require(status["state"] == "finished" and status["round"] >= 2, "grpo finishes after a few rounds")
    require(status["rejected"] == 0, "grpo rejects nothing")
    lullwork("export", project, folder / "trained", "--round", "last")
    transformers.AutoModelForCausalLM.from_pretrained(folder / "trained")


def real_model() -> None:
    model = hub_model(CHAT_MODEL)
    source = ("--model", model, "--data", shared_data(QUESTIONS), "--volunteers", 2)
    with tempfile.TemporaryDirectory() as name:
        run_generate(Path(name), model, source)
        run_grpo(Path(name), source)
