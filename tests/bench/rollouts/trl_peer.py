"""Trains the warmed-up model with TRL's GRPOTrainer in one process, through the same adapter as Lullwork's."""

import tempfile
from pathlib import Path

import datasets
import peft
import transformers
import trl

from tests.bench.rollouts import sums

GROUP = 8
ROLLOUTS_PER_STEP = 128


def exact_reward(completions: list[list[dict]], answer: list[str], **_: object) -> list[float]:
    return [float(turns[0]["content"].strip() == right) for turns, right in zip(completions, answer, strict=True)]


def train(start: Path, rollouts: int, rate: float, seed: int) -> sums.Accuracy:
    """Gives the accuracy on the unseen questions. All settings that are not named here are TRL's defaults."""
    training, _, unseen = sums.questions()
    rows = [{"prompt": [{"role": "user", "content": question}], "answer": answer} for question, answer in training]
    tokenizer = transformers.AutoTokenizer.from_pretrained(start, padding_side="left")
    transformers.set_seed(seed)
    with tempfile.TemporaryDirectory() as output:
        config = trl.GRPOConfig(
            output_dir=output,
            learning_rate=rate,
            max_steps=-(-rollouts // ROLLOUTS_PER_STEP),
            per_device_train_batch_size=ROLLOUTS_PER_STEP,
            num_generations=GROUP,
            max_completion_length=sums.ANSWER_TOKENS,
            seed=seed,
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = trl.GRPOTrainer(
            transformers.AutoModelForCausalLM.from_pretrained(start),
            reward_funcs=exact_reward,
            args=config,
            train_dataset=datasets.Dataset.from_list(rows),
            processing_class=tokenizer,
            peft_config=peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear"),
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return sums.accuracy(trainer.model, tokenizer, unseen)
