"""Takes rows through a project's stages with the real trainer, as its volunteers would."""

import json
import re
from pathlib import Path

import numpy as np
from safetensors import safe_open

from tests.support import formats
from tests.support.programs import trainer

ROWS, STREAM, GRADIENT = "a" * 64, "b" * 64, "c" * 64


def layers_in(snapshot: Path) -> list[int]:
    with safe_open(snapshot, "np") as file:
        names = file.keys()
    return [int(found[1]) for name in names if (found := re.search(r"\.(\d+)\.", name))]


def gradients_by_stages(project: Path, rows: np.ndarray, bits: int, *options: str) -> dict[str, np.ndarray]:
    """Of the mean loss at the first weights."""
    prepared = json.loads((project / "prepared.json").read_text())
    embedding, *parts = prepared["first_parts"]
    scratch = project.with_suffix(".stages")
    folders = [scratch / str(stage) for stage in range(len(parts))]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    (scratch / "rows").write_bytes(formats.write_shard(rows, np.ones(rows.shape, bool)))
    files = {name: project / "blobs" / name for name in prepared["first_parts"]} | {ROWS: scratch / "rows"}
    last = len(parts) - 1
    summed: dict[str, np.ndarray] = {}
    with trainer(*options) as run:
        for stage, backward in [*((at, False) for at in range(last)), *((at, True) for at in range(last, -1, -1))]:
            layers = layers_in(files[parts[stage]])
            model = {"shape": prepared["model"], "weights": parts[stage]}
            model |= {"first_layer": min(layers), "end_layer": max(layers) + 1}
            if stage == 0 or (stage == last and prepared["model"].get("tied_head")):
                model["base"] = [embedding]
            job = {"kind": "pass", "model": model, "backward": backward, "bits": bits}
            job["rows"] = [{"shard": ROWS, "first": 0, "count": len(rows)}]
            if stage > 0:
                job["activations"], files[STREAM] = STREAM, folders[stage - 1] / "activations"
            if backward and stage < last:
                job["output_gradient"], files[GRADIENT] = GRADIENT, folders[stage + 1] / "input_gradient"
            if "gradient" in run(job, files, folders[stage])["blobs"]:
                for name, gradient in formats.read_packed((folders[stage] / "gradient").read_bytes()).items():
                    summed[name] = summed.get(name, 0) + gradient / rows[:, 1:].size
    return summed
