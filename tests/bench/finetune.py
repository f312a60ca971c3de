"""Does a crowd fine-tune as well as PEFT, and is its data prepared quickly? ./run bench finetune [CASE...]"""

import json
import math
import struct
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from tests.bench import lora_merges, peft_peer
from tests.bench.peft_peer import on_all_cores
from tests.bench.preferences import preferences
from tests.bench.preparing import prepare
from tests.bench.quantising import quantised
from tests.bench.targets import at_least, at_most, note, require, run_cases
from tests.support.programs import lullwork, shared_data

MODEL = "distilbert/distilgpt2"
TOKENS = 60_000
PEFT_RATES = (1e-3, 2e-3, 4e-3)
SCRATCH = tempfile.TemporaryDirectory(prefix="lullwork-bench-")


def new_project(method: str, tokens: int = TOKENS, *options: object) -> Path:
    project = Path(tempfile.mkdtemp(dir=SCRATCH.name)) / "project"
    data = shared_data("chat/openai_gsm8k_train.jsonl")
    lullwork(
        "init",
        project,
        "--data",
        data,
        "--model",
        MODEL,
        "--method",
        method,
        "--tokens",
        tokens,
        "--volunteers",
        2,
        *options,
    )
    return project


def rehearse(project: Path) -> float:
    status = lullwork("rehearse", project, "--device", "cpu")
    note(f"loss {status['loss']:.4f}; {status['tokens']:,} tokens in {status['rounds']} rounds")
    require(status["state"] == "finished" and status["rounds"] >= 6, "the project finishes six rounds or more")
    require(status["volunteers"] == 2 and status["accepted"] >= 2 * status["rounds"], "two volunteers share each round")
    return status["full"]["loss"]


@cache
def trained(method: str) -> tuple[Path, float]:
    project = new_project(method)
    return project, rehearse(project)


def lora() -> None:
    project, loss = trained("lora")
    runs = [partial(peft_peer.adamw_loss, project, rate) for rate in PEFT_RATES]
    *losses, first = on_all_cores([*runs, partial(peft_peer.first_loss, project)])
    by_rate = (f"{each:.4f} at {rate}" for rate, each in zip(PEFT_RATES, losses, strict=True))
    note(f"before: {first:.4f}; PEFT: {', '.join(by_rate)}")
    best = min(losses)
    at_least(
        "LoRA, 2 volunteers, share of tuned PEFT's drop",
        (first - loss) / (first - best),
        0.9,
        f" ({loss:.3f}; PEFT: {best:.3f})",
    )


def quantised_share(project: Path) -> float:
    """Returns the size of the layers' matrices in the files that volunteers fetch, as a share of their size in bf16."""
    stored = weights = 0
    for blob in json.loads((project / "prepared.json").read_text())["base"]:
        with (project / "blobs" / blob).open("rb") as file:
            header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
        for key, facts in header["__metadata__"].items():
            if key.startswith("lullwork_nf4:"):
                begin, end = header[key.removeprefix("lullwork_nf4:")]["data_offsets"]
                stored, weights = stored + end - begin, weights + math.prod(json.loads(facts)["shape"])
    note(f"{weights:,} quantised weights in {stored:,} bytes")
    return stored / (2 * weights)


def qlora() -> None:
    (project, loss), (_, lora_loss) = trained("qlora"), trained("lora")
    at_most("QLoRA, held-out loss", loss, 1.03 * lora_loss, f" (LoRA: {lora_loss:.3f}; {loss / lora_loss - 1:+.1%})")
    at_most("QLoRA, share of the bf16 bytes", quantised_share(project), 0.4)


def full() -> None:
    # Muon on whole matrices takes a CPU longer than a row does, so this has few steps.
    project = new_project("average", TOKENS // 5)
    loss = rehearse(project)
    first = peft_peer.first_loss(new_project("lora", TOKENS // 5))
    at_most("every weight trained, held-out loss", loss, 0.9 * first, f" (before: {first:.3f})")


def merges() -> None:
    project = new_project("lora", TOKENS // 2)
    results = on_all_cores([partial(lora_merges.loss_with, project, merge) for merge in lora_merges.MERGES])
    losses = dict(zip(lora_merges.MERGES, results, strict=True))
    note(", ".join(f"{merge}: {loss:.4f}" for merge, loss in losses.items()))
    at_most(
        "the mean of the factors, held-out loss",
        losses["factors"],
        1.01 * min(results),
        f" (the best merge: {min(results):.3f})",
    )


if __name__ == "__main__":
    with SCRATCH:
        sys.exit(run_cases("finetune", __doc__, (prepare, lora, qlora, full, merges, preferences, quantised)))
