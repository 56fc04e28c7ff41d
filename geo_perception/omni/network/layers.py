"""The small building blocks of the network."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class PixelNorm(nn.LayerNorm):
    """Layer norm over the channels of each pixel; it keeps the recurrent block's activations bounded."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Normed(nn.Sequential):
    """A convolution, a batch norm with fixed statistics, and an activation."""

    @property
    def parts(self) -> list[Any]:
        return list(self)

    def forward(self, x: Tensor) -> Tensor:
        layer, norm, activation = self.parts
        if isinstance(norm, nn.Identity):
            return activation(layer(x))
        # Scaling the kernel costs far less than scaling its output, above all on the way back.
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        kernel = layer.weight * scale.view(-1, *[1] * (x.dim() - 1))
        bias = norm.bias - scale * norm.running_mean
        if x.is_cpu and layer.groups > 1 and layer.stride[0] > 1:  # in bfloat16, its gradient takes ten times as long
            with full_precision(x):
                return activation(layer._conv_forward(x.to(kernel.dtype), kernel, bias).to(x.dtype))
        return activation(layer._conv_forward(x, kernel, bias))


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1, norm: bool = True) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=not norm)
    return nn.Sequential(layer, PixelNorm(outputs) if norm else nn.Identity(), nn.ReLU())


def conv_bn(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1, act: bool = True
) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return Normed(layer, nn.BatchNorm2d(outputs), nn.ReLU6() if act else nn.Identity())


def conv3d(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return Normed(nn.Conv3d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm3d(outputs), nn.ReLU())


def enlarge(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0, mode="bilinear")


def interpolation(positions: Tensor, count: int) -> Tensor:
    """The matrix that interpolates `count` samples linearly at these positions."""
    samples = torch.arange(count, device=positions.device)
    return (1 - (positions.clamp(0, count - 1)[:, None] - samples).abs()).clamp(min=0)


def full_precision(x: Tensor) -> AbstractContextManager[object]:
    """Suspends training's mixed precision, which would round geometry in a matrix product."""
    device = "cuda" if x.is_cuda else "cpu"
    return torch.autocast(device, enabled=False) if torch.is_autocast_enabled(device) else nullcontext()


def stretch(x: Tensor, factor: int) -> Tensor:
    """Bilinear enlargement as two matrix products: for a single channel, runtimes do that several times faster."""
    rows, columns = (
        interpolation((torch.arange(n * factor, device=x.device) + 0.5) / factor - 0.5, n) for n in x.shape[-2:]
    )
    with full_precision(x):
        return rows @ (x @ columns.T)


def shrink(x: Tensor, factor: int) -> Tensor:
    """The mean of each factor x factor block, as two matrix products for the same reason."""
    rows, columns = (
        torch.eye(n // factor, device=x.device).repeat_interleave(factor, 1) / factor for n in x.shape[-2:]
    )
    with full_precision(x):
        return (rows @ x) @ columns.T


def box_mean(x: Tensor, size: int) -> Tensor:
    """The mean of each size x size window, with zeros outside the image."""
    return F.avg_pool2d(F.avg_pool2d(x, (size, 1), 1, (size // 2, 0)), (1, size), 1, (0, size // 2))


def local_contrast(grey: Tensor, masks: Tensor, blur: Callable[[Tensor], Tensor], floor: float) -> Tensor:
    """The detail that `blur` removes from masked `grey`, over its local strength plus `floor`."""
    cover = blur(masks) + 1e-4
    detail = (grey - blur(grey) / cover) * masks
    return detail / (blur(detail.abs()) / cover + floor)


def precision_of(module: nn.Module, x: Tensor) -> Tensor:
    """`x` in the precision of the module's weights, which is half on a GPU."""
    return x.to(next(module.parameters()).dtype)


def fold_batch_norms(model: nn.Module) -> None:
    """Merge each batch norm into its convolution for good, so that rounding to half precision happens once."""
    for block in [m for m in model.modules() if isinstance(m, Normed)]:
        block[0], block[1] = nn.utils.fuse_conv_bn_eval(*block.parts[:2]), nn.Identity()
