"""Does the trainer outrun transformers, and in less memory? ./run bench speed [CASE...]"""

import gc
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

import torch

from tests.bench.contenders import Lullwork, Shape, Transformers, Work, peak_bytes
from tests.bench.targets import at_least, at_most, note, require, run_cases
from tests.support.programs import BIN

TINY = Shape(256, 64, 4, 128, 4, 384, tied_head=False)
SMALL = Shape(8192, 512, 8, 512, 8, 1408, tied_head=True)
BASE = Shape(32768, 1024, 14, 768, 12, 2048, tied_head=True)
MEDIUM = Shape(32768, 1024, 25, 1024, 16, 2816, tied_head=True)
THREADS = len(os.sched_getaffinity(0))
VULKAN_TRAINER = BIN / "lullwork-trainer-vulkan"
# A race starts no round that would end later than this, so that each case stays within 8 minutes.
RACE_SECONDS = 330

Contender = Lullwork | Transformers


@contextmanager
def prepared(shape: Shape, rows: int, micro_rows: int, steps: int, device: str = "cpu") -> Iterator[Work]:
    with tempfile.TemporaryDirectory(prefix="lullwork-bench-") as folder:
        work = Work(shape, rows, micro_rows, steps, Path(folder), THREADS, device)
        work.prepare()
        yield work


def sgemm_peak() -> float:
    """Returns the FLOP/s of the faster of libtorch's two matrix libraries."""
    torch.set_num_threads(THREADS)
    matrix = torch.randn(2048, 2048)
    products = {
        "MKL": lambda: matrix @ matrix,
        "oneDNN": lambda: torch.ops.mkldnn._linear_pointwise(matrix, matrix, None, "none", [], ""),
    }
    peaks = dict.fromkeys(products, 0.0)
    for name, product in list(products.items()) * 8:
        started = time.perf_counter()
        product()
        peaks[name] = max(peaks[name], 2 * 2048**3 / (time.perf_counter() - started))
    note(f"sgemm peak on {THREADS} threads: {', '.join(f'{n} {p / 1e9:.0f} GFLOP/s' for n, p in peaks.items())}")
    return max(peaks.values())


def race(work: Work, contenders: dict[str, Contender], rounds: int) -> dict[str, list[float]]:
    """Returns each contender's tokens a second in each round. They take turns, so a busy machine slows them alike."""
    deadline = time.monotonic() + RACE_SECONDS
    # The first run compiles, tunes and fills caches.
    losses = {who: contender.run().loss for who, contender in contenders.items()}
    require(max(losses.values()) < 1.02 * min(losses.values()), "all contenders learn the same")
    speeds = {who: [] for who in contenders}
    for _ in range(rounds):
        started = time.monotonic()
        for who, contender in contenders.items():
            # The previous contender's threads spin for a while.
            time.sleep(0.3)
            speeds[who].append(contender.run().tokens_per_second)
        if 2 * time.monotonic() - started > deadline:
            break
    peak = sgemm_peak() if work.device == "cpu" else None
    for who, each in speeds.items():
        share = f", {median(each) * work.shape.flops_per_token() / peak:.0%} of the sgemm peak" if peak else ""
        spread = f"{min(each):,.0f} to {max(each):,.0f} in {len(each)} rounds"
        note(f"{who}: {median(each):,.0f} tokens a second ({spread}){share}; mean loss {losses[who]:.3f}")
    return speeds


def race_against(name: str, work: Work, ours: Lullwork, peers: dict[str, tuple[Contender, float]], rounds: int) -> None:
    """Each peer comes with the least multiple of its speed that `ours` must reach."""
    speeds = race(work, {"Lullwork": ours} | {who: peer for who, (peer, _) in peers.items()}, rounds)
    for who, (_, target) in peers.items():
        ratio = median(own / other for own, other in zip(speeds["Lullwork"], speeds[who], strict=True))
        at_least(f"{name}, {work.rows} rows a step, times {who}", ratio, target)


def race_transformers(name: str, work: Work, rounds: int, over_eager: float) -> None:
    peers = {
        "eager transformers": (Transformers(work, compiled=False), over_eager),
        "torch.compile": (Transformers(work, compiled=True), 1.0),
    }
    with closing(Lullwork(work)) as ours:
        race_against(name, work, ours, peers, rounds)


def tiny_work() -> AbstractContextManager[Work]:
    return prepared(TINY, rows=24, micro_rows=24, steps=20)


def small_work() -> AbstractContextManager[Work]:
    return prepared(SMALL, rows=8, micro_rows=4, steps=2)


def memory_work() -> AbstractContextManager[Work]:
    return prepared(replace(SMALL, vocabulary=50257), rows=4, micro_rows=4, steps=2)


def tiny() -> None:
    with tiny_work() as work:
        race_transformers("tiny", work, 7, over_eager=1.4)


def small() -> None:
    with small_work() as work:
        race_transformers("small", work, 5, over_eager=1.1)


def peak_of(trainer: Lullwork) -> int:
    with closing(trainer):
        trainer.run()
        return peak_bytes(trainer.trainer.pid)


def peak_of_transformers(work: Work) -> int:
    Transformers(work, compiled=False).run()
    return peak_bytes("self")


def memory() -> None:
    with memory_work() as work:
        own = peak_of(Lullwork(work))
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            other = pool.apply(peak_of_transformers, (work,))
    sizes = f" ({own / 1e9:.2f} GB against {other / 1e9:.2f} GB)"
    at_most("small with GPT-2's vocabulary, share of transformers' peak memory", own / other, 0.6, sizes)


def other_trainer() -> None:
    """Shows that a change has cost neither speed nor memory, against a trainer that was built before it."""
    if "LULLWORK_OTHER_TRAINER" not in os.environ:
        note("Not run: set LULLWORK_OTHER_TRAINER to the path of another build of lullwork-trainer.")
        return
    program = Path(os.environ["LULLWORK_OTHER_TRAINER"])
    for name, make_work, rounds in (("tiny", tiny_work, 11), ("small", small_work, 7)):
        with make_work() as work, closing(Lullwork(work)) as ours, closing(Lullwork(work, program=program)) as other:
            race_against(name, work, ours, {"the other trainer": (other, 0.95)}, rounds)
    with memory_work() as work:
        own, others = peak_of(Lullwork(work)), peak_of(Lullwork(work, program=program))
    sizes = f" ({own / 1e9:.3f} GB against {others / 1e9:.3f} GB)"
    at_most("small with GPT-2's vocabulary, share of the other trainer's peak memory", own / others, 1.0, sizes)


def has_gpu() -> bool:
    if not torch.cuda.is_available():
        note("Not run: this PyTorch finds no GPU. docs/building.md says how to run it on a machine that has one.")
    return torch.cuda.is_available()


def same_card_on_vulkan() -> str | None:
    """Returns the Vulkan trainer's name for cuda:0."""
    uuid = str(torch.cuda.get_device_properties(0).uuid).replace("-", "")
    listing = subprocess.run([VULKAN_TRAINER, "--list-devices"], check=True, capture_output=True, text=True)
    is_found = any(card["uuid"] == uuid for card in json.loads(listing.stdout)["devices"])
    require(is_found, "a Vulkan driver offers the card that is cuda:0")
    return f"vulkan:{uuid}" if is_found else None


def base_work() -> AbstractContextManager[Work]:
    # Eager transformers takes the most memory of all contenders, and 3 GB a row are allowed for it.
    fitting_rows = torch.cuda.get_device_properties(0).total_memory / 3e9
    micro_rows = next((rows for rows in (16, 8, 4, 2) if rows <= fitting_rows), 1)
    return prepared(BASE, rows=128, micro_rows=micro_rows, steps=3, device="cuda:0")


def gpu_self_tests() -> None:
    if not has_gpu():
        return
    precisions = ("bf16", "fp16", "fp32") if torch.cuda.get_device_capability(0) >= (8, 0) else ("fp16", "fp32")
    tests = [(BIN / "lullwork-trainer", "cuda:0", precision) for precision in precisions]
    if vulkan := same_card_on_vulkan():
        tests += [(VULKAN_TRAINER, vulkan, precision) for precision in ("fp16", "fp32")]
    for program, device, precision in tests:
        test = subprocess.run([program, "--self-test", f"--device={device}", f"--precision={precision}"], check=False)
        require(test.returncode == 0, f"the self-test passes on {device} in {precision}")


def gpu_memory() -> None:
    if not has_gpu():
        return
    # Of 8 GiB, the desktop has 1.2 GB and CUDA itself 0.5 GB.
    budget = (8 << 30) - 1_200_000_000
    with (
        tempfile.TemporaryDirectory(prefix="lullwork-bench-") as folder,
        closing(
            Lullwork(Work(MEDIUM, 16, 16, 1, Path(folder), THREADS, "cuda:0"), f"--memory-budget={budget}")
        ) as ours,
    ):
        scores = ours.ask({"kind": "measure", "shape": MEDIUM.as_json(), "seconds": 1})[0]
    at_most("medium on a card held to 8 GB, GB of tensors", scores["peak_gpu_bytes"] / 1e9, budget / 1e9 - 0.5)


def race_on_cuda(peer: str, compiled: bool, target: float) -> None:
    if not has_gpu():
        return
    with base_work() as work, closing(Lullwork(work)) as ours:
        name = f"base on the {torch.cuda.get_device_name(0)}"
        race_against(name, work, ours, {peer: (Transformers(work, compiled), target)}, 3)
    # The next case needs the memory that PyTorch keeps for itself.
    gc.collect()
    torch.cuda.empty_cache()


def gpu_eager() -> None:
    race_on_cuda("eager transformers", compiled=False, target=1.2)


def gpu_compiled() -> None:
    race_on_cuda("torch.compile", compiled=True, target=1.0)


def gpu_vulkan() -> None:
    if not has_gpu() or not (vulkan := same_card_on_vulkan()):
        return
    with (
        base_work() as work,
        closing(Lullwork(work)) as on_cuda,
        closing(Lullwork(replace(work, device=vulkan), program=VULKAN_TRAINER)) as on_vulkan,
    ):
        name = f"base on Vulkan on the {torch.cuda.get_device_name(0)}"
        race_against(name, work, on_vulkan, {"Lullwork on CUDA": (on_cuda, 0.5)}, 3)


if __name__ == "__main__":
    gpu = (gpu_self_tests, gpu_memory, gpu_eager, gpu_compiled, gpu_vulkan)
    sys.exit(run_cases("speed", __doc__, (tiny, small, memory, other_trainer, *gpu), groups={"gpu": gpu}))
