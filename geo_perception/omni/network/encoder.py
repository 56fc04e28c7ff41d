"""Per-camera features: a MobileNetV2 trunk to stride 16 and a small feature pyramid."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.omni.network.layers import conv_bn, enlarge, local_contrast, precision_of, shrink, stretch

# (expansion, channels, blocks, stride) of MobileNetV2's first five stages.
STAGES = ((1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1))


class Features(NamedTuple):
    """Float32 maps, (B * N, C, h, w). All but `semantic` are zero where their mask is."""

    fine: Tensor  # stride 2, 8 channels
    fine_mask: Tensor
    match: Tensor  # stride 4, 16 channels
    context: Tensor  # stride 4, 16 channels
    mask: Tensor
    semantic: Tensor  # stride 8, 32 channels


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, outputs: int, expansion: int, stride: int) -> None:
        super().__init__()
        wide = inputs * expansion
        expand = [conv_bn(inputs, wide, 1)] if expansion > 1 else []
        self.layers = nn.Sequential(*expand, conv_bn(wide, wide, 3, stride, wide), conv_bn(wide, outputs, 1, act=False))
        self.residual = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x) if self.residual else self.layers(x)


class Views(NamedTuple):
    """The cameras' panoramas, (B * N, C, H, W + margins)."""

    images: Tensor
    masks: Tensor
    grey: Tensor  # masked
    colour: Tensor  # standardised, so that cameras agree whatever their exposure
    contrast: Tensor  # local, likewise


def normalise(images: Tensor, masks: Tensor) -> Views:
    def blur(x: Tensor) -> Tensor:
        return stretch(F.avg_pool2d(shrink(x, 4), 3, 1, 1), 4)

    grey = images.mean(1, keepdim=True) * masks
    area = masks.mean((2, 3), keepdim=True).clamp(min=1e-6)
    mean = grey.mean((2, 3), keepdim=True) / area
    spread = (((grey - mean) * masks).square().mean((2, 3), keepdim=True) / area).sqrt()
    contrast = local_contrast(grey, masks, blur, 0.008)
    return Views(images, masks, grey, (images - mean) / (0.5 * spread + 0.12) * masks, contrast.clamp(-4, 4))


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = conv_bn(5, 32, 3, 2)
        self.trunk = nn.ModuleList()
        width = 32
        for expansion, outputs, blocks, stride in STAGES:
            rest = [InvertedResidual(outputs, outputs, expansion, 1) for _ in range(blocks - 1)]
            self.trunk.append(nn.Sequential(InvertedResidual(width, outputs, expansion, stride), *rest))
            width = outputs
        self.top = conv_bn(96, 32, 1)
        self.merge8 = conv_bn(64, 32, 3)
        self.merge4 = conv_bn(56, 32, 3)
        self.match = nn.Conv2d(56, 16, 1)
        self.context = nn.Conv2d(56, 16, 1)
        self.fine = nn.Conv2d(16, 8, 3, padding=1)

    def forward(self, views: Views) -> Features:
        s2 = self.trunk[0](self.stem(precision_of(self, torch.cat([views.colour, views.contrast, views.masks], 1))))
        s4 = self.trunk[1](s2)
        s8 = self.trunk[2](s4)
        s16 = self.trunk[4](self.trunk[3](s8))
        p8 = self.merge8(torch.cat([s8, enlarge(self.top(s16))], 1))
        p4 = torch.cat([s4, self.merge4(torch.cat([s4, enlarge(p8)], 1))], 1)
        mask2, mask4 = ((F.avg_pool2d(views.masks, stride) > 0.7).float() for stride in (2, 4))
        return Features(
            self.fine(s2) * mask2, mask2, self.match(p4) * mask4, self.context(p4) * mask4, mask4, p8.float()
        )
