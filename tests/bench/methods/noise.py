"""Measures evolution strategies on the loss with full weights, and on exact matches with an adapter."""

import hashlib
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.bench.methods import runs
from tests.bench.methods.runs import default, leases, new_project, trained
from tests.bench.targets import at_most, judge, note
from tests.support import formats
from tests.support.programs import lullwork, shared_data

CONTROL = {"es.control": "shuffled"}


def replay(project: Path) -> None:
    """Checks that NumPy code, written from the protocol's text alone, reaches the server's weights in every round."""
    with closing(sqlite3.connect(project / "ledger.sqlite")) as ledger:
        links = ledger.execute("SELECT hash, to_head FROM updates ORDER BY id").fetchall()
    snapshot = (project / "blobs" / runs.prepared(project)["first_weights"]).read_bytes()
    agreed = 0
    for update, head in links:
        snapshot = formats.apply_update(snapshot, (project / "blobs" / update).read_bytes())
        agreed += hashlib.sha256(snapshot).hexdigest() == head
    judge(agreed == len(links) > 0, "rounds whose hash a replay of the scores reaches", f"{agreed} of {len(links)}")


def es() -> None:
    run = trained("es", new_project("es"))
    at_most("the largest signed result, in KB", max(len(text) for (text,) in leases(run.project, "result")) / 1000, 1)
    note(f"with asking, HTTP and TLS, a unit sends {run.bytes_up / run.status['accepted']:,.0f} bytes")
    replay(run.project)
    first = run.status["curve"][0]["loss"]
    judge(
        run.loss < first,
        "the held-out loss",
        f"{first:.3f} to {run.loss:.3f}; the default reaches {default().loss:.3f}",
    )
    shuffled = trained("es with shuffled scores", new_project("es", CONTROL)).loss
    judge(shuffled >= first, "with shuffled scores it does not improve", f"{first:.3f} to {shuffled:.3f}")


def questions() -> dict[str, Path]:
    """Writes data sets that ask whether a line of the plays is a question. Each answer is one letter."""
    lines = shared_data("corpora/tinyshakespeare.txt").read_text().splitlines()
    rng = random.Random(0)
    by_answer = {
        answer: sorted({line[-12:] for line in lines if line.endswith(mark) and len(line) > 12})
        for answer, mark in (("y", "?"), ("n", "."))
    }
    records = [
        {"prompt": line, "completion": answer} for answer, ends in by_answer.items() for line in rng.sample(ends, 1200)
    ]
    rng.shuffle(records)
    folder = runs.new_folder()
    guesses = [record | {"completion": "n"} if rng.random() < 0.6 else record for record in records[400:]]
    files = {name: folder / f"{name}.jsonl" for name in ("train", "test", "guesses")}
    for name, part in (("train", records[400:]), ("test", records[:400]), ("guesses", guesses)):
        files[name].write_text("".join(json.dumps(record) + "\n" for record in part))
    return files


def answers() -> None:
    files = questions()
    # The seed's data answers "n" to most questions too, so the seed learns to recognise them and yet never says "y".
    seed = new_project("average", {"tokens": 200_000, "volunteers": 1}, data=files["guesses"])
    lullwork("rehearse", seed, "--device", "cpu")

    def matched(model: Path) -> float:
        return lullwork("eval", model, "--data", files["test"], "--exact-match", "--device", "cpu")["exact_match"]

    settings = {"es.kind": "lora", "es.score": "exact_match", "es.rows": 8, "tokens": 1_000_000}
    # Less noise changes no answer, and more spoils them all.
    settings |= {"es.sigma": 0.06, "es.rate": 0.5}
    scores = []
    for control in ({}, CONTROL):
        project = new_project("es", settings | control, seed, files["train"])
        lullwork("rehearse", project, "--device", "cpu")
        scores.append(matched(project))
    before = matched(seed)
    judge(
        scores[0] > max(before, scores[1]),
        "exact matches on unseen questions, by an adapter",
        f"{before:.1%} to {scores[0]:.1%}; with shuffled scores {scores[1]:.1%}",
    )
