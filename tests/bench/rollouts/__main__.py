"""Measures generating, verifying and learning from rollouts, against TRL, transformers and llama.cpp."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench.rollouts import sums
from tests.bench.rollouts.learning import learning
from tests.bench.rollouts.real_model import CHAT_MODEL, QUESTIONS, real_model
from tests.bench.rollouts.speed import speed
from tests.bench.targets import require, run_cases
from tests.support.models import DISTILGPT2, hub_model
from tests.support.programs import ROOT, shared_data


def run_native(case: str, needs_sums: bool = False) -> None:
    with tempfile.TemporaryDirectory() as name:
        tiny, questions = Path(name) / "sums", Path(name) / "sums.jsonl"
        if needs_sums:
            sums.warm_up(tiny)
            sums.write_jsonl(questions, sums.questions()[0])
        inputs = [hub_model(CHAT_MODEL), hub_model(DISTILGPT2), tiny, shared_data(QUESTIONS), questions]
        done = subprocess.run([ROOT / "build" / "tests" / "bin" / "bench_rollouts", case, *inputs], check=False)
    require(done.returncode == 0, f"the case {case} meets its targets")


def honest() -> None:
    run_native("honest", needs_sums=True)


def cheats() -> None:
    run_native("cheats")


def generate_crowd() -> None:
    run_native("generate_crowd")


def grpo_crowd() -> None:
    run_native("grpo_crowd")


sys.exit(run_cases("rollouts", __doc__, [learning, real_model, speed, honest, cheats, generate_crowd, grpo_crowd]))
