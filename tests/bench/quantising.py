"""Measures in llama.cpp what each type of GGUF export costs SmolLM2 in perplexity."""

import re
import subprocess
import tempfile
from pathlib import Path

from tests.bench.targets import at_most, note
from tests.support.llama_cpp import server_program
from tests.support.models import SMOLLM2
from tests.support.programs import lullwork, shared_data

CHUNKS, CONTEXT = 24, 512


def perplexity(model: Path, text: Path) -> float:
    options = f"--device none --ctx-size {CONTEXT} --batch-size {CONTEXT} --chunks {CHUNKS} --offline".split()
    arguments = [server_program().with_name("llama-perplexity"), "--model", model, "--file", text, *options]
    done = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True)
    return float(re.search(r"Final estimate: PPL = ([\d.]+)", done.stdout)[1])


def quantised() -> None:
    text, found = shared_data("corpora/wikitext2-valid.txt"), {}
    with tempfile.TemporaryDirectory(prefix="lullwork-bench-") as scratch:
        project = Path(scratch) / "project"
        # A few steps leave weights that no longer fit bf16 exactly, as those of any real project do.
        data = ("--data", shared_data("chat/alpaca_identity.json"), "--tokens", "4K", "--volunteers", 1)
        lullwork("init", project, "--model", SMOLLM2, *data)
        lullwork("rehearse", project, "--device", "cpu")
        for dtype in ("f32", "f16", "q8_0", "q4_0"):
            file = Path(scratch) / f"{dtype}.gguf"
            lullwork("export", project, file, "--format", "gguf", "--dtype", dtype, "--round", "last")
            found[dtype] = perplexity(file, text)
            rise = found[dtype] / found["f32"] - 1
            note(f"{dtype}: {file.stat().st_size / 1e6:.0f} MB, perplexity {found[dtype]:.3f} ({rise:+.2%})")
    at_most("Q8_0, per cent of perplexity away from fp32", 100 * abs(found["q8_0"] / found["f32"] - 1), 1)
