"""Times 16 sequences of a published model in fp32 on two cores, in Lullwork, transformers and llama.cpp."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from tests.bench.rollouts.real_model import CHAT_MODEL, QUESTIONS
from tests.bench.targets import at_least, note
from tests.support import rollouts
from tests.support.models import hub_model
from tests.support.programs import lullwork, shared_data, trainer

SEQUENCES, PROMPT_TOKENS, ANSWER_TOKENS, THREADS = 16, 64, 128, 2
REPEATS = 2


def best_seconds(action: Callable[[], object]) -> float:
    def once() -> float:
        started = time.monotonic()
        action()
        return time.monotonic() - started

    return min(once() for _ in range(REPEATS))


def lullwork_seconds(project: Path, prompts: torch.Tensor) -> float:
    """This includes loading the model, which the peers' times leave out. No two sequences share a prompt."""
    settings = {"samples": 1, "max_tokens": ANSWER_TOKENS, "temperature": 1, "stop": []}
    with trainer("--threads", str(THREADS)) as run:
        return best_seconds(lambda: rollouts.generate(run, project, prompts.tolist(), settings))


def transformers_seconds(model: Path, prompts: torch.Tensor) -> float:
    """Its sampling would cost it more time, so it decodes greedily."""
    torch.set_num_threads(THREADS)
    peer = transformers.AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32)
    lengths = {"min_new_tokens": ANSWER_TOKENS, "max_new_tokens": ANSWER_TOKENS}
    mask = torch.ones_like(prompts)
    return best_seconds(lambda: peer.generate(prompts, attention_mask=mask, do_sample=False, **lengths))


def llama_cpp_seconds(gguf: Path) -> float:
    """Its benchmark does not sample. The faster of its two kinds of attention counts, with its usual 16-bit cache."""
    program = os.environ["LULLWORK_LLAMA_BENCHMARK"]
    sizes = f"-npp {PROMPT_TOKENS} -ntg {ANSWER_TOKENS} -npl {SEQUENCES} -c 4096 -t {THREADS} --output-format jsonl"
    times = []
    for attention in ("on", "off"):
        arguments = [program, "-m", gguf, *sizes.split(), "--flash-attn", attention]
        output = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
        times += [json.loads(line)["t"] for line in output.splitlines() if line.startswith("{")]
    return min(times)


def speed() -> None:
    model = hub_model(CHAT_MODEL)
    prompts = torch.randint(100, 20_000, (SEQUENCES, PROMPT_TOKENS), generator=torch.Generator().manual_seed(0))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = ("--model", model, "--data", shared_data(QUESTIONS))
        lullwork("init", folder / "generate", *source, "--method", "generate")
        lullwork("init", folder / "untrained", *source)
        lullwork("export", folder / "untrained", folder / "model.gguf")
        seconds = {
            "Lullwork": lullwork_seconds(folder / "generate", prompts),
            "transformers": transformers_seconds(model, prompts),
            "llama.cpp": llama_cpp_seconds(folder / "model.gguf"),
        }
    for program, taken in seconds.items():
        note(f"{program}: {SEQUENCES * ANSWER_TOKENS / taken:.0f} generated tokens a second, with the prompts' time")
    at_least("Times the speed of transformers", seconds["transformers"] / seconds["Lullwork"], 2)
    at_least("Times the speed of llama.cpp", seconds["llama.cpp"] / seconds["Lullwork"], 1)
