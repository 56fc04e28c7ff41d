"""Whether adapted weights are better, judged on frames that have no truth.

That the cameras agree is not enough: they do so on a blank wall at any range. So the weights must also answer as
many pixels as before, and must not have lost their accuracy on rendered scenes.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from geo_perception.omni.network.deployed import MIN_BASELINE_RADII
from geo_perception.omni.network.layers import full_precision
from geo_perception.omni.network.refinement import fine_detail, mismatch
from geo_perception.omni.network.sphere import Layout
from geo_perception.omni.network.student import Prediction, Student
from geo_perception.omni.options import OmniOptions
from geo_perception.training.rig_loss import range_losses
from geo_perception.training.views import Example

MIN_GAIN = 0.005  # of the mismatch; less is within what chance gives
MAX_COVERAGE_LOSS = 0.02
MAX_FORGETTING = 0.1  # of the loss on rendered scenes


@dataclass(frozen=True)
class Verdict:
    """Each pair is before and after."""

    frames: int
    frames_improved: int
    mismatch: list[float]
    coverage: list[float]
    rendered_loss: list[float]

    @property
    def objections(self) -> list[str]:
        passed = {
            "the held-out frames match no better": self.mismatch[1] < (1 - MIN_GAIN) * self.mismatch[0]
            and 2 * self.frames_improved > self.frames,
            "fewer pixels get a range": self.coverage[1] >= (1 - MAX_COVERAGE_LOSS) * self.coverage[0],
            "rendered scenes got worse": self.rendered_loss[1] <= (1 + MAX_FORGETTING) * self.rendered_loss[0],
        }
        return [objection for objection, fine in passed.items() if not fine]


def disagreement(inverse: Tensor, example: Example) -> tuple[Tensor, Tensor]:
    """The mismatch of the cameras' finest detail at this range, and where at least two of them see."""
    layout, masks = Layout(example.offsets, inverse.shape[2]), example.masks.flatten(0, 1)
    with full_precision(inverse):
        grid = layout.project(layout.rays(1, margin=False), inverse.clamp(min=0))
        seen = (layout.sample(masks, grid.detach()) > 0.99).float()
        detail = fine_detail(example.images.flatten(0, 1).mean(1, keepdim=True) * masks, masks)
        return mismatch(layout.sample(detail, grid) * seen, seen.sum(1).clamp(min=1))[1], seen.sum(1) > 1


def confidence_of(prediction: Prediction) -> Tensor:
    return prediction.right.sigmoid() * (prediction.refined.baseline >= MIN_BASELINE_RADII)


@torch.no_grad()
def judge(before: Student, after: Student, frames: Iterable[Example], scenes: Iterable[Example]) -> Verdict:
    networks, mismatches, coverages = (before, after), [], []
    for frame in frames:
        predictions = [network(*frame[:3]) for network in networks]
        found = [disagreement(prediction.refined.inverse, frame) for prediction in predictions]
        if (common := found[0][1] & found[1][1]).any():
            mismatches.append([float(unlike[common].mean()) for unlike, _ in found])
            coverages.append(
                [float((confidence_of(x) >= OmniOptions.min_confidence).float().mean()) for x in predictions]
            )
    losses = [
        [float(range_losses(x.estimate(*scene[:3]), scene.inverse)["range"]) for x in networks] for scene in scenes
    ]
    means = (np.mean(rows or [[0, 0]], 0).tolist() for rows in (mismatches, coverages, losses))
    return Verdict(len(mismatches), sum(new < old for old, new in mismatches), *means)
