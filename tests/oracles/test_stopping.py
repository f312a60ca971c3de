"""LoRA on chats, on a base that was never trained on the token that ends a turn: every export's answers stop."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

import peft
import torch
import transformers

from tests.support import models
from tests.support.programs import command, lullwork

ANSWER = "the king"
QUESTIONS = [f"Who is {number}?" for number in range(1000, 1010)]


def save_base(folder: Path) -> Path:
    """As in Qwen's base models, the tokens that mark turns share one row with the ids that no token has."""
    base = models.save_small(folder / "base", models.SMALL["qwen2"], models.short_text(folder))
    first_spare = transformers.AutoTokenizer.from_pretrained(base).convert_tokens_to_ids("<|im_start|>")
    model = models.load(base)
    rows = model.get_output_embeddings().weight.data
    rows[first_spare:] = rows[first_spare].clone()
    for file in base.glob("model*.safetensors*"):
        file.unlink()
    model.save_pretrained(base)
    return base


class UntrainedEndOfTurn(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.base = save_base(cls.folder)
        data, cls.project = cls.folder / "chats.jsonl", cls.folder / "project"
        data.write_text(
            "".join(json.dumps({"prompt": f"Who is {n}?", "completion": ANSWER}) + "\n" for n in range(400))
        )
        options = ("--tokens", 30_000, "--volunteers", 1, "--set", "model.context=64")
        lullwork("init", cls.project, "--model", cls.base, "--data", data, *options)
        lullwork("rehearse", cls.project, "--device", "cpu")
        lullwork("export", cls.project, cls.folder / "adapter", "--format", "peft")

    def assert_answers_stop(self, model: torch.nn.Module, tokenizer_folder: Path) -> None:
        tokenizer = transformers.AutoTokenizer.from_pretrained(tokenizer_folder)
        for question in QUESTIONS:
            chat = [{"role": "user", "content": question}]
            prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
            ids = model.generate(input_ids=torch.tensor([prompt]), max_new_tokens=20, do_sample=False)[0, len(prompt) :]
            self.assertEqual(tokenizer.decode(ids), ANSWER + "<|endoftext|>")

    def test_lullworks_answers_stop(self) -> None:
        for question in QUESTIONS:
            options = ("--chat", "--prompt", question, "--max-tokens", 20, "--temperature", 0)
            self.assertEqual(lullwork("generate", self.project, *options)["text"], ANSWER)

    def test_the_adapters_answers_stop_in_peft_on_the_unchanged_base(self) -> None:
        adapter = self.folder / "adapter"
        self.assert_answers_stop(peft.PeftModel.from_pretrained(models.load(self.base), adapter), adapter)

    def test_the_exported_and_the_merged_models_answers_stop_in_transformers(self) -> None:
        lullwork("export", self.project, self.folder / "exported")
        lullwork("merge", self.folder / "merged", self.folder / "adapter", "--base", self.base)
        for folder in (self.folder / "exported", self.folder / "merged"):
            self.assert_answers_stop(models.load(folder), folder)

    def test_the_saved_template_writes_the_conversation_that_was_trained(self) -> None:
        chat = [{"role": role, "content": ANSWER} for role in ("system", "user", "assistant", "user", "assistant")]
        tokenizer = transformers.AutoTokenizer.from_pretrained(self.folder / "adapter")
        self.assertEqual(tokenizer.apply_chat_template(chat)["input_ids"], tokens_of(self.project, chat))


def tokens_of(project: Path, chat: list[dict[str, str]]) -> list[int]:
    given = json.dumps({"messages": chat})
    return json.loads(subprocess.check_output(command("tokenize", project, "--chat"), input=given, text=True))["ids"]
