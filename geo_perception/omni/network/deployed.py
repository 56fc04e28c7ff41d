"""The student as it runs on a robot: bytes in, metres out."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.omni.network.guard import TOO_CLOSE
from geo_perception.omni.network.layers import fold_batch_norms, shrink, stretch
from geo_perception.omni.network.student import Prediction, Student

MIN_BASELINE_RADII = 0.05  # with less across a ray, it has no parallax to measure
MIN_PARALLAX_PX = 0.1  # with less, a point can't be told from infinity
SUSPECT_ODDS = 0.8  # of "too close" against "right", from which the range is unknown: a gap costs less than a miss
TOO_CLOSE_CHANCE = 0.5
HALO_SHARE = 0.3  # of a neighbouring 8x8 cell that is too close


class DeployedStudent(nn.Module):
    def __init__(self, student: Student) -> None:
        super().__init__()
        fold_batch_norms(student)
        self.student = student.requires_grad_(False)

    def forward(self, views: Tensor, masks: Tensor, offsets: Tensor, limits: Tensor) -> Tensor:
        """views (N, 3, H, W + margins) and masks (N, 1, H, W + margins) are bytes; offsets (N, 3) are in units.

        `limits` holds the unit and the nearest range, in metres, and the least confidence.
        Returns (3, H, W): range, confidence, and colour as 65536 R + 256 G + B, which float32 holds exactly.
        """
        prediction = self.student(views.float()[None] * (1 / 255), masks.float()[None], offsets[None])
        return interpret(prediction, offsets, limits)


def interpret(prediction: Prediction, offsets: Tensor, limits: Tensor) -> Tensor:
    """The first prediction of a batch as `DeployedStudent` returns it."""
    unit_m, min_range_m, min_confidence = limits.unbind()
    inverse, _, _, baseline, colour = (x[0] for x in prediction.refined)
    close, right = torch.sigmoid(prediction.too_close[0]), torch.sigmoid(prediction.right[0])

    parallax_px = inverse * (2 * offsets.norm(dim=1).max() * inverse.shape[1] / math.pi)
    range_m = torch.where(parallax_px < MIN_PARALLAX_PX, math.inf, unit_m / inverse.clamp(min=1e-6))
    too_close = (close > TOO_CLOSE_CHANCE) & (baseline >= MIN_BASELINE_RADII)
    # The guard is coarse and rounds corners off, so what surrounds its finds is not trusted either.
    beside = stretch(F.max_pool2d(shrink(too_close.float()[None], 8), 3, 1, 1), 8)[0] > HALO_SHARE
    confidence = torch.where((baseline < MIN_BASELINE_RADII) | (close > SUSPECT_ODDS * right) | beside, 0.0, right)
    confidence = torch.where(confidence < min_confidence, 0.0, confidence)
    # The network saturates at its last hypothesis, so what reads just beyond it may be much nearer.
    range_m = torch.where(range_m < torch.maximum(min_range_m, TOO_CLOSE * unit_m), -math.inf, range_m)
    range_m = torch.where(confidence > 0, range_m, math.nan)
    range_m = torch.where(too_close, -math.inf, range_m)
    red, green, blue = (colour * 255 + 0.5).floor().chunk(3)
    return torch.cat([range_m, confidence, 65536 * red + 256 * green + blue])
