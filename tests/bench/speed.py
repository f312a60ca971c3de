"""Does the trainer outrun transformers, and in less memory? ./run bench speed [CASE...]"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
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


@contextmanager
def prepared(shape: Shape, rows: int, micro_rows: int, steps: int, device: str = "cpu") -> Iterator[Work]:
    with tempfile.TemporaryDirectory(prefix="lullwork-bench-") as folder:
        work = Work(shape, rows, micro_rows, steps, Path(folder), THREADS, device)
        work.prepare()
        yield work


def sgemm_peak() -> float:
    """FLOP/s of the faster of libtorch's two libraries."""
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


def race(name: str, work: Work, runs: int, over_eager: float, over_compiled: float | None) -> None:
    with closing(Lullwork(work)) as ours:
        contenders = {"Lullwork": ours, "eager": Transformers(work, False), "compiled": Transformers(work, True)}
        # The first run compiles and fills caches.
        losses = {who: contender.run().loss for who, contender in contenders.items()}
        speeds = {who: [] for who in contenders}
        for who, contender in list(contenders.items()) * runs:
            # The last one's threads spin for a while.
            time.sleep(0.3)
            speeds[who].append(contender.run().tokens_a_second)
    require(max(losses.values()) < 1.02 * min(losses.values()), "all three learn the same")
    peak = sgemm_peak() if work.device == "cpu" else None
    for who, each in speeds.items():
        share = f", {median(each) * work.shape.flops_a_token() / peak:.0%} of the sgemm peak" if peak else ""
        spread = f"{min(each):,.0f} to {max(each):,.0f}"
        note(f"{who}: {median(each):,.0f} tokens a second ({spread}){share}; mean loss {losses[who]:.3f}")
    for who, peer, target in (
        ("eager", "eager transformers", over_eager),
        ("compiled", "torch.compile", over_compiled),
    ):
        ratio = median(own / other for own, other in zip(speeds["Lullwork"], speeds[who], strict=True))
        what = f"{name}, {work.rows} rows a step, times {peer}"
        at_least(what, ratio, target) if target else note(f"{what}: {ratio:.3f}")


def tiny() -> None:
    with prepared(TINY, rows=24, micro_rows=24, steps=20) as work:
        race("tiny", work, 7, over_eager=1.4, over_compiled=1.0)


def small() -> None:
    with prepared(SMALL, rows=8, micro_rows=4, steps=2) as work:
        race("small", work, 5, over_eager=1.1, over_compiled=1.0)


def peak_of_transformers(work: Work) -> int:
    Transformers(work, compiled=False).run()
    return peak_bytes("self")


def memory() -> None:
    with prepared(replace(SMALL, vocabulary=50257), rows=4, micro_rows=4, steps=2) as work:
        with closing(Lullwork(work)) as ours:
            ours.run()
            own = peak_bytes(ours.trainer.pid)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            other = pool.apply(peak_of_transformers, (work,))
    sizes = f" ({own / 1e9:.2f} GB against {other / 1e9:.2f} GB)"
    at_most("small with GPT-2's vocabulary, share of transformers' peak memory", own / other, 0.6, sizes)


def gpu() -> None:
    if not torch.cuda.is_available():
        note("Not run: this PyTorch finds no GPU. docs/building.md says how to run it on a machine that has one.")
        return
    for precision in ("bf16", "fp16", "fp32"):
        test = [BIN / "lullwork-trainer", "--self-test", "--device=cuda:0", f"--precision={precision}"]
        require(subprocess.run(test, check=False).returncode == 0, f"the self-test passes in {precision}")
    with prepared(BASE, rows=128, micro_rows=16, steps=5, device="cuda:0") as work:
        # Of 8 GiB, the desktop has 1.2 GB and CUDA itself 0.5 GB.
        share = ((8 << 30) - 1.7e9) / torch.cuda.get_device_properties(0).total_memory
        with closing(Lullwork(work, f"--memory-share={share}")) as ours:
            scores = ours.ask({"kind": "measure", "shape": MEDIUM.as_json(), "seconds": 1})[0]
        at_most("medium on a card held to 8 GB, GB taken", scores["peak_gpu_bytes"] / 1e9, ((8 << 30) - 1.7e9) / 1e9)
        race(f"base on the {torch.cuda.get_device_name(0)}", work, 3, over_eager=1.2, over_compiled=None)


if __name__ == "__main__":
    sys.exit(run_cases("speed", __doc__, (tiny, small, memory, gpu)))
