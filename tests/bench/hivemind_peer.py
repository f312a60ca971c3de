"""Runs the baseline for traffic: processes on loopback that train locally and average their weights with hivemind."""

import multiprocessing
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier
from pathlib import Path

import hivemind
import numpy as np
import torch
from hivemind.compression import Float16Compression

from tests.bench.baseline import held_out_loss, rate_scale, read_recipe
from tests.support import formats, reference

PEERS = 4
LIMIT_SECONDS = 900
# These options contact no public peer, no relay and no router.
LOOPBACK_ONLY = {"host_maddrs": ["/ip4/127.0.0.1/tcp/0"], "nat_port_map": False, "auto_nat": False, "use_relay": False}


def run_peer(rank: int, project: Path, first_weights: Path, addresses: Queue, barrier: Barrier, losses: Queue) -> None:
    _, recipe, steps = read_recipe(project)
    batch = recipe["rows_per_step"]
    ids, scored = formats.project_rows(project, "training")
    model = reference.load_export(first_weights)
    weights = [weight.data for weight in model.parameters()]
    dht = hivemind.DHT(addresses.get(timeout=LIMIT_SECONDS) if rank else None, start=True, **LOOPBACK_ONLY)
    for _ in range(0 if rank else PEERS - 1):
        addresses.put([str(address) for address in dht.get_visible_maddrs()])
    averager = hivemind.DecentralizedAverager(
        [weight.clone() for weight in weights],
        dht,
        prefix="lullwork-bench",
        target_group_size=PEERS,
        min_group_size=PEERS,
        min_matchmaking_time=1,
        request_timeout=0.7,
        # hivemind's 8-bit codec fails under NumPy 2.5.
        compression=Float16Compression(),
        start=True,
    )
    optimisers = reference.muon_and_adamw(model, recipe)
    try:
        for step in range(steps):
            rows = np.arange(step * batch, (step + 1) * batch)[rank::PEERS] % len(ids)
            reference.mean_loss(model, ids[rows], scored[rows]).backward()
            reference.take_step(model, optimisers, recipe["gradient_clip"], rate_scale(recipe, step, steps))
            if (step + 1) % recipe["steps"] == 0 or step + 1 == steps:
                barrier.wait(LIMIT_SECONDS)
                average(averager, weights)
        losses.put(held_out_loss(model, project))
        barrier.wait(LIMIT_SECONDS)
    finally:
        averager.shutdown()
        dht.shutdown()


def average(averager: hivemind.DecentralizedAverager, weights: list[torch.Tensor]) -> None:
    with averager.get_tensors() as shared:
        torch._foreach_copy_(list(shared), weights)
    if len(averager.step(timeout=120)) != PEERS:
        raise RuntimeError("A round of averaging left a peer out.")
    with averager.get_tensors() as shared:
        torch._foreach_copy_(weights, list(shared))


def hivemind_loss(project: Path, first_weights: Path) -> float:
    """Trains with the project's rows, optimisers and schedule, and averages the weights once in each of its rounds."""
    context = multiprocessing.get_context("fork")
    losses = context.Queue()
    shared = (project, first_weights, context.Queue(), context.Barrier(PEERS), losses)
    peers = [context.Process(target=run_peer, args=(rank, *shared)) for rank in range(PEERS)]
    for peer in peers:
        peer.start()
    try:
        each = [losses.get(timeout=LIMIT_SECONDS) for _ in peers]
        if max(each) - min(each) > 1e-3:
            raise RuntimeError(f"The peers ended with different models, whose losses are {each}.")
        return min(each)
    finally:
        for peer in peers:
            peer.join(30)
            peer.kill()
