"""What a real rehearsal exports computes in transformers, PEFT and llama.cpp what it computes in the engine."""

import html
import json
import shutil
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

import huggingface_hub
import markdown_it
import peft
import torch
import transformers
from safetensors.torch import load_file

from tests.oracles.test_joining import MIXTRAL
from tests.support import models
from tests.support.llama_cpp import llama_server
from tests.support.models import CONTEXT, Project, largest_difference, logits_of
from tests.support.programs import lullwork, serving

# With the prompt they fit the context, past which the engine starts over.
PROMPT, NEW_TOKENS = "First Citizen:", 16
AWKWARD_TEXT = "In 12345, Zoë 测试 , it's  I'LL\t\x00\x7f\xad 🎮<|endoftext|> a<tool call>.\n\n  x\r\n"
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Who goes there?"}]
# The engine's logits are taken from the latest weights, which need not be the best.
LAST = ("--round", "last")
# llama.cpp ignores the windows of Mistral and Phi-3, so their exports end the context where the window would begin.
WIDE_WINDOW = MappingProxyType({"sliding_window": 30})
NAME = "Tales | <b>of</b> *old* #"
DESCRIPTION = "1. ![a](b) `c` &amp; <script>d</script> \\ ~~e~~ _f_"


def report(text):
    print(text, end=" ", flush=True)


class Rehearsed:
    """Trains for three short rounds. A subclass names a small model and a method."""

    model = method = None
    # These replace settings of the small model.
    changes = MappingProxyType({})
    rows_per_step, steps = 2, 2

    @classmethod
    def find_source(cls):
        small = models.SMALL[cls.model]
        return models.save_small(cls.folder / "source", replace(small, settings=small.settings | cls.changes), cls.text)

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.text = models.short_text(cls.folder)
        cls.source = cls.find_source()
        held_out = cls.folder / "held_out.txt"
        held_out.write_text("To be, or not to be, that is the question.\n" * 8)
        settings = {"recipe.steps": cls.steps, "recipe.rows_per_step": cls.rows_per_step, "recipe.min_rows": 1}
        settings |= {"recipe.sample_rows": 1, "name": NAME, "description": DESCRIPTION, "licence": "Apache 2.0"}
        options = ["--method", cls.method, "--volunteers", 1, "--holdout", held_out]
        options += ["--tokens", 3 * cls.steps * cls.rows_per_step * CONTEXT]
        options += [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
        cls.project = Project(cls.folder / "project", cls.source, cls.text, *options)
        cls.status = lullwork("rehearse", cls.project.folder, "--device", "cpu")
        cls.rows = cls.project.rows(1)
        cls.logits = cls.project.inspect(cls.rows, cls.project.latest_weights())[0]
        cls.export = cls.folder / "export"
        lullwork("export", cls.project.folder, cls.export, "--format", "hf", *LAST)
        cls.exported = models.load(cls.export)
        cls.tokenizer = transformers.AutoTokenizer.from_pretrained(cls.export)

    def generate(self, model):
        options = ("--prompt", PROMPT, "--max-tokens", NEW_TOKENS, "--temperature", 0)
        return lullwork("generate", model, *options, *(LAST if model == self.project.folder else ()))["ids"]

    def assert_engines_logits(self, model):
        difference = largest_difference(logits_of(model, self.rows), self.logits)
        report(f"logits differ by {difference:.1e}")
        self.assertLess(difference, 1e-3)

    def test_transformers_gives_the_engines_logits(self):
        self.assert_engines_logits(self.exported)
        self.assertEqual(
            "lm_head.weight" in load_file(self.export / "model.safetensors"),
            not self.exported.config.tie_word_embeddings,
        )

    def test_llama_cpp_tokenises_and_generates_alike(self):
        file = self.folder / "model.gguf"
        lullwork("export", self.project.folder, file, "--format", "gguf", *LAST)
        with llama_server(file) as post:
            for text in (AWKWARD_TEXT, self.text.read_text()[:2000]):
                tokens = post("/tokenize", content=self.first_space() + text, add_special=True)["tokens"]
                self.assertEqual(tokens, self.tokenizer.encode(text))
            if self.tokenizer.chat_template:
                rendered = post("/apply-template", messages=CHAT)["prompt"]
                self.assertEqual(
                    post("/tokenize", content=rendered.removeprefix("<s>"), add_special=True)["tokens"],
                    self.tokenizer.apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"],
                )
            prompt = self.tokenizer.encode(PROMPT)
            ids, scores = self.greedy_in_llama_cpp(post, prompt)
        # Both stop at the end token, and only llama.cpp lists it.
        self.assertEqual([id for id in ids if id != self.tokenizer.eos_token_id], self.generate(self.project.folder))
        # A wrong rotation need not change the likeliest token, but it shows in its probability.
        with torch.no_grad():
            expected = self.exported(torch.tensor([prompt + ids[:-1]])).logits[0, len(prompt) - 1 :].log_softmax(1)
        difference = largest_difference(torch.tensor(scores), expected.max(1).values)
        report(f"{len(ids)} equal tokens, whose log-probabilities differ by {difference:.1e}")
        # llama.cpp looks GELU up in a table of 16-bit numbers.
        self.assertLess(difference, 1e-2 if self.project.shape["architecture"] == "gpt2" else 1e-3)

    def test_a_members_export_has_the_same_weights_and_prompts(self):
        folder, file = self.folder / "member", self.folder / "member.gguf"
        with serving(self.project.folder) as link:
            best = lullwork("export", link, folder, "--home", self.folder / "home")["round"]
        lullwork("export", link, file, "--home", self.folder / "home")
        lullwork("export", self.project.folder, self.folder / "best", "--round", best)
        weights = [(each / "model.safetensors").read_bytes() for each in (folder, self.folder / "best")]
        self.assertEqual(*weights)
        if not self.tokenizer.chat_template:
            return
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        expected = self.tokenizer.apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"]
        self.assertEqual(tokenizer.apply_chat_template(CHAT, add_generation_prompt=True)["input_ids"], expected)
        with llama_server(file) as post:
            rendered = post("/apply-template", messages=CHAT)["prompt"].removeprefix("<s>")
            self.assertEqual(post("/tokenize", content=rendered, add_special=True)["tokens"], expected)
            self.assertTrue(post("/completion", prompt=PROMPT, n_predict=2, return_tokens=True)["tokens"])

    def first_space(self):
        """llama.cpp cannot add a space to the first text alone, so a chat model's export adds none."""
        return " " if self.model and models.SMALL[self.model].splitting == "metaspace" else ""

    def greedy_in_llama_cpp(self, post, prompt):
        text = self.first_space() + PROMPT
        answer = post("/completion", prompt=text, n_predict=NEW_TOKENS, temperature=0, return_tokens=True, n_probs=1)
        self.assertEqual(answer["tokens_evaluated"], len(prompt))
        return answer["tokens"], [token["logprob"] for token in answer["completion_probabilities"]]


class FromPretrained(Rehearsed):
    def trained_on(self):
        """The model that training began with."""
        model = models.load(self.source)
        if self.method == "qlora":
            for file in self.project.base:
                self.assertFalse(model.load_state_dict(models.read_base(file)[0], strict=False).unexpected_keys)
        return model

    def test_the_tokenizer_and_settings_are_the_originals(self):
        original = transformers.AutoTokenizer.from_pretrained(self.source)
        self.assertEqual(self.tokenizer.encode(AWKWARD_TEXT), original.encode(AWKWARD_TEXT))
        config = transformers.AutoConfig.from_pretrained(self.source)
        self.assertEqual(self.exported.config.max_position_embeddings, config.max_position_embeddings)
        stops = torch.tensor(self.exported.generation_config.eos_token_id)
        self.assertIn(original.eos_token_id, stops.reshape(-1).tolist())
        self.assertEqual(self.tokenizer.special_tokens_map, original.special_tokens_map)


class FromSmall(FromPretrained):
    def test_round_0_is_the_start_and_round_1_lies_between(self):
        logits = []
        for number in (0, 1):
            folder = self.folder / f"round-{number}"
            lullwork("export", self.project.folder, folder, "--round", number)
            logits.append(logits_of(models.load(folder), self.rows))
        self.assertEqual(largest_difference(logits[0], logits_of(self.trained_on(), self.rows)), 0)
        self.assertGreater(largest_difference(logits[1], logits[0]), 1e-2)
        self.assertGreater(largest_difference(logits[1], self.logits), 1e-2)

    def test_lullwork_generates_the_same_from_its_export(self):
        self.assertEqual(self.generate(self.export), self.generate(self.project.folder))


class WithAdapter:
    def test_peft_gives_the_engines_logits(self):
        folder = self.folder / "adapter"
        lullwork("export", self.project.folder, folder, "--format", "peft", *LAST)
        base = self.trained_on()
        self.assertGreater(largest_difference(logits_of(base, self.rows), self.logits), 1e-2)
        self.assert_engines_logits(peft.PeftModel.from_pretrained(base, folder))
        self.assertEqual("4-bit copy" in (folder / "README.md").read_text(), self.method == "qlora")


class Llama(FromSmall, unittest.TestCase):
    model, method = "llama", "average"

    def test_the_card_shows_the_owners_text_as_it_is_and_no_made_up_volunteer(self):
        card = huggingface_hub.ModelCard.load(self.export / "README.md")
        self.assertEqual((card.data.license, card.data.library_name), ("apache-2.0", "transformers"))
        page = markdown_it.MarkdownIt().enable(["table", "strikethrough"]).render(card.text)
        self.assertIn(f"<h1>{html.escape(NAME)}</h1>\n<p>{html.escape(DESCRIPTION)}</p>", page)
        self.assertIn(f"{self.status['loss']:.4f}", page)
        self.assertNotIn("<td", page.partition("<h2>Volunteers</h2>")[2])


class Llama3Lora(WithAdapter, FromSmall, unittest.TestCase):
    model, method = "llama3", "lora"

    def test_the_older_and_the_newer_rope_keys_each_suffice(self):
        config = json.loads((self.export / "config.json").read_text())
        for dropped in (["rope_parameters"], ["rope_theta", "rope_scaling"]):
            folder = shutil.copytree(self.export, self.folder / dropped[0])
            (folder / "config.json").write_text(json.dumps({k: v for k, v in config.items() if k not in dropped}))
            self.assert_engines_logits(models.load(folder))


class Qwen2Qlora(WithAdapter, FromSmall, unittest.TestCase):
    model, method = "qwen2", "qlora"


class Qwen3(FromSmall, unittest.TestCase):
    model, method = "qwen3", "average"


class Gpt2(FromSmall, unittest.TestCase):
    model, method = "gpt2", "average"


class MistralLora(WithAdapter, FromSmall, unittest.TestCase):
    model, method, changes = "mistral", "lora", WIDE_WINDOW


class Yarn(FromSmall, unittest.TestCase):
    model, method = "yarn", "average"


class SmolLm3(FromSmall, unittest.TestCase):
    model, method = "smollm3", "average"


class Gemma3(FromSmall, unittest.TestCase):
    model, method = "gemma3", "average"


class Phi3Lora(WithAdapter, FromSmall, unittest.TestCase):
    model, method, changes = "phi3", "lora", WIDE_WINDOW


class Phi4Mini(FromSmall, unittest.TestCase):
    model, method = "phi4-mini", "average"


class Phi4MiniOnLongRows(FromPretrained, unittest.TestCase):
    """Rows longer than the model's first context are rotated by LongRoPE's other factors."""

    model, method = "phi4-mini", "average"
    changes = MappingProxyType({"original_max_position_embeddings": 8, "max_position_embeddings": 32})


class Granite(FromSmall, unittest.TestCase):
    model, method = "granite", "average"


class Olmo2(FromSmall, unittest.TestCase):
    model, method = "olmo2", "average"


class Nano(Rehearsed, unittest.TestCase):
    method = "average"
    rows_per_step, steps = 8, 25

    @classmethod
    def find_source(cls):
        return "nano"


class SmallerTypes(unittest.TestCase):
    def test_every_family_in_every_type(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        text = models.short_text(folder)
        # llama.cpp quantises in blocks of 32 weights.
        sizes = {"hidden_size": 96, "head_dim": 24, "intermediate_size": 128, "n_inner": 128, "sliding_window": 30}
        families = ("llama", "qwen2", "qwen3", "gpt2", "mistral", "smollm3", "gemma3", "phi3", "granite", "olmo2")
        for name, small in ({name: models.SMALL[name] for name in families} | {"mixtral": MIXTRAL}).items():
            with self.subTest(name):
                settings = small.settings | {key: size for key, size in sizes.items() if key in small.settings}
                settings |= {key: sizes[key] for key in ("hidden_size", "intermediate_size")}
                settings |= {"query_pre_attn_scalar": 24} if name == "gemma3" else {}
                source = models.save_small(folder / name, replace(small, settings=settings), text, deviation=0.05)
                method = "mixture" if name == "mixtral" else "lora"
                self.compare_types(Project(folder / f"{name}-project", source, text, "--method", method))

    def compare_types(self, project):
        """Each type's error in the log-probabilities is bounded by its step, which doubles with each bit less."""
        scores, sizes = {}, {}
        for dtype in ("f32", "f16", "q8_0", "q4_0"):
            file = project.folder / f"{dtype}.gguf"
            lullwork("export", project.folder, file, "--dtype", dtype)
            with llama_server(file) as post:
                answer = post("/completion", prompt=PROMPT, n_predict=1, temperature=0, n_probs=1000)
            tokens = sorted(answer["completion_probabilities"][0]["top_logprobs"], key=lambda token: token["id"])
            scores[dtype], sizes[dtype] = torch.tensor([token["logprob"] for token in tokens]), file.stat().st_size
        for dtype, limit in (("f16", 0.01), ("q8_0", 0.05), ("q4_0", 0.5)):
            self.assertLess((scores[dtype] - scores["f32"]).std() / scores["f32"].std(), limit, dtype)
        self.assertEqual(list(sizes.values()), sorted(set(sizes.values()), reverse=True))
        for dtype in ("f32", "bf16"):
            lullwork("export", project.folder, project.folder / dtype, "--dtype", dtype)
        rounded = load_file(project.folder / "bf16" / "model.safetensors")
        for name, tensor in load_file(project.folder / "f32" / "model.safetensors").items():
            self.assertTrue(torch.equal(rounded[name], tensor.bfloat16()), name)
        self.assertEqual(transformers.AutoConfig.from_pretrained(project.folder / "bf16").dtype, torch.bfloat16)

    def test_smollm2_keeps_its_special_tokens_and_its_sampling(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source = shutil.copytree(models.hub_model(models.SMOLLM2), folder / "source", copy_function=link_unless_json)
        sampling = {"do_sample": True, "temperature": 0.6, "top_p": 0.9, "top_k": 20}
        settings = json.loads((source / "generation_config.json").read_text()) | sampling
        (source / "generation_config.json").write_text(json.dumps(settings))
        project = Project(folder / "project", source, models.short_text(folder))
        lullwork("export", project.folder, folder / "export", "--dtype", "bf16")
        for reader in (transformers.AutoConfig, transformers.GenerationConfig):
            ours = reader.from_pretrained(folder / "export")
            self.assertEqual((ours.bos_token_id, ours.eos_token_id, ours.pad_token_id), (1, 2, 2))
        self.assertEqual({key: getattr(ours, key) for key in sampling}, sampling)


def link_unless_json(source, target):
    return shutil.copy(source, target) if source.endswith(".json") else Path(target).symlink_to(source)


class Distilgpt2Lora(WithAdapter, FromPretrained, unittest.TestCase):
    method = "lora"
    rows_per_step, steps = 1, 2

    @classmethod
    def find_source(cls):
        return models.hub_model(models.DISTILGPT2)
