"""From the same pairs, the method dpo computes the loss and the gradients that TRL's DPOTrainer computes."""

import json
import tempfile
import unittest
from pathlib import Path

import peft
import torch
import transformers
from safetensors.torch import load_file, save_file

from tests.support import dpo, formats, models
from tests.support.programs import lullwork, run_trainer

PEFT_PREFIX = "base_model.model."
BETA = 0.3


class Preferences(unittest.TestCase):
    def test_the_loss_and_every_gradient_on_one_batch(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        text = models.short_text(folder)
        source = models.save_small(folder / "source", models.SMALL["llama"], text)
        (source / "chat_template.jinja").write_text(dpo.TEMPLATE)
        lines = [line[:30].strip() for line in text.read_text().splitlines() if len(line) > 20]
        pairs = [dpo.pair(*lines[at : at + 3]) for at in range(0, 180, 3)]
        batch = pairs[:6]
        project = folder / "project"
        settings = ("--set", "lora.rank=3", "--set", f"dpo.beta={BETA}", "--set", "model.context=128")
        data = ("--data", dpo.save(folder / "train.jsonl", pairs[6:]), "--holdout", dpo.save(folder / "b.jsonl", batch))
        lullwork("init", project, "--model", source, "--method", "dpo", *data, *settings)
        prepared = json.loads((project / "prepared.json").read_text())

        # A fresh adapter changes nothing, so every margin would be zero.
        torch.manual_seed(1)
        first = load_file(project / "blobs" / prepared["first_weights"])
        adapter = {name: 0.03 * torch.randn_like(value) for name, value in first.items()}
        save_file(adapter, folder / "adapter")
        rows = [{"shard": shard["hash"], "first": 0, "count": shard["rows"]} for shard in prepared["held_out"]]
        job = {"model": formats.whole_model(project, "a" * 64), "rows": rows, "preference_beta": BETA}
        files = {path.name: path for path in (project / "blobs").iterdir()} | {"a" * 64: folder / "adapter"}
        scores = run_trainer(job | {"kind": "evaluate"}, files, folder)["scores"]
        run_trainer(job | {"kind": "inspect"}, files, folder)
        gradients = load_file(folder / "gradients")

        config = peft.LoraConfig(r=3, lora_alpha=6, target_modules="all-linear")
        tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        trainer = dpo.trainer(models.load(source), tokenizer, config, batch, folder / "trl", beta=BETA)
        peft.set_peft_model_state_dict(trainer.model, {PEFT_PREFIX + name: value for name, value in adapter.items()})
        loss = trainer.compute_loss(trainer.model.train(), trainer.data_collator(list(trainer.train_dataset)))
        loss.backward()
        expected = {
            name.removeprefix(PEFT_PREFIX).replace(".default.", "."): weight.grad
            for name, weight in trainer.model.named_parameters()
            if weight.requires_grad
        }
        self.assertEqual(set(gradients), set(expected))
        worst = max(
            models.largest_difference(gradients[name], grad) / grad.abs().max() for name, grad in expected.items()
        )
        difference = abs(scores["loss"] - loss.item())
        print(
            f"the loss of {loss:.4f} differs by {difference:.1e}, and gradients by {worst:.1e} of their size", end=" "
        )
        self.assertGreater(abs(loss.item() - 0.6931), 0.01)
        self.assertLess(difference, 1e-4)
        self.assertLess(worst, 1e-4)
