"""Stages, the owner's steps and evolution strategies compute what PyTorch and the protocol say."""

import tempfile
import tomllib
import unittest
from pathlib import Path

import numpy as np
import torch

from tests.support import formats, models, reference
from tests.support.models import Project, largest_difference
from tests.support.programs import lullwork, run_trainer
from tests.support.stages import gradients_by_stages


class Splitting(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.text = models.short_text(cls.folder)
        cls.sources = {
            name: models.save_small(cls.folder / name, models.SMALL[name], cls.text)
            for name in ("llama", "qwen2", "gpt2")
        }

    def rehearsed(self, name, model, *options):
        project = Project(self.folder / name, model, self.text, "--volunteers", 2, *options)
        lullwork("rehearse", project.folder, "--device", "cpu")
        return project

    def test_every_gradient_of_a_model_in_stages(self):
        for name, source in self.sources.items():
            project = Project(self.folder / f"{name}-stages", source, self.text, "--method", "pipeline")
            rows, model = project.rows(5), models.load(source)
            reference.mean_loss(model, rows, np.ones(rows.shape, bool)).backward()
            for bits, limit, options in (
                (32, 1e-4, ()),
                (32, 1e-4, ("--micro-batch-tokens", "64", "--recompute")),
                (32, 0.05, ("--precision", "fp16")),
                (8, 0.05, ()),
            ):
                found = gradients_by_stages(project.folder, rows, bits, *options)
                largest = max(weight.grad.abs().max() for weight in model.parameters())
                self.assertEqual(set(found), set(dict(model.named_parameters())))
                for tensor, weight in model.named_parameters():
                    difference = largest_difference(torch.from_numpy(found[tensor]), weight.grad)
                    self.assertLess(difference, limit * largest, (name, bits, options, tensor))

    def test_sync_takes_the_steps_of_pytorch(self):
        options = ("--method", "sync", "--tokens", 4 * 16 * 32, "--set", "recipe.decay_share=0")
        project = self.rehearsed("sync", "nano", *options)
        for round_number in (0, 4):
            lullwork("export", project.folder, self.folder / f"round-{round_number}", "--round", round_number)
        start, model, ours = (models.load(self.folder / f"round-{at}") for at in (0, 0, 4))
        recipe = tomllib.loads((project.folder / "project.toml").read_text())["recipe"]
        optimisers = reference.muon_and_adamw(model, recipe)
        ids, scored = formats.project_rows(project.folder, "training")
        for rows in np.arange(4 * 16).reshape(4, 16):
            reference.mean_loss(model, ids[rows], scored[rows]).backward()
            reference.take_step(model, optimisers, recipe["gradient_clip"], 1)
        # PyTorch's Muon works in bf16.
        for first, expected, found in zip(start.parameters(), model.parameters(), ours.parameters(), strict=True):
            self.assertLess((found - expected).norm(), 0.1 * (expected - first).norm())

    def test_replaying_the_scores_gives_the_published_weights(self):
        options = ("--method", "es", "--tokens", 3 * 10 * 32, "--set", "es.pairs=5", "--set", "es.rows=1")
        for kind in ("full", "qlora"):
            project = self.rehearsed(f"es-{kind}", self.sources["llama"], *options, "--set", f"es.kind={kind}")
            snapshot = project.first_weights.read_bytes()
            for update in project.updates():
                snapshot = formats.apply_update(snapshot, update)
            self.assertNotEqual(snapshot, project.first_weights.read_bytes())
            self.assertEqual(snapshot, project.latest_weights().read_bytes())

    def test_a_probe_scores_the_noisy_model(self):
        project = Project(self.folder / "probed", self.sources["llama"], self.text, "--method", "average")
        rows = project.rows(4)
        # Every other token is an answer, and some are made the likeliest.
        scored = np.tile(np.arange(rows.shape[1]) % 2 == 1, (4, 1))
        for at in range(1, 12, 2):
            rows[:, at] = models.logits_of(models.load(self.sources["llama"]), rows)[:, at - 1].argmax(-1)
        (self.folder / "rows").write_bytes(formats.write_shard(rows, scored))
        job = {"kind": "probe", "model": formats.whole_model(project.folder, "a" * 64), "seed": 9, "pairs": [3]}
        job |= {"rows": [{"shard": "b" * 64, "first": 0, "count": 4}], "sigma": 0.01}
        files = {"a" * 64: project.first_weights, "b" * 64: self.folder / "rows"}
        losses, misses = (run_trainer(job | {"counts_matches": flag}, files, self.folder) for flag in (False, True))
        for score, sigma in (("0", 0.01), ("1", -0.01)):
            model = models.load(self.sources["llama"])
            for name, weight in model.named_parameters():
                weight.data += sigma * torch.from_numpy(formats.noise_signs(9, 3, name, weight.numel())).view_as(weight)
            hits = (models.logits_of(model, rows).argmax(-1).numpy() == rows[:, 1:])[scored[:, 1:]]
            self.assertGreater(hits.mean(), 0.1)
            self.assertAlmostEqual(misses["scores"][score], 1 - hits.mean(), 4)
            self.assertAlmostEqual(losses["scores"][score], reference.mean_loss(model, rows, scored).item(), 4)
