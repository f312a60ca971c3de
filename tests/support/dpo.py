"""Makes preference pairs, and sets TRL's DPOTrainer up to learn from them on the CPU."""

import json
from pathlib import Path

import datasets
import peft
import torch
import transformers
import trl

# TRL also scores whatever a template writes after the last answer's end token. This one writes nothing there.
TEMPLATE = (
    "{% for m in messages %}{{ m.role + ':\n' + m.content + eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}{{ 'assistant:\n' }}{% endif %}"
)

datasets.disable_progress_bars()


def pair(prompt: str, chosen: str, rejected: str) -> dict:
    answers = {"chosen": chosen, "rejected": rejected}
    turns = {key: [{"role": "assistant", "content": text}] for key, text in answers.items()}
    return {"prompt": [{"role": "user", "content": prompt}]} | turns


def save(file: Path, pairs: list[dict]) -> Path:
    file.write_text("".join(json.dumps(each) + "\n" for each in pairs))
    return file


def trainer(
    model: torch.nn.Module,
    tokenizer: transformers.PreTrainedTokenizerBase,
    adapter: peft.LoraConfig,
    pairs: list[dict],
    output: Path,
    held_out: list[dict] | None = None,
    **settings: object,
) -> trl.DPOTrainer:
    """All settings that are not named are TRL's defaults."""
    quiet = {"save_strategy": "no", "logging_strategy": "no", "report_to": "none", "disable_tqdm": True}
    config = trl.DPOConfig(
        output_dir=str(output), use_cpu=True, bf16=False, gradient_checkpointing=False, **quiet, **settings
    )
    made = trl.DPOTrainer(
        model,
        args=config,
        train_dataset=datasets.Dataset.from_list(pairs),
        eval_dataset=datasets.Dataset.from_list(held_out) if held_out else None,
        processing_class=tokenizer,
        peft_config=adapter,
    )
    made.remove_callback(transformers.PrinterCallback)
    return made
