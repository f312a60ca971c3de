"""Mixtures, routed experts and merged adapters compute what transformers and PEFT compute."""

import json
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import peft
import torch
from safetensors.torch import load_file

from tests.support import formats, models, reference
from tests.support.llama_cpp import llama_server
from tests.support.models import Project, largest_difference, logits_of
from tests.support.programs import lullwork, run_trainer
from tests.support.routing import Router

WEIGHTS, ROWS = "a" * 64, "b" * 64
MIXTRAL = models.Small(
    "mixtral", "smollm", {"num_local_experts": 4, "router_aux_loss_coef": 5.0}, torch.bfloat16, sharded=True
)


class Scratch(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.text = models.short_text(cls.folder)


def gradients_by_file_names(model):
    """transformers stacks the experts, and its files keep them apart."""
    found = {}
    for name, weight in model.named_parameters():
        stem, last = name.replace(".mlp.", ".block_sparse_moe.").rsplit(".", 1)
        parts = {"gate_up_proj": ("w1", "w3"), "down_proj": ("w2",)}.get(last)
        if parts is None:
            found[f"{stem}.{last}"] = weight.grad
            continue
        for expert, gradient in enumerate(weight.grad):
            found |= {
                f"{stem}.{expert}.{part}.weight": each
                for part, each in zip(parts, gradient.chunk(len(parts)), strict=True)
            }
    return found


class Mixture(Scratch):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.source = models.save_small(cls.folder / "source", MIXTRAL, cls.text)
        cls.project = Project(cls.folder / "project", cls.source, cls.text, "--method", "mixture")
        cls.rows = cls.project.rows(6)
        (cls.folder / "rows").write_bytes(formats.write_shard(cls.rows, np.ones(cls.rows.shape, bool)))

    def run_job(self, fields, count, *options):
        job = {
            "model": formats.whole_model(self.project.folder, WEIGHTS),
            "rows": [{"shard": ROWS, "first": 0, "count": count}],
        }
        files = {WEIGHTS: self.project.first_weights, ROWS: self.folder / "rows"}
        return run_trainer(job | fields, files, self.folder, *options)["scores"]

    def test_logits_and_every_gradient_however_the_batch_is_cut(self):
        model = models.load(self.source)
        reference.mean_loss(model, self.rows, np.ones(self.rows.shape, bool)).backward()
        expected = gradients_by_file_names(model)
        for options in ((), ("--micro-batch-tokens", "32", "--recompute"), ("--plain",)):
            self.run_job({"kind": "inspect"}, 6, *options)
            self.assertLess(
                largest_difference(load_file(self.folder / "logits")["logits"], logits_of(model, self.rows)), 1e-3
            )
            gradients = load_file(self.folder / "gradients")
            self.assertEqual(set(gradients), set(expected))
            for name, gradient in expected.items():
                self.assertLessEqual(largest_difference(gradients[name], gradient), 1e-4 * gradient.abs().max(), name)

    def test_the_export_loads_and_writes_the_same(self):
        lullwork("export", self.project.folder, self.folder / "export")
        model = models.load(self.folder / "export")
        self.assertLess(
            largest_difference(logits_of(model, self.rows), logits_of(models.load(self.source), self.rows)), 1e-5
        )
        found = lullwork("generate", self.folder / "export", "--prompt", "the", "--max-tokens", 12, "--temperature", 0)[
            "ids"
        ]
        prompt = reference.transformers.AutoTokenizer.from_pretrained(self.folder / "export")("the")["input_ids"]
        self.assertEqual(
            found, model.generate(torch.tensor([prompt]), max_new_tokens=12, do_sample=False)[0, len(prompt) :].tolist()
        )

    def test_llama_cpp_writes_the_same(self):
        file = self.folder / "model.gguf"
        lullwork("export", self.project.folder, file, "--format", "gguf")
        ours = lullwork("generate", self.project.folder, "--prompt", "the", "--max-tokens", 12, "--temperature", 0)
        with llama_server(file) as post:
            theirs = post("/completion", prompt="the", n_predict=12, temperature=0, return_tokens=True)
        self.assertEqual(theirs["tokens"], ours["ids"])

    def test_the_balancing_loss_follows_the_step_before(self):
        # The first step moves nothing. AdamW without memory then moves each weight by its gradient's sign.
        optimiser = dict.fromkeys(
            ("muon_rate", "muon_momentum", "muon_decay", "adam_beta1", "adam_beta2", "adam_decay"), 0
        )
        job = {
            "kind": "train",
            "trainable": [""],
            "seed": 3,
            "rate_scales": [0, 1],
            "optimiser": optimiser | {"adam_rate": 1, "gradient_clip": 1e6},
        }
        first, second = (torch.from_numpy(self.rows[half]) for half in np.reshape(reference.shuffled(6, 3), (2, 3)))

        def signs(balance):
            model = models.load(self.source)
            before = model(first[:, :-1], output_router_logits=True).router_logits
            output = model(second[:, :-1], output_router_logits=True)
            loss = torch.nn.functional.cross_entropy(output.logits.flatten(0, 1), second[:, 1:].flatten())
            for earlier, now in zip(before, output.router_logits, strict=True):
                counts = earlier.topk(2).indices.flatten().bincount(minlength=4)
                loss = loss + balance * 4 * (counts / counts.sum() * now.softmax(1).mean(0)).sum()
            loss.backward()
            return np.concatenate([layer.mlp.gate.weight.grad.sign().flatten() for layer in model.model.layers])

        self.assertLess((signs(5) == signs(0)).mean(), 0.9)
        for options in ((), ("--micro-batch-tokens", "32", "--recompute")):
            self.run_job(job, 6, *options)
            delta = formats.read_delta((self.folder / "delta").read_bytes())
            found = np.concatenate(
                [delta[f"model.layers.{layer}.block_sparse_moe.gate.weight"].ravel() for layer in (0, 1)]
            )
            np.testing.assert_array_equal(np.sign(found), signs(5))


class RoutedExperts(Scratch):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.project, cls.export = cls.folder / "project", cls.folder / "export"
        options = (
            "--tokens",
            90_000,
            "--volunteers",
            1,
            "--set",
            "experts.count=3",
            "--set",
            "experts.temperature=0.3",
        )
        lullwork("init", cls.project, "--data", cls.text, "--method", "experts", *options)
        cls.status = lullwork("rehearse", cls.project, "--device", "cpu")
        lullwork("export", cls.project, cls.export)
        cls.router = Router.read((cls.export / "router.bin").read_bytes())
        cls.experts = [models.load(cls.export / f"expert-{number}") for number in (1, 2, 3)]

    def chances(self, ids, weights):
        """Of the token after each: (tokens, vocabulary)."""
        with torch.no_grad():
            each = np.array(
                [expert(torch.from_numpy(ids)[None]).logits[0].softmax(1).numpy() for expert in self.experts]
            )
        return np.einsum("te,etv->tv", weights, each)

    def test_the_loss_is_that_of_the_mixed_predictions(self):
        losses = []
        for ids, scored in zip(*formats.project_rows(self.project, "held_out"), strict=True):
            chances = self.chances(ids[:-1], self.router.weights(ids[:-1], 2, 0.3))
            losses += list(-np.log(chances[np.arange(len(ids) - 1), ids[1:]])[scored[1:]])
        self.assertAlmostEqual(self.status["full"]["loss"], np.mean(losses), delta=1e-4)

    def test_greedy_text_follows_the_routes_as_they_change(self):
        text = list(b"First Ci")
        for _ in range(50):
            weights = self.router.weights(np.array(text), 2, 0.3)
            text.append(int(self.chances(np.array(text), weights)[-1].argmax()))
        self.assertGreater(len(np.unique(weights[7:].round(3), axis=0)), 2)
        found = lullwork("generate", self.export, "--prompt", "First Ci", "--max-tokens", 50, "--temperature", 0)
        self.assertEqual(found["ids"], text[8:])


class MergedAdapters(Scratch):
    def adapters(self, name, *settings):
        """Each folder, with the change that it makes in PEFT."""
        source = models.save_small(self.folder / name, models.SMALL[name], self.text)
        base = dict(models.load(source).named_parameters())
        made = {}
        for at, each in enumerate(settings):
            model = peft.get_peft_model(models.load(source), peft.LoraConfig(fan_in_fan_out=name == "gpt2", **each))
            torch.manual_seed(at)
            for weight in filter(lambda weight: weight.requires_grad, model.parameters()):
                torch.nn.init.normal_(weight, std=0.1)
            model.save_pretrained(self.folder / f"{name}-{at}")
            made[self.folder / f"{name}-{at}"] = {
                key: value - base[key] for key, value in model.merge_and_unload().named_parameters()
            }
        return source, base, made

    def assert_weights(self, model, expected):
        for key, value in model.named_parameters():
            self.assertLess(largest_difference(value, expected(key)), 1e-5, key)

    def test_adapters_of_any_rank_and_targets_add_up_as_one_adapter_or_one_model(self):
        for name, few in (("qwen2", ["q_proj", "v_proj"]), ("gpt2", ["c_attn"])):
            with self.subTest(name):
                settings = (
                    {"r": 2, "lora_alpha": 5, "target_modules": "all-linear"},
                    {"r": 4, "use_rslora": True, "target_modules": few, "layers_to_transform": [1]},
                )
                source, base, made = self.adapters(name, *settings)
                one, other = made.values()

                def expected(key, base=base, one=one, other=other):
                    return base[key] + 0.7 * one[key] - 0.4 * other[key]

                options = (*made, "--method", "task_arithmetic", "--weights", "0.7,-0.4")
                self.assertEqual(lullwork("merge", self.folder / f"{name}-peft", *options)["format"], "peft")
                self.assert_weights(
                    peft.PeftModel.from_pretrained(
                        models.load(source), self.folder / f"{name}-peft"
                    ).merge_and_unload(),
                    expected,
                )
                lullwork("merge", self.folder / f"{name}-hf", *options, "--format", "hf")
                self.assert_weights(models.load(self.folder / f"{name}-hf"), expected)

    def test_an_adapter_that_holds_the_head_or_embedding_of_a_tied_base_gives_pefts_logits(self):
        rows = np.random.default_rng(0).integers(models.TOKENS, size=(2, 17))
        for name, matrix, embedding in (("qwen2", "o_proj", "embed_tokens"), ("gpt2", "c_attn", "wte")):
            source = models.save_small(self.folder / f"tied-{name}", models.SMALL[name], self.text)
            ways = [
                {"modules_to_save": ["lm_head"]},
                {"modules_to_save": [embedding]},
                {"modules_to_save": [embedding, "lm_head"]},
                {"target_modules": [matrix, "lm_head"]},
            ]
            if name == "qwen2":
                ways.append({"modules_to_save": [embedding], "ensure_weight_tying": True})
            for number, way in enumerate(ways):
                with self.subTest(name, **way), warnings.catch_warnings(action="ignore"):
                    config = peft.LoraConfig(**{"target_modules": [matrix], "fan_in_fan_out": name == "gpt2"} | way)
                    model = peft.get_peft_model(models.load(source), config).eval()
                    torch.manual_seed(number)
                    for weight in filter(lambda weight: weight.requires_grad, model.parameters()):
                        torch.nn.init.normal_(weight, std=0.1)
                    adapter, merged = (self.folder / f"tied-{name}-{number}-{part}" for part in ("peft", "hf"))
                    model.save_pretrained(adapter)
                    self.assertEqual(lullwork("merge", merged, adapter)["format"], "hf")
                    self.assertLess(
                        largest_difference(logits_of(models.load(merged), rows), logits_of(model, rows)), 1e-4
                    )

    def test_modules_that_an_adapter_replaces_are_taken_and_dora_is_refused(self):
        source, base, made = self.adapters("llama", {"target_modules": ["o_proj"], "modules_to_save": ["lm_head"]})
        ((folder, change),) = made.items()
        lullwork("merge", self.folder / "whole", folder, "--base", source)
        self.assert_weights(models.load(self.folder / "whole"), lambda key: base[key] + change[key])
        config = folder / "adapter_config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"use_dora": True}))
        with self.assertRaisesRegex(RuntimeError, "use_dora"):
            lullwork("merge", self.folder / "refused", folder, "--base", source)
