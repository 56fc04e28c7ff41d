"""What real cameras do to light: exposure, colour, vignetting, flare, tone curve, blur and noise."""

import torch
import torch.nn.functional as F
from torch import Tensor


def soften(x: Tensor) -> Tensor:
    """A 3x3 binomial blur of (..., H, W)."""
    x = 0.5 * x + 0.25 * (x.roll(1, -1) + x.roll(-1, -1))
    return 0.5 * x + 0.25 * (
        torch.cat([x[..., :1, :], x[..., :-1, :]], -2) + torch.cat([x[..., 1:, :], x[..., -1:, :]], -2)
    )


def glare(like: Tensor) -> Tensor:
    """Soft bright patches in other places for each camera, as from a polished floor, glass or a lens's ghosts."""
    batch, cameras, _, height, width = like.shape
    field = F.interpolate(torch.randn(batch, cameras, 12, 40, device=like.device), (height, width), mode="bicubic")
    return (field - 1.9).clamp(min=0)[:, :, None]


def develop(linear: Tensor, masks: Tensor, off_axis: Tensor) -> Tensor:
    """Linear radiance (B, N, 3, H, W) -> 8-bit-like images in 0..1.

    masks and off_axis are (B, N, 1, H, W); off_axis is 1 at 110° from the lens's axis.
    """
    batch, cameras = linear.shape[:2]

    def per_rig(low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(batch, 1, 1, 1, 1, device=linear.device)

    def per_camera(channels: int = 1) -> Tensor:
        return torch.randn(batch, cameras, channels, 1, 1, device=linear.device)

    mismatch = per_rig(0.1, 1)
    linear = linear.nan_to_num(0, 0, 0).clamp(min=0)
    level = linear.mean(2, keepdim=True).sqrt().sum((3, 4), keepdim=True)
    area = masks.sum((3, 4), keepdim=True)
    shared = level.sum(1, keepdim=True) / area.sum(1, keepdim=True)
    metered = torch.lerp(shared, (level + shared) / (area + 1), per_rig(-1, 1).clamp(min=0)).square() + 1e-4
    gain = torch.exp(per_rig(-2.8, -0.7) + mismatch * (0.2 * per_camera() + 0.05 * per_camera(3))) / metered
    vignette = 1 - (per_rig(-0.1, 0.6) + 0.04 * per_camera()).clamp(0, 0.7) * off_axis.clamp(max=1.1) ** 3
    x = linear * gain * vignette
    x = x + glare(x) * (per_rig(0, 1) < 0.4) * per_rig(-3, 0.5).exp()
    glow = F.avg_pool2d(F.avg_pool2d(x.flatten(0, 1).clamp(max=8), 8), 5, 1, 2)
    glow = F.interpolate(glow, scale_factor=8.0, mode="bilinear").view_as(x)
    x = (
        x
        + glow * (per_rig(-0.04, 0.08).clamp(min=0) * (0.5 * per_camera()).exp())
        + 0.004 * mismatch * per_camera().abs()
    )
    x = torch.where(per_rig(0, 1) < 0.25, x.mean(2, keepdim=True), x)
    knee = per_rig(-0.7, 1.2).clamp(min=0)
    x = (x * (1 + 0.5 * knee) / (1 + knee * x)).clamp(1e-5, 1) ** (
        per_rig(0.4, 0.7) * (0.04 * mismatch * per_camera()).exp()
    )
    # Below 0, the image is sharpened.
    blur = (per_rig(-0.4, 0.9) + 0.12 * per_camera() + per_rig(0, 0.6) * off_axis.square()).clamp(max=1.1)
    x = x + blur * (soften(x * masks) / (soften(masks) + 1e-4) - x)
    grain = torch.randn_like(masks)
    grain = torch.lerp(grain, 2.5 * soften(grain), per_rig(0, 1))
    x = x + grain * per_rig(-7, -4.1).exp() * (0.2 * per_camera()).exp()
    return (x.clamp(0, 1) * 255).round() / 255 * masks
