"""Is preparing data as fast as `tokenizers`, linear in its size, and small in memory? ./run bench finetune prepare"""

import json
import multiprocessing
import os
import random
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tests.bench.targets import at_most, note
from tests.support.programs import command, shared_data

CORPORA = ("tinyshakespeare.txt", "wikitext2-valid.txt", "origin-of-species.en.txt", "don-quijote.es.txt")
# `tokenizers` is given this many documents at once.
BATCH = 2000


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: float
    peer_seconds: float
    tokens: int


def write_documents(path: Path, megabytes: float, seed: int) -> None:
    """Writes distinct documents, each of which joins a few stretches of lines from one book."""
    books = [shared_data(f"corpora/{name}").read_text(encoding="utf-8").splitlines(keepends=True) for name in CORPORA]
    rng = random.Random(seed)
    seen: set[int] = set()
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            book = rng.choice(books)
            starts = [rng.randrange(len(book)) for _ in range(rng.randint(2, 6))]
            text = "".join(line for start in starts for line in book[start : start + rng.randint(2, 12)]).strip()
            if text and hash(text) not in seen:
                seen.add(hash(text))
                file.write(json.dumps({"text": text}, ensure_ascii=False).encode() + b"\n")


def time_tokenizers(documents: Path) -> tuple[float, int]:
    """Only the encoding is timed: not the reading and parsing, and nothing is stored."""
    # The import is here so that the process which starts `init` stays small.
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(shared_data("tokenizer/tokenizer.json")))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    seconds, tokens = 0.0, 0
    with documents.open("rb") as file:
        while texts := [json.loads(line)["text"] for line in islice(file, BATCH)]:
            started = time.monotonic()
            encodings = tokenizer.encode_batch_fast(texts, add_special_tokens=False)
            seconds += time.monotonic() - started
            tokens += sum(map(len, encodings))
    return seconds, tokens


def time_init(documents: Path, tokens: int) -> tuple[float, float]:
    """Returns the seconds that the whole command takes, and its peak memory in MB."""
    arguments = command("init", documents.with_suffix(""), "--data", documents, "--model", "nano", "--json")
    arguments += ["--tokenizer", str(shared_data("tokenizer")), "--set", "model.context=1024", "--tokens", str(tokens)]
    with tempfile.TemporaryFile() as errors:
        started = time.monotonic()
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=errors) as init:
            _, status, usage = os.wait4(init.pid, 0)
        seconds = time.monotonic() - started
        if status != 0:
            errors.seek(0)
            raise RuntimeError(f"lullwork init failed: {errors.read().decode()}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def time_both(megabytes: float, seed: int) -> Timing:
    # Linux counts a parent's peak memory towards its child's, so each side is started from a fresh, small process.
    with (
        tempfile.TemporaryDirectory(prefix="lullwork-bench-") as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh,
    ):
        documents = Path(folder) / "documents.jsonl"
        write_documents(documents, megabytes, seed)
        peer_seconds, tokens = fresh.apply(time_tokenizers, (documents,))
        # The budget is just under what is left to train on, so that every row is written once.
        one_pass = tokens - min(tokens // 10, 1_000_000)
        timing = Timing(*fresh.apply(time_init, (documents, one_pass * 98 // 100)), peer_seconds, tokens)
    note(
        f"{megabytes:g} MB, {tokens:,} tokens: init {timing.seconds:.2f} s in {timing.peak_megabytes:.0f} MB;"
        f" tokenizers {peer_seconds:.2f} s"
    )
    return timing


def prepare() -> None:
    small, large = time_both(20, seed=0), time_both(200, seed=1)
    peer = f" (tokenizers, encoding alone, on the same {len(os.sched_getaffinity(0))} cores)"
    at_most("preparing 200 MB, seconds", large.seconds, large.peer_seconds, peer)
    at_most("preparing 200 MB, peak memory in MB", large.peak_megabytes, 500)
    at_most("preparing 200 MB against 20 MB, times", large.seconds / small.seconds, 12)
