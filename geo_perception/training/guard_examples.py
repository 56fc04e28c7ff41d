"""What the guard learns from: the frozen student's evidence on rendered views, and whether the student was right."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from geo_perception.arrays import Array
from geo_perception.omni import OmniOptions
from geo_perception.omni.model import student_network
from geo_perception.omni.network.deployed import MIN_BASELINE_RADII, load_student
from geo_perception.omni.network.guard import EVIDENCE, TOO_CLOSE
from geo_perception.omni.network.layers import fold_batch_norms
from geo_perception.omni.network.refinement import ERROR_OFFSET
from geo_perception.runtime import Network, Runner, open_runner
from geo_perception.training.views import random_views

VARIANTS = 4
TOLERANCE = 0.1  # in log(inverse range + ERROR_OFFSET), for a range to count as right
IGNORED = -1


class Evidence(nn.Module):
    """The student up to its guard, with its outputs flattened into the one that a runner returns."""

    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.student = load_student(weights)
        fold_batch_norms(self.student)

    def forward(self, views: Tensor, masks: Tensor, offsets: Tensor) -> Tensor:
        prediction = self.student(views.float()[None] / 255, masks.float()[None], offsets[None])
        refined = prediction.refined
        maps = (refined.inverse, refined.baseline, refined.mismatch, prediction.log_error, prediction.evidence)
        return torch.cat([x.flatten() for x in maps])


@cache
def evidence_runner(weights: Path, slots: int, preset: str) -> Runner:
    student = student_network(slots, OmniOptions(preset, weights=str(weights)))
    example = {name: student.example[name] for name in ("views", "masks", "offsets")}
    name = f"{student.name}_evidence"
    return open_runner(Network(name, student.fingerprint, lambda: Evidence(weights), example, np.allclose))


def guard_examples(seed: int, atlas: Array, weights: Path, preset: str) -> dict[str, Array]:
    """VARIANTS examples of one scene. Labels are 0, 1 or IGNORED, at half the resolution."""
    grid, slots = OmniOptions(preset).grid, 6 if preset == "fast" and seed % 8 == 0 else 4
    rows = []
    for views in random_views(seed, atlas, slots, grid, VARIANTS):
        inputs = (views.images * 255).round().byte(), views.masks.byte(), views.offsets
        output = evidence_runner(weights, slots, preset)(*(x.contiguous().numpy() for x in inputs))
        maps, evidence = np.split(output, [4 * grid.height * grid.width])
        inverse, baseline, mismatch, log_error = maps.reshape(4, grid.height, grid.width)[:, ::2, ::2]
        truth, unseen = views.inverse.numpy()[::2, ::2], baseline < MIN_BASELINE_RADII
        right = np.abs(np.log((inverse.clip(0) + ERROR_OFFSET) / (truth + ERROR_OFFSET))) < TOLERANCE
        borderline = (truth > 1 / TOO_CLOSE) & (truth < TOO_CLOSE)
        rows.append(
            {
                "evidence": evidence.reshape(EVIDENCE, grid.height // 8, -1).astype(np.float16),
                "log_error": log_error[None].astype(np.float16),
                "mismatch": mismatch[None].astype(np.float16),
                "too_close": np.where(unseen | borderline, IGNORED, truth > 1)[None].astype(np.int8),
                "right": np.where(unseen, IGNORED, right)[None].astype(np.int8),
            }
        )
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}
