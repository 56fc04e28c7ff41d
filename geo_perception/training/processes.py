"""One training process among those that `torchrun` started, or the only one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


@dataclass(frozen=True)
class Process:
    device: torch.device
    rank: int = 0
    count: int = 1

    def shared(self, model: nn.Module) -> nn.Module:
        """The model with its gradients averaged over all processes, which start from the first one's weights."""
        if self.count == 1:
            return model
        return DistributedDataParallel(model, find_unused_parameters=True)

    def agree(self, value: float) -> float:
        """The first process's value."""
        if self.count == 1:
            return value
        message = torch.tensor(value, dtype=torch.float64, device=self.device)
        dist.broadcast(message, 0)
        return float(message)

    @property
    def has_bfloat16(self) -> bool:
        if self.device.type == "cuda":
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return bool(torch.cpu._is_avx512_bf16_supported())


@contextmanager
def join() -> Iterator[Process]:
    device = torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if torch.cuda.is_available() else "cpu")
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not dist.is_torchelastic_launched():
        yield Process(device)
        return
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Process(device, dist.get_rank(), dist.get_world_size())
    finally:
        dist.destroy_process_group()
