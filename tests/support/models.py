"""Models for the oracles, real and random, and the engine's view of one that a project has imported."""

import copy
import json
import math
import os
import sqlite3
import struct
import unittest
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import huggingface_hub
import numpy as np
import torch
import transformers
from safetensors import safe_open
from safetensors.torch import load_file
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from tests.support import formats
from tests.support.programs import lullwork, run_trainer, shared_data

transformers.logging.disable_progress_bar()
huggingface_hub.utils.disable_progress_bars()
torch.set_num_threads(1)

DISTILGPT2, SMOLLM2 = "distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT = 32
TOKENS = 400
CHATML = (
    "{% for message in messages %}{{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}"
)
# With the most digits in a piece.
SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}%s| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
NF4_LEVELS = [-1, -0.6961928, -0.5250731, -0.3949175, -0.2844414, -0.1847734, -0.09105, 0]
NF4_LEVELS += [0.0795803, 0.1609302, 0.2461123, 0.3379152, 0.4407098, 0.562617, 0.7229568, 1]


@dataclass(frozen=True)
class Small:
    """A small random model, as transformers saves it."""

    model_type: str
    splitting: str
    settings: dict = field(default_factory=dict)
    dtype: torch.dtype = torch.float32
    sharded: bool = False
    # Its RoPE settings lie where transformers 4 wrote them.
    older_config: bool = False


LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 64}
LLAMA3_ROPE |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
# The window is much shorter than a row.
WINDOW = 7
YARN = {"rope_type": "yarn", "rope_theta": 800.0, "factor": 4.0, "original_max_position_embeddings": 32}
GEMMA3 = {"num_hidden_layers": 6, "head_dim": 16, "query_pre_attn_scalar": 16, "sliding_window": WINDOW}
GEMMA3["rope_parameters"] = {
    "full_attention": {"rope_type": "linear", "factor": 8.0, "rope_theta": 5000.0},
    "sliding_attention": {"rope_type": "default", "rope_theta": 100.0},
}
LONGROPE = {"rope_type": "longrope", "rope_theta": 600.0, "partial_rotary_factor": 0.5}
LONGROPE |= {"short_factor": [1.0, 1.5, 2.0], "long_factor": [2.0, 5.0, 9.0], "factor": 4.0}
PHI4_MINI = {"rope_parameters": LONGROPE, "tie_word_embeddings": True, "max_position_embeddings": 1024}
PHI4_MINI["original_max_position_embeddings"] = 256
GRANITE = {"embedding_multiplier": 3.0, "residual_multiplier": 0.4, "attention_multiplier": 0.2, "logits_scaling": 0.7}
SENTENCEPIECE_STYLES = ("metaspace", "prepend", "gemma")
SMALL = {
    "llama": Small(
        "llama",
        "smollm",
        {"attention_bias": True, "mlp_bias": True, "num_key_value_heads": 4, "head_dim": 8, "rope_theta": 300.0},
    ),
    "llama3": Small(
        "llama",
        "llama-bpe",
        {"rope_parameters": LLAMA3_ROPE, "tie_word_embeddings": True},
        torch.bfloat16,
        older_config=True,
    ),
    "qwen2": Small(
        "qwen2",
        "qwen2",
        {"vocab_size": TOKENS + 24, "tie_word_embeddings": True, "rope_theta": 700.0},
        torch.float16,
        sharded=True,
        older_config=True,
    ),
    "qwen3": Small(
        "qwen3", "qwen2", {"head_dim": 16, "num_key_value_heads": 1, "rope_theta": 2000.0}, torch.bfloat16, sharded=True
    ),
    "gpt2": Small("gpt2", "gpt-2", {"n_inner": 72, "layer_norm_epsilon": 1e-3}),
    "mistral": Small("mistral", "metaspace", {"sliding_window": WINDOW, "head_dim": 16}, torch.bfloat16),
    "yarn": Small("mistral", "metaspace", {"sliding_window": None, "rope_parameters": YARN}, older_config=True),
    "smollm3": Small("smollm3", "llama-bpe", {"num_hidden_layers": 4, "no_rope_layer_interval": 4}),
    "gemma3": Small("gemma3_text", "gemma", GEMMA3, torch.bfloat16),
    "phi3": Small("phi3", "prepend", {"sliding_window": WINDOW}),
    "phi4-mini": Small("phi3", "llama-bpe", PHI4_MINI),
    "granite": Small("granite", "gpt-2", GRANITE),
    "olmo2": Small("olmo2", "llama-bpe", {"rope_theta": 900.0}),
}


def hub_model(name: str) -> Path:
    """Its folder in the hub's cache. Under CI, distilgpt2 must be there."""
    wanted = ["*.json", "*.txt", "README.md", "model.safetensors"]
    try:
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=wanted, ignore_patterns=["*/*"]))
    except OSError as error:
        if name == DISTILGPT2 and os.environ.get("CI") == "true":
            raise
        raise unittest.SkipTest(f"The hub does not serve {name}: {type(error).__name__}.") from error


def short_text(folder: Path, characters: int = 20_000) -> Path:
    path = folder / "text.txt"
    path.write_text(shared_data("corpora/tinyshakespeare.txt").read_text()[:characters])
    return path


def sentencepiece_tokenizer(style: str, text: str, size: int) -> Tokenizer:
    """With byte fallback, in the form that Mistral, Phi-3 or Gemma publishes."""
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(vocab_size=size - 261, limit_alphabet=60, show_progress=False)
    learner.train_from_iterator(text.splitlines(), trainer)
    learnt = json.loads(learner.to_str())["model"]
    special = ["<unk>", "<s>", "<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    spellings = [*special, *(f"<0x{byte:02X}>" for byte in range(256)), *learnt["vocab"]]
    vocabulary = {spelling: number for number, spelling in enumerate(spellings)}
    merges = list(map(tuple, learnt["merges"]))
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    spaces = normalizers.Replace(" ", "\u2581")
    if style == "metaspace":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    elif style == "prepend":
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("\u2581"), spaces])
    else:
        tokenizer.normalizer, tokenizer.pre_tokenizer = spaces, pre_tokenizers.Split(" ", "merged_with_previous")
    steps = [decoders.Replace("\u2581", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps if style == "gemma" else [*steps, decoders.Strip(" ", 1)])
    tokenizer.add_special_tokens(special)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    return tokenizer


def save_tokenizer(folder: Path, splitting: str, text: Path) -> Tokenizer:
    if splitting in SENTENCEPIECE_STYLES:
        tokenizer = sentencepiece_tokenizer(splitting, text.read_text(), TOKENS)
        tokenizer.save(str(folder / "tokenizer.json"))
        settings = {"tokenizer_class": "PreTrainedTokenizerFast", "bos_token": "<s>", "eos_token": "<|endoftext|>"}
        chat = {"chat_template": "{{ bos_token }}" + CHATML}
        (folder / "tokenizer_config.json").write_text(json.dumps(settings | chat | {"unk_token": "<unk>"}))
        return tokenizer
    tokenizer = Tokenizer(models.BPE(ignore_merges=splitting == "llama-bpe"))
    digits = {"llama-bpe": "{1,3}", "qwen2": ""}.get(splitting)
    steps = [pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=digits is None)]
    if digits is not None:
        steps.insert(0, pre_tokenizers.Split(Regex(SPLIT % digits), "isolated"))
    if splitting == "smollm":
        steps.insert(0, pre_tokenizers.Digits(individual_digits=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps) if len(steps) > 1 else steps[0]
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    # The numbers make merges that tell the splittings apart.
    lines = [*text.read_text().splitlines(keepends=True), *["In 12345, 12345.\n\n"] * 200]
    trainer = trainers.BpeTrainer(vocab_size=TOKENS - 5, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(lines, trainer)
    tokenizer.add_special_tokens(["<|begin_of_text|>", "<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    tokenizer.add_tokens(["<tool call>"])
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|endoftext|>"}
    if splitting == "llama-bpe":
        start = settings["bos_token"] = "<|begin_of_text|>"
        tokenizer.post_processor = processors.TemplateProcessing(
            f"{start} $A", special_tokens=[(start, tokenizer.token_to_id(start))]
        )
    elif splitting != "gpt-2":
        settings["chat_template"] = CHATML
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return tokenizer


def save_small(folder: Path, small: Small, text: Path, deviation: float = 0.2) -> Path:
    folder.mkdir()
    tokenizer = save_tokenizer(folder, small.splitting, text)
    end = tokenizer.token_to_id("<|endoftext|>")
    settings = {"vocab_size": TOKENS, "hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
    settings |= {"max_position_embeddings": 128, "bos_token_id": None, "pad_token_id": None, "eos_token_id": end}
    if small.model_type != "gpt2":
        settings |= {"intermediate_size": 72, "num_key_value_heads": 2, "rms_norm_eps": 1e-3}
    config = transformers.AutoConfig.for_model(small.model_type, **settings | copy.deepcopy(small.settings))
    model = transformers.AutoModelForCausalLM.from_config(config)
    # Norms at one and biases at zero would hide a tensor that is lost or misplaced.
    torch.manual_seed(0)
    for name, weight in model.named_parameters():
        is_norm = weight.dim() == 1 and name.endswith(".weight")
        # Gemma adds one to a norm's weight.
        torch.nn.init.normal_(weight, mean=float(is_norm and small.model_type != "gemma3_text"), std=deviation)
    # llama.cpp's server refuses to return text that is not UTF-8, so the stray bytes must never be likeliest.
    stray_bytes = [token for token in range(TOKENS - 5) if not tokenizer.decode([token]).isascii()]
    model.get_output_embeddings().weight.data[stray_bytes] *= 0.01
    model.to(small.dtype).save_pretrained(folder, max_shard_size="40KB" if small.sharded else "1GB")
    assert (folder / "model.safetensors.index.json").exists() == small.sharded
    if small.older_config:
        saved = json.loads((folder / "config.json").read_text())
        rope = saved.pop("rope_parameters")
        saved |= {"rope_theta": rope.pop("rope_theta"), "rope_scaling": rope if "factor" in rope else None}
        (folder / "config.json").write_text(json.dumps(saved))
    return folder


def load(folder: Path) -> torch.nn.Module:
    """In fp32, with no key missing or unexpected."""
    model, report = transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, output_loading_info=True
    )
    assert not any(report.values()), report
    return model


def logits_of(model: torch.nn.Module, rows: np.ndarray) -> torch.Tensor:
    with torch.no_grad():
        return model(torch.from_numpy(rows[:, :-1]), use_cache=False).logits


def largest_difference(found: torch.Tensor, expected: torch.Tensor) -> float:
    assert found.shape == expected.shape
    return (found - expected).abs().max().item()


def read_base(path: Path) -> tuple[dict[str, torch.Tensor], set[str]]:
    """A base's tensors in fp32, and the names of those in 4 bits, which are decoded from nf4.h's description alone."""
    with safe_open(path, "pt") as file:
        notes = file.metadata() or {}
    tensors, quantised = load_file(path), set()
    for name, tensor in tensors.items():
        if tensor.dtype == torch.uint8:
            shape = json.loads(notes[f"lullwork_nf4:{name}"])["shape"]
            blocks = math.ceil(math.prod(shape) / 32)
            scales, pairs = tensor[: 2 * blocks].clone().view(torch.bfloat16).float(), tensor[2 * blocks :].long()
            codes = torch.stack([pairs & 15, pairs >> 4], 1).reshape(blocks, 32)
            tensor = (torch.tensor(NF4_LEVELS)[codes] * scales[:, None]).flatten()[: math.prod(shape)].reshape(shape)
            quantised.add(name)
        tensors[name] = tensor.float()
    return tensors, quantised


class Project:
    """A project that `lullwork init` has made."""

    def __init__(self, folder: Path, model: Path | str, data: Path, *options: object) -> None:
        self.folder = folder
        lullwork("init", folder, "--model", model, "--data", data, "--set", f"model.context={CONTEXT}", *options)
        prepared = json.loads((folder / "prepared.json").read_text())
        self.shape = prepared["model"]
        self.first_weights = folder / "blobs" / prepared["first_weights"]
        self.base = [folder / "blobs" / name for name in prepared.get("base", [])]

    def latest_weights(self) -> Path:
        with closing(sqlite3.connect(self.folder / "ledger.sqlite")) as ledger:
            return self.folder / "blobs" / ledger.execute("SELECT head FROM lines").fetchone()[0]

    def updates(self) -> list[bytes]:
        with closing(sqlite3.connect(self.folder / "ledger.sqlite")) as ledger:
            hashes = ledger.execute("SELECT hash FROM updates ORDER BY id").fetchall()
        return [(self.folder / "blobs" / name).read_bytes() for (name,) in hashes]

    def rows(self, count: int) -> np.ndarray:
        return formats.project_rows(self.folder, "held_out")[0][:count]

    def inspect(
        self, rows: np.ndarray, weights: Path | None = None, starts: tuple[int, ...] = (), **shape: object
    ) -> tuple[torch.Tensor, dict[str, torch.Tensor]]:
        """The engine's logits and gradients. A document starts at each of `starts`, in every row."""
        scratch = self.folder.with_suffix(".inspected")
        scratch.mkdir(exist_ok=True)
        flags = np.zeros(rows.shape, bool)
        flags[:, list(starts)] = True
        bits = b"".join(np.packbits(mask, bitorder="little").tobytes() for mask in (flags, np.ones_like(flags)))
        header = struct.pack("<4s4I", b"LWSH", 1, *rows.shape, 4)
        (scratch / "rows").write_bytes(header + rows.astype("<u4").tobytes() + bits)
        files = {"a" * 64: weights or self.first_weights, "b" * 64: scratch / "rows"}
        model = {"shape": self.shape | shape, "weights": "a" * 64, "base": [path.name for path in self.base]}
        model |= {"first_layer": 0, "end_layer": self.shape["layers"]}
        job = {"kind": "inspect", "model": model, "rows": [{"shard": "b" * 64, "first": 0, "count": len(rows)}]}
        run_trainer(job, files | {path.name: path for path in self.base}, scratch)
        # Copied, since the next job writes over the files that they are mapped from.
        gradients = {name: tensor.clone() for name, tensor in load_file(scratch / "gradients").items()}
        return load_file(scratch / "logits")["logits"].clone(), gradients
