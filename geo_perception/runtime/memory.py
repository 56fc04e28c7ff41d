"""The order of a network's weights in memory."""

import torch
from torch import nn

_FORMATS = {4: torch.channels_last, 5: torch.channels_last_3d}


def channels_last(module: nn.Module) -> None:
    """The faster order for convolutions. `Module.to` can't give it to a network with both 2D and 3D kernels."""
    for p in module.parameters():
        if p.dim() in _FORMATS:
            p.data = p.data.to(memory_format=_FORMATS[p.dim()])
