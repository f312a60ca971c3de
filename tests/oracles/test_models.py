"""A model that `init` imports computes in the engine what it computes in transformers and PEFT."""

import tempfile
import unittest
from pathlib import Path

import numpy as np
import peft
import torch
from safetensors.torch import load_file, save_file

from tests.support import models, reference
from tests.support.models import CONTEXT, Project, largest_difference, logits_of

PEFT_PREFIX = "base_model.model."


class Comparison(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.text = models.short_text(cls.folder)

    def assert_logits(self, label, found, expected):
        difference = largest_difference(found, expected)
        print(f"\n  {label}: logits differ by {difference:.1e}", end=" ", flush=True)
        self.assertGreater(expected.abs().max(), 3)
        self.assertLess(difference, 1e-3)


class RealModels(Comparison):
    def compare(self, name):
        source = models.hub_model(name)
        project = Project(self.folder / name.split("/")[1], source, self.text, "--method", "lora")
        rows = project.rows(1)
        self.assert_logits(name, project.inspect(rows)[0], logits_of(models.load(source), rows))

    def test_distilgpt2(self):
        self.compare(models.DISTILGPT2)

    def test_smollm2(self):
        self.compare(models.SMOLLM2)


class SmallModels(Comparison):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.sources = {
            name: models.save_small(cls.folder / name, kind, cls.text) for name, kind in models.SMALL.items()
        }

    def project(self, name, method, *options):
        folder = self.folder / f"{self._testMethodName}-{name}"
        return Project(folder, self.sources[name], self.text, "--method", method, *options)

    def assert_same_function(self, label, project, model, weights=None):
        rows = project.rows(3)
        logits, gradients = project.inspect(rows, weights)
        self.assert_logits(label, logits, logits_of(model, rows))
        reference.mean_loss(model, rows, np.ones(rows.shape, bool)).backward()
        expected = {
            name.removeprefix(PEFT_PREFIX).replace(".default.", "."): weight.grad
            for name, weight in model.named_parameters()
            if weight.requires_grad
        }
        self.assertEqual(set(gradients), set(expected))
        shares = {name: largest_difference(gradients[name], grad) / grad.abs().max() for name, grad in expected.items()}
        worst = max(shares, key=shares.get)
        print(f"and gradients by {shares[worst]:.1e} of their size", end=" ", flush=True)
        self.assertLess(shares[worst], 1e-4, worst)

    def assert_same_as_peft(self, label, project, base):
        # A fresh adapter changes nothing, and so would prove nothing.
        torch.manual_seed(1)
        adapter = {name: 0.1 * torch.randn_like(value) for name, value in load_file(project.first_weights).items()}
        save_file(adapter, project.folder / "adapter")
        settings = peft.LoraConfig(
            r=3,
            lora_alpha=project.shape["adapter"]["alpha"],
            target_modules="all-linear",
            fan_in_fan_out=project.shape["architecture"] == "gpt2",
        )
        model = peft.get_peft_model(base, settings).eval()
        peft.set_peft_model_state_dict(model, {PEFT_PREFIX + name: value for name, value in adapter.items()})
        self.assert_same_function(label, project, model, project.folder / "adapter")

    def test_logits_and_every_gradient(self):
        for name, source in self.sources.items():
            with self.subTest(name):
                self.assert_same_function(name, self.project(name, "average"), models.load(source))

    def test_lora_equals_peft(self):
        for name, source in self.sources.items():
            with self.subTest(name):
                project = self.project(name, "lora", "--set", "lora.rank=3")
                self.assert_same_as_peft(name, project, models.load(source))

    def test_qlora_equals_peft_on_the_decoded_base(self):
        for name, source in self.sources.items():
            with self.subTest(name):
                project = self.project(name, "qlora", "--set", "lora.rank=3")
                base, quantised = models.load(source), set()
                weights = dict(base.named_parameters())
                for file in project.base:
                    tensors, in_4_bits = models.read_base(file)
                    quantised |= in_4_bits
                    for key, tensor in tensors.items():
                        # Sixteen levels leave about 8% of a normal distribution's deviation.
                        error = (tensor - weights[key]).norm() / weights[key].norm()
                        self.assertLess(error, 0.1 if key in in_4_bits else 0.004, key)
                        weights[key].data = tensor
                matrices = {
                    key for key, value in weights.items() if value.dim() == 2 and key.split(".")[1] in ("h", "layers")
                }
                self.assertEqual(quantised, matrices)
                self.assert_same_as_peft(name, project, base)

    def test_a_packed_row_equals_its_documents_run_singly(self):
        starts = (5, 6, 19)
        for name, source in self.sources.items():
            with self.subTest(name):
                project, model = self.project(name, "lora"), models.load(source)
                rows = project.rows(2)
                spans = zip((0, *starts), (*starts, CONTEXT), strict=True)
                singly = torch.cat([logits_of(model, rows[:, first : end + 1]) for first, end in spans], 1)
                self.assertGreater(largest_difference(singly, logits_of(model, rows)), 1)
                self.assert_logits(name, project.inspect(rows, starts=starts, separate_documents=True)[0], singly)
