"""What the rig network is trained to minimise. Errors are in log(inverse range + ERROR_OFFSET).

That is a relative error near the rig, and an error of parallax far from it.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from geo_perception.omni.network import MARGIN
from geo_perception.omni.network.deployed import MIN_BASELINE_RADII
from geo_perception.omni.network.guard import TOO_CLOSE
from geo_perception.omni.network.refinement import ERROR_OFFSET, Refined
from geo_perception.omni.network.sphere import narrow
from geo_perception.omni.network.student import Estimate
from geo_perception.omni.network.volume import HYPOTHESES, hypotheses

TOLERANCE = 0.1  # for a range to count as right
PRECISION = 0.01  # errors below this get twice the pull of large ones, which would drown them otherwise


def compressed(inverse: Tensor) -> Tensor:
    """Below zero it goes on as a line, so that an estimate beyond infinity is pulled back."""
    return torch.log(inverse.clamp(min=0) + ERROR_OFFSET) + inverse.clamp(max=0) / ERROR_OFFSET


def area(estimate: Estimate) -> Tensor:
    """How much of the sphere each pixel covers, with a floor for the poles."""
    return 0.25 + (1 - estimate.layout.rays(1, margin=False)[2].square()).sqrt()


def weights(estimate: Estimate, truth: Tensor) -> Tensor:
    """Little for what is too close or what two cameras don't see, and nothing where there is no truth."""
    cameras = narrow(estimate.views.masks).unflatten(0, estimate.layout.offsets.shape[:2]).sum(1)
    weight = area(estimate) * torch.where(cameras > 1, 1, 0.1) * torch.where(truth > 1, 0.25, 1) * ~truth.isnan()
    return weight / weight.mean().clamp(min=1e-6)


def range_losses(estimate: Estimate, truth: Tensor) -> dict[str, Tensor]:
    weight, truth = weights(estimate, truth), truth.nan_to_num(0).clamp(max=TOO_CLOSE)
    residual = compressed(estimate.inverse) - compressed(truth)
    error = residual.abs()
    final = 0.5 * error + 2 * PRECISION * torch.log1p(error / (2 * PRECISION)) + 1.5 * (estimate.inverse - truth).abs()
    relief = [
        (residual.narrow(axis, gap, n - gap) - residual.narrow(axis, 0, n - gap)).abs()
        * torch.minimum(weight.narrow(axis, gap, n - gap), weight.narrow(axis, 0, n - gap))
        for axis, n in ((2, truth.shape[2]), (3, truth.shape[3]))
        for gap in (1, 4)
    ]
    log_error = estimate.log_error.clamp(min=-8)
    laplace = (error.detach() + 1e-3) * torch.exp(-log_error) + estimate.log_error.clamp(min=-9)
    return {
        "range": (weight * final).mean(),
        "relief": 0.3 * torch.stack([x.mean() for x in relief]).sum(),
        "uncertainty": 0.02 * (weight * (laplace + 6)).mean(),
        **coarse_losses(estimate, truth, F.avg_pool2d(weight, 4)),
    }


def coarse_losses(estimate: Estimate, truth: Tensor, weight: Tensor) -> dict[str, Tensor]:
    """Every step, and the volume's scores. Where a cell's middle straddles an edge, the nearer side is its truth."""
    middle = truth[..., 1:, 1:]
    mean, nearest = F.avg_pool2d(middle, 2, 4), F.max_pool2d(middle, 2, 4)
    truth = torch.where(nearest > 1.08 * mean, nearest, mean)
    errors = (compressed(narrow(torch.cat(estimate.steps, 1), MARGIN // 4)) - compressed(truth)).abs()
    two_nearest = (1 - (truth.clamp(max=1) - hypotheses(HYPOTHESES, truth)).abs() * (HYPOTHESES - 1)).clamp(min=0)
    surprise = -(two_nearest * narrow(estimate.scores, MARGIN // 4).log_softmax(1)).sum(1, keepdim=True)
    return {"steps": 0.6 * (weight * errors).mean(), "volume": 0.03 * (weight * surprise).mean()}


def guard_loss(estimate: Estimate, refined: Refined, too_close: Tensor, right: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy of both verdicts. What lies at about the nearest range may be called either."""
    weight = area(estimate) * (refined.baseline >= MIN_BASELINE_RADII) * ~truth.isnan()
    is_right = (compressed(refined.inverse.clamp(min=0)) - compressed(truth)).abs() < TOLERANCE
    clear_cut = (truth < 1 / TOO_CLOSE) | (truth > TOO_CLOSE)
    closeness = F.binary_cross_entropy_with_logits(too_close, (truth > 1).float(), weight * clear_cut)
    return 0.1 * (2 * closeness + F.binary_cross_entropy_with_logits(right, is_right.float(), weight))
