"""Checks that 256 adapter experts can be leased at once, that they learn, and that routing them takes little memory."""

import contextlib
import json
import shutil
from pathlib import Path

import numpy as np

from tests.bench.experts import projects
from tests.bench.experts.projects import FOLDER, exported, loss_of, settings
from tests.bench.targets import judge, known_miss, note
from tests.support import formats
from tests.support.client import Client
from tests.support.programs import lullwork, peak_memory, serving, trainer
from tests.support.routing import Router

COUNT = 256
FEW = 16
TOKENS = 6_553_600
PASSAGE = 513
NEAREST = 8
# This is a measured count plus a margin for noise, which docs/measurements.md gives under "Known misses".
NO_GAIN_CEILING = 8


def lease_all(project: Path) -> None:
    with serving(project), contextlib.ExitStack() as stack:
        link = lullwork("invite", project, "--trusted", "--uses", COUNT)["link"]
        clients = [stack.enter_context(contextlib.closing(Client(link))) for _ in range(COUNT)]
        shards = set()
        for client in clients:
            client.join()
            answer = client.post("lease", {"device": "gpu", "tokens_per_second": 1000, "wait_seconds": 0})
            if answer["unit"]:
                shards.add(client.open("unit", answer["unit"])["job"]["rows"][0]["shard"])
        at_work = sum(expert["at_work"] for expert in lullwork("status", link)["experts"])
        judge(
            at_work == len(shards) == COUNT,
            "experts leased at once",
            f"{at_work} at work on {len(shards)} different shards, target {COUNT}",
        )
        note(f"the manifest has {len(json.dumps(answer['manifest'])):,} bytes")
        for client in clients:
            client.post("release", {"device": "gpu"})


def gains_on_test(project: Path) -> np.ndarray:
    """Returns by how much each expert beats the seed on the test passages nearest to its centre."""
    export = exported(project)
    router = Router.read((export / "router.bin").read_bytes())
    texts = [json.loads(line)["text"].encode() for line in projects.split("test").read_text().splitlines()]
    passages = np.array([list(text[i : i + PASSAGE]) for text in texts for i in range(0, len(text) - PASSAGE, PASSAGE)])
    cosines = np.array([router.cosines(passage)[-1] for passage in passages])
    prepared = json.loads((project / "prepared.json").read_text())
    files = {name: project / "blobs" / name for name in prepared["base"]} | {"b" * 64: FOLDER / "rows"}
    gains = []
    with trainer() as run:
        for expert in range(COUNT):
            nearest = passages[np.argsort(-cosines[:, expert])[:NEAREST]]
            ids = np.concatenate([nearest[:, i : i + 65] for i in range(0, PASSAGE - 1, 64)])
            (FOLDER / "rows").write_bytes(formats.write_shard(ids, np.ones_like(ids, bool)))
            job = {
                "kind": "evaluate",
                "model": formats.whole_model(project, "a" * 64),
                "rows": [{"shard": "b" * 64, "first": 0, "count": len(ids)}],
            }
            both = (
                project / "blobs" / prepared["first_weights"],
                export / f"expert-{expert + 1}" / "adapter_model.safetensors",
            )
            before, after = (run(job, files | {"a" * 64: weights}, FOLDER)["scores"]["loss"] for weights in both)
            gains.append(before - after)
    return np.array(gains)


def first_few(export: Path) -> Path:
    few = FOLDER / "few"
    shutil.copytree(export, few)
    index = json.loads((few / "experts.json").read_text())
    (few / "experts.json").write_text(json.dumps(index | {"experts": index["experts"][:FEW]}))
    (few / "router.bin").write_bytes(Router.read((export / "router.bin").read_bytes()).first(FEW).written())
    return few


def memory(export: Path) -> None:
    few = first_few(export)
    more_bytes = (COUNT - FEW) * (export / "expert-1" / "adapter_model.safetensors").stat().st_size
    for command, *options in (
        ("generate", "--prompt", "The ", "--max-tokens", 2000, "--seed", 0),
        ("eval", "--data", projects.split("test")),
    ):

        def peak(model: Path, top_k: int, words: tuple = (command, *options)) -> int:
            return peak_memory(words[0], model, *words[1:], "--top-k", top_k, "--device", "cpu", "--threads", 1)

        of_few, of_all = peak(few, 2), peak(export, 2)
        figures = f"{of_all / 1e6:.1f} MB with {COUNT} experts, {of_few / 1e6:.1f} MB with {FEW}"
        judge(
            of_all - of_few <= more_bytes / 10,
            f"memory of {command}, top 2",
            f"{figures}, target at most a tenth of the {more_bytes / 1e6:.0f} MB that the others weigh",
        )
        if command == "generate":
            note(f"with the top {FEW} of {COUNT}: {peak(export, FEW) / 1e6:.1f} MB")


def spread_of(gains: np.ndarray) -> str:
    return f"the median gain is {np.median(gains):.3f}, and the least {gains.min():.3f}"


def many() -> None:
    values = {"experts.count": COUNT, "experts.kind": "lora", "server.requests_per_address": 10_000}
    project = projects.new_project(
        "many", "--model", projects.seed(), "--method", "experts", "--tokens", TOKENS, *settings(values)
    )
    lease_all(project)
    experts = lullwork("rehearse", project, "--volunteers", 4, "--device", "cpu")["experts"]
    gains = np.array([expert["first_loss"] - expert["loss"] for expert in experts])
    known_miss(
        "experts that do not beat the seed on their cluster's check rows",
        COUNT - (gains > 0).sum(),
        0,
        NO_GAIN_CEILING,
        f" (of {COUNT}; {spread_of(gains)})",
    )
    gains = gains_on_test(project)
    judge(
        (gains > 0).all(),
        "experts that beat the seed on the nearest test passages",
        f"{(gains > 0).sum()} of {COUNT}; {spread_of(gains)}",
    )
    note(f"routed, on the whole test split: {loss_of(project):.4f}; the seed {loss_of(projects.seed()):.4f}")
    memory(exported(project))
