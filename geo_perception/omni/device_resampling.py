"""The resampler's plans carried out by torch, so that on a GPU only the cameras' bytes are uploaded."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from geo_perception.arrays import ByteArray, FloatArray
from geo_perception.geometry import ErpGrid, Rig
from geo_perception.omni.resampling import Plan, Resampler


class DeviceResampler(Resampler):
    def __init__(self, rig: Rig, grid: ErpGrid, device: str) -> None:
        super().__init__(rig, grid)
        self._device = device
        self._device_views = torch.as_tensor(self._views, device=device)
        self._device_off_axis = torch.as_tensor(self._off_axis, device=device)
        self._uploaded = lru_cache(len(self._maps))(self._upload)

    def __call__(self, images: Sequence[ByteArray | None], fields: FloatArray) -> tuple[Any, Any]:
        for view, camera, image in zip(self._device_views, self._maps, images, strict=True):
            if image is not None:
                view[:] = self._resample(image, camera.plan(image.shape))
        limits = torch.as_tensor(fields, device=self._device).view(-1, 1, 1, 1)
        return self._device_views, (self._device_off_axis < limits).byte()

    def _upload(self, plan: Plan, height: int, width: int) -> tuple[Tensor, Tensor]:
        grid = (2 * plan.pixels + 1) / np.array([width, height], np.float32) - 1
        kernel = np.outer(plan.kernel, plan.kernel)
        return torch.as_tensor(kernel[None, None], device=self._device), torch.as_tensor(
            grid[None], device=self._device
        )

    def _resample(self, image: ByteArray, plan: Plan) -> Tensor:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # that a message's bytes are read-only; they are only read
            pixels = torch.as_tensor(np.atleast_3d(image), device=self._device)
        reduced = F.avg_pool2d(pixels.permute(2, 0, 1)[None].float(), 2**plan.halvings)
        (kernel, grid), channels = self._uploaded(plan, *reduced.shape[2:]), reduced.shape[1]
        padded = F.pad(reduced, [len(plan.kernel) // 2] * 4, mode="replicate")
        blurred = F.conv2d(padded, kernel.expand(channels, -1, -1, -1), groups=channels)
        return F.grid_sample(blurred, grid, padding_mode="border", align_corners=False)[0].round()
