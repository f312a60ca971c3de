"""Times training steps in Lullwork's trainer and in transformers, on the same weights and rows."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
import transformers
from safetensors.torch import load_file, save_file

from tests.support import formats, reference
from tests.support.programs import BIN

WEIGHTS, ROWS = "a" * 64, "b" * 64
OPTIMISER = {"muon_rate": 0.01, "muon_momentum": 0.9, "muon_decay": 0.01, "gradient_clip": 1}
OPTIMISER |= {"adam_rate": 0.002, "adam_beta1": 0.9, "adam_beta2": 0.95, "adam_decay": 0.1}


@dataclass(frozen=True)
class Shape:
    vocabulary: int
    context: int
    layers: int
    width: int
    heads: int
    feed_forward: int
    tied_head: bool

    def as_json(self) -> dict:
        return vars(self) | {"architecture": "llama", "rope_base": 10000, "norm_epsilon": 1e-5}

    def model(self) -> torch.nn.Module:
        sizes = {"vocab_size": self.vocabulary, "hidden_size": self.width, "intermediate_size": self.feed_forward}
        sizes |= {"num_hidden_layers": self.layers, "num_attention_heads": self.heads}
        config = transformers.LlamaConfig(
            **sizes, max_position_embeddings=self.context, rms_norm_eps=1e-5, tie_word_embeddings=self.tied_head
        )
        return transformers.LlamaForCausalLM(config)

    def flops_per_token(self) -> int:
        """Counts the forward and backward passes, without Muon's products."""
        layer = self.width * (4 * self.width + 3 * self.feed_forward + self.context)
        return 6 * (self.layers * layer + self.vocabulary * self.width)


@dataclass(frozen=True)
class Work:
    shape: Shape
    rows: int
    # This many rows pass through the model at once.
    micro_rows: int
    steps: int
    folder: Path
    threads: int
    device: str = "cpu"

    def prepare(self) -> None:
        torch.manual_seed(0)
        save_file({name: weight.data for name, weight in self.shape.model().named_parameters()}, self.folder / WEIGHTS)
        sizes = (self.rows * self.steps, self.shape.context + 1)
        # A few ids are common, as in text, so there is something to learn.
        ids = np.random.default_rng(0).zipf(1.2, sizes) % self.shape.vocabulary
        (self.folder / ROWS).write_bytes(formats.write_shard(ids, np.ones(sizes, bool)))

    def outcome(self, seconds_after_first_step: float, loss: float) -> "Outcome":
        return Outcome((self.steps - 1) * self.rows * self.shape.context / seconds_after_first_step, loss)


@dataclass(frozen=True)
class Outcome:
    tokens_per_second: float
    loss: float


def peak_bytes(process: int | str) -> int:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM"))


class Lullwork:
    def __init__(self, work: Work, *options: str, program: Path = BIN / "lullwork-trainer") -> None:
        self.work = work
        micro_tokens = work.micro_rows * work.shape.context
        options += (f"--device={work.device}", f"--threads={work.threads}", f"--micro-batch-tokens={micro_tokens}")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.trainer = subprocess.Popen([program, *options], **pipes)

    def close(self) -> None:
        self.trainer.communicate()

    def ask(self, job: dict) -> tuple[dict, dict[int, float]]:
        """Runs a job, and returns its scores and the time at which each step ended."""
        files = {name: str(self.work.folder / name) for name in (WEIGHTS, ROWS)}
        request = {"version": 1, "job": job, "files": files, "output_folder": str(self.work.folder)}
        print(json.dumps(request), file=self.trainer.stdin, flush=True)
        times = {}
        for event in map(json.loads, self.trainer.stdout):
            if event["event"] == "progress":
                times.setdefault(event["done"], time.perf_counter())
            elif event["event"] == "done":
                return event["scores"], times
            elif event["event"] == "failed":
                raise RuntimeError(event["message"])
        raise RuntimeError("The trainer ended without an answer.")

    def run(self) -> Outcome:
        work = self.work
        model = {"shape": work.shape.as_json(), "weights": WEIGHTS, "first_layer": 0, "end_layer": work.shape.layers}
        job = {"kind": "train", "model": model, "trainable": [""], "seed": 0, "optimiser": OPTIMISER}
        job |= {"rows": [{"shard": ROWS, "first": 0, "count": work.rows * work.steps}], "rate_scales": [1] * work.steps}
        scores, times = self.ask(job)
        return work.outcome(times[work.steps] - times[1], scores["loss"])


class Transformers:
    """Trains with fused attention, PyTorch's own Muon and fused AdamW. On a GPU it uses bf16 and TF32."""

    def __init__(self, work: Work, compiled: bool) -> None:
        self.work = work
        torch.set_num_threads(work.threads)
        torch.backends.cuda.matmul.allow_tf32 = True
        self.model = work.shape.model().to(work.device)
        ids = formats.read_shard((work.folder / ROWS).read_bytes())[0]
        self.batches = torch.from_numpy(ids[reference.shuffled(len(ids), 0)]).to(work.device).split(work.rows)
        self.loss = torch.compile(self.mean_loss, dynamic=False) if compiled else self.mean_loss

    def mean_loss(self, inputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=self.work.device != "cpu"):
            logits = self.model(inputs, use_cache=False).logits
            return torch.nn.functional.cross_entropy(logits.flatten(0, 1), targets.flatten())

    def now(self) -> float:
        if self.work.device != "cpu":
            torch.cuda.synchronize()
        return time.perf_counter()

    def run(self) -> Outcome:
        self.model.load_state_dict(load_file(self.work.folder / WEIGHTS), strict=False)
        optimisers = reference.muon_and_adamw(self.model, OPTIMISER)
        losses = []
        for step, batch in enumerate(self.batches):
            if step == 1:
                started = self.now()
            for rows in batch.split(self.work.micro_rows):
                loss = self.loss(rows[:, :-1].contiguous(), rows[:, 1:].contiguous())
                (loss * len(rows) / len(batch)).backward()
                losses.append(loss.detach())
            reference.take_step(self.model, optimisers, OPTIMISER["gradient_clip"], 1)
        return self.work.outcome(self.now() - started, fmean(loss.item() for loss in losses))
