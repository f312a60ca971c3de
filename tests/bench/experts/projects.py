"""Makes the mixed corpus, and the projects that several cases start from."""

import functools
import json
import random
import tempfile
from pathlib import Path

from tests.support.programs import lullwork, shared_data

CORPORA = ("don-quijote.es.txt", "origin-of-species.en.txt", "tinyshakespeare.txt", "wikitext2-valid.txt")
DOCUMENT_LETTERS = 2000
SEED_TOKENS = 2_048_000
BRANCH_TOKENS = 4_096_000
EXPERTS = 4

_scratch = tempfile.TemporaryDirectory(prefix="lullwork-experts-")
FOLDER = Path(_scratch.name)


@functools.cache
def split(name: str) -> Path:
    """Of every ten documents of a corpus, "train" has eight, and "holdout" and "test" one each."""
    places = {"train": range(8), "holdout": [8], "test": [9]}[name]
    documents = []
    for corpus in CORPORA:
        text = shared_data(f"corpora/{corpus}").read_text(encoding="utf-8")
        pieces = [text[i : i + DOCUMENT_LETTERS] for i in range(0, len(text), DOCUMENT_LETTERS)]
        documents += [piece for i, piece in enumerate(pieces) if i % 10 in places]
    random.Random(0).shuffle(documents)
    path = FOLDER / f"{name}.jsonl"
    path.write_text("".join(json.dumps({"text": document}) + "\n" for document in documents))
    return path


def settings(values: dict[str, object]) -> list[str]:
    return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]


def new_project(name: str, *options: object) -> Path:
    lullwork("init", FOLDER / name, "--data", split("train"), "--holdout", split("holdout"), *options)
    return FOLDER / name


def trained(name: str, *options: object) -> Path:
    """Makes a project, and trains it with the real server and four volunteer processes, with audits."""
    project = new_project(name, *options)
    lullwork("rehearse", project, "--volunteers", 4, "--device", "cpu")
    return project


def on_test(model: Path, *options: object) -> dict:
    return lullwork("eval", model, "--data", split("test"), "--context", 64, "--device", "cpu", *options)


@functools.cache
def loss_of(model: Path, *options: object) -> float:
    return on_test(model, *options)["loss"]


@functools.cache
def seed() -> Path:
    return trained("seed", "--tokens", SEED_TOKENS)


def branches(name: str, *options: object) -> Path:
    # The random seed differs, so that the dense control does not read the seed model's rows again in the same order.
    return trained(name, "--model", seed(), "--tokens", BRANCH_TOKENS, "--seed", 1, *options)


@functools.cache
def experts() -> Path:
    return branches("experts", "--method", "experts", *settings({"experts.count": EXPERTS}))


@functools.cache
def exported(project: Path) -> Path:
    folder = project.with_name(f"{project.name}-export")
    lullwork("export", project, folder)
    return folder
