"""`lullwork tokenize` gives the ids that tokenizers and transformers give."""

import json
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from huggingface_hub import snapshot_download
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors
from tokenizers import pre_tokenizers as pre
from transformers import AutoTokenizer

from tests.support.models import SENTENCEPIECE_STYLES, sentencepiece_tokenizer
from tests.support.programs import command, lullwork, shared_data

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
LLAMA_TOKENS = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
CHATML_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
# Where Unicode's classes and normal forms have corners. tokenizers orders only the marks of Unicode 9.
BLOCKS = [(0, 0x250), (0x300, 0x500), (0x900, 0x980), (0x1100, 0x1200), (0x1E00, 0x2200), (0x2460, 0x2500)]
BLOCKS += [(0x3000, 0x3100), (0xAC00, 0xAC40), (0xF900, 0xFB50), (0x1D150, 0x1D1C8), (0x1F600, 0x1F650)]
PIECES = [" ", "  ", "\n", "\r\n", "\t", "\x1c", "\x85", "\xa0", "\u180e", "\u200b", "\u200d", "\ufeff", "\u0301"]
PIECES += ["'s", "'S", "'\u017f", "'LL", "1234", "\xb2", "the", "e", "_", "\u1100\u1161", "\u11a7", "\u11a8", "<|"]
CONTENTS = ["Hi", "", " padded \n", "\n\nbelow", "Zoe\u0308 \u6d4b\u8bd5 12345", "\x1c\u3000x\xa0", "done."]
THOUGHTS = ["<think>\nHm.\n</think>\n\nSo.", "<think></think>a</think>\nb", "<tool_response>1</tool_response>"]


def tokenize(folder, text, *options):
    done = subprocess.run(command("tokenize", folder, *options), input=text.encode(), capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode())
    return json.loads(done.stdout)


def from_hub(name):
    return Path(snapshot_download(name, allow_patterns=["tokenizer*.json", "special_tokens_map.json", "*config.json"]))


def split_then_bytes(*steps):
    return pre.Sequence([*steps, pre.ByteLevel(add_prefix_space=False, use_regex=False)])


def gpt2_model(size=50_256, first_id=0, merges=50_000, **options):
    model = json.loads(shared_data("tokenizer/tokenizer.json").read_text())["model"]
    vocabulary = {f"<unused {at}>": at for at in range(first_id)}
    vocabulary |= {token: first_id + at for token, at in model["vocab"].items() if at < size}
    pairs = [tuple(merge.split(" ") if isinstance(merge, str) else merge) for merge in model["merges"][:merges]]
    return models.BPE(vocabulary, pairs, **options)


def llama_style(model):
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = split_then_bytes(pre.Split(Regex(WORDS % r"\p{N}{1,3}"), "isolated"))
    tokenizer.add_special_tokens(LLAMA_TOKENS)
    start = (LLAMA_TOKENS[0], tokenizer.token_to_id(LLAMA_TOKENS[0]))
    tokenizer.post_processor = processors.Sequence(
        [processors.ByteLevel(), processors.TemplateProcessing(f"{start[0]} $A", special_tokens=[start])]
    )
    return tokenizer


def qwen_style(model):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = split_then_bytes(pre.Split(Regex(WORDS % r"\p{N}"), "isolated"))
    tokenizer.add_special_tokens(CHATML_TOKENS)
    tokenizer.add_tokens([AddedToken(text, normalized=False) for text in ("<think>", "</think>")])
    return tokenizer


def fuzz(tokenizer, pieces=40_000):
    chance = random.Random(1)
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values()]

    def piece():
        kind = chance.random()
        if kind < 0.45:
            return chance.choice(PIECES)
        if kind < 0.55:
            return chance.choice(added or PIECES)
        if kind < 0.6:
            # Any character at all, where no mark can be reordered with it.
            return f"a{chr(chance.choice([chance.randrange(0xD800), chance.randrange(0xE000, 0x20000)]))} "
        return chr(chance.randrange(*chance.choice(BLOCKS)))

    return "".join(piece() for _ in range(pieces))


def conversations(contents, count):
    chance = random.Random(2)
    shapes = ["ua", "sua", "uaua", "uaa", "a", "usau", "suaua"]
    roles = {"s": "system", "u": "user", "a": "assistant"}
    for at in range(count):
        yield [{"role": roles[letter], "content": chance.choice(contents)} for letter in shapes[at % len(shapes)]]


class OracleCase(unittest.TestCase):
    def new_folder(self):
        return Path(self.enterContext(tempfile.TemporaryDirectory()))

    def saved(self, tokenizer, **config):
        folder = self.new_folder()
        tokenizer.save(str(folder / "tokenizer.json"))
        config["tokenizer_class"] = "PreTrainedTokenizerFast"
        (folder / "tokenizer_config.json").write_text(json.dumps(config))
        return folder

    def assert_same_ids(self, ours, theirs, note):
        if ours != theirs:
            at = next((at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), len(ours))
            self.fail(f"{note}, from token {at}: {ours[at : at + 8]} instead of {theirs[at : at + 8]}")

    def check_texts(self, folder, files=()):
        reference = Tokenizer.from_file(str(folder / "tokenizer.json"))
        reference.no_truncation()
        texts = {file.name: file.read_bytes().decode() for file in files} | {"fuzz": fuzz(reference)}
        expected = reference.encode_batch_fast(list(texts.values()), add_special_tokens=False)
        for (name, text), encoding in zip(texts.items(), expected, strict=True):
            self.assert_same_ids(tokenize(folder, text), encoding.ids, name)

    def check_chats(self, folder, chats, **template_arguments):
        reference = AutoTokenizer.from_pretrained(folder)
        for messages in chats:
            ours = tokenize(folder, json.dumps({"messages": messages}), "--chat")["ids"]
            theirs = reference.apply_chat_template(messages, return_dict=False, **template_arguments)
            self.assert_same_ids(ours, theirs, messages)

    def as_a_project_saves_it(self, tokenizer, *options):
        folder = self.new_folder()
        (folder / "data.txt").write_bytes(shared_data("corpora/tinyshakespeare.txt").read_bytes()[:200_000])
        options = ("--data", folder / "data.txt", "--tokens", 100_000, "--tokenizer", tokenizer, *options)
        lullwork("init", folder / "project", *options)
        return folder / "project" / "tokenizer"


class Ids(OracleCase):
    @classmethod
    def setUpClass(cls):
        cls.files = [file for file in shared_data("").rglob("*") if file.is_file() and file.suffix != ".parquet"]

    def test_gpt2_on_all_the_data(self):
        self.assertGreaterEqual(len(self.files), 13)
        self.check_texts(shared_data("tokenizer"), self.files)

    def test_smollm2_on_all_the_data(self):
        self.check_texts(from_hub(SMOLLM), self.files)

    def test_a_llama_3_pipeline_on_all_the_data(self):
        # Half the tokens are out of the merges' reach, and many ids need more than 16 bits.
        model = gpt2_model(first_id=30_000, merges=25_000, ignore_merges=True)
        self.check_texts(self.saved(llama_style(model)), self.files)

    def test_a_qwen_pipeline_on_all_the_data(self):
        self.check_texts(self.saved(qwen_style(gpt2_model())), self.files)

    def test_a_learnt_tokenizer(self):
        folder = self.as_a_project_saves_it("learn")
        self.check_texts(folder, [shared_data("corpora/origin-of-species.en.txt")])
        self.check_chats(folder, conversations(CONTENTS, 7))
        self.assertEqual(AutoTokenizer.from_pretrained(folder).eos_token, "<|endoftext|>")

    def test_added_tokens_with_every_option(self):
        tokenizer = qwen_style(gpt2_model(2256, merges=2000))
        for bits in range(16):
            options = {name: bool(bits >> at & 1) for at, name in enumerate(("lstrip", "rstrip", "single_word"))}
            tokenizer.add_tokens([AddedToken(f"e\u0301{bits}", normalized=bits > 7, **options)])
        tokenizer.add_tokens(["  ", "   ", "the", "<|im"])
        self.check_texts(self.saved(tokenizer))

    def test_rarer_pre_tokenizers(self):
        for steps in (
            pre.ByteLevel(add_prefix_space=True),
            pre.Sequence([pre.Digits(individual_digits=False), pre.ByteLevel(add_prefix_space=True)]),
            split_then_bytes(pre.Split(Regex(r"\p{L}+|\d| +$"), "removed", invert=True)),
            split_then_bytes(pre.Split(Regex(r"\p{N}{1,3}"), "isolated"), pre.Split(Regex(r"\s?\S+"), "isolated")),
            split_then_bytes(),
        ):
            tokenizer = qwen_style(gpt2_model(2256, merges=2000))
            tokenizer.pre_tokenizer = steps
            with self.subTest(steps):
                self.check_texts(self.saved(tokenizer))

    def test_sentencepiece_pipelines_with_byte_fallback(self):
        text = shared_data("corpora/don-quijote.es.txt")
        for style in SENTENCEPIECE_STYLES:
            with self.subTest(style):
                tokenizer = sentencepiece_tokenizer(style, text.read_text()[:100_000], 2000)
                self.check_texts(self.saved(tokenizer), [text, shared_data("chat/alpaca_identity.json")])

    def test_bytes_that_have_no_token(self):
        vocabulary = {token: at for at, token in enumerate(["?", "t", "h", "e", "th", "ee"])}
        for options in ({}, {"unk_token": "?"}, {"unk_token": "?", "fuse_unk": True}):
            with self.subTest(options):
                self.check_texts(self.saved(qwen_style(models.BPE(vocabulary, [("t", "h"), ("e", "e")], **options))))


class Chats(OracleCase):
    def small(self, name, **config):
        model = gpt2_model(1256, merges=1000)
        if name.startswith("llama"):
            return self.saved(llama_style(model), bos_token=LLAMA_TOKENS[0], eos_token="<|eot_id|>", **config)
        return self.saved(qwen_style(model), eos_token="<|im_end|>", **config)

    def test_smollm2_keeps_its_own_template(self):
        folder = self.as_a_project_saves_it(from_hub(SMOLLM))
        original = json.loads((from_hub(SMOLLM) / "tokenizer_config.json").read_text())["chat_template"]
        self.assertEqual(AutoTokenizer.from_pretrained(folder).chat_template, original)
        records = shared_data("chat/openai_gsm8k_train.jsonl").read_text().splitlines()[:3]
        self.check_chats(folder, [*conversations(CONTENTS, 7), *(json.loads(line)["messages"] for line in records)])

    def test_distilgpt2_gets_plain(self):
        self.check_chats(self.as_a_project_saves_it(from_hub("distilbert/distilgpt2")), conversations(CONTENTS, 7))

    def test_each_template_that_can_be_chosen(self):
        for family, names in (("qwen", ("plain", "chatml", "qwen3")), ("llama", ("plain", "llama3", "llama3.1"))):
            for name in names:
                with self.subTest(family=family, name=name):
                    folder = self.as_a_project_saves_it(self.small(family), "--chat-template", name)
                    self.check_chats(folder, conversations(CONTENTS + THOUGHTS * 2, 28))
