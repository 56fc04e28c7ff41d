"""Recorded images as the network's views."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from geo_perception.arrays import ByteArray
from geo_perception.geometry import ErpGrid, Rig
from geo_perception.io.omnimvs import OmniDataset
from geo_perception.omni.estimator import suited_min_range_m
from geo_perception.omni.eyesight import Eyesight
from geo_perception.omni.network.sphere import narrow
from geo_perception.omni.resampling import Resampler
from geo_perception.scenes.stage import Dice
from geo_perception.training.views import Shot

GAMMA = 2.2


class Viewer:
    """Sees a rig's images as `OmniDepth` does by default."""

    def __init__(self, rig: Rig, grid: ErpGrid) -> None:
        self.unit_m = suited_min_range_m(rig)
        self.offsets = torch.tensor(rig.centres / self.unit_m, dtype=torch.float32)
        self._eyes, self._resampler = [Eyesight(camera) for camera in rig.cameras], Resampler(rig, grid)

    def __call__(self, images: Sequence[ByteArray | None]) -> tuple[Tensor, Tensor]:
        """Views in 0..1 and their masks, with margins."""
        fields = [0.0 if image is None else eye.field(image) for eye, image in zip(self._eyes, images, strict=True)]
        views, masks = (torch.tensor(x, dtype=torch.float32) for x in self._resampler(images, np.array(fields)))
        return views / 255 * masks, masks


def as_shot(views: Tensor, masks: Tensor, offsets: Tensor, inverse: Tensor) -> Shot:
    """The images have their lenses' faults already, so every pixel counts as on the axis."""
    masks = narrow(masks).bool()
    return Shot((narrow(views) ** GAMMA).half(), masks, torch.zeros_like(masks), offsets, inverse)


_viewer = cache(Viewer)


def published(datasets: Sequence[OmniDataset], dice: Dice, slots: int, grid: ErpGrid) -> Shot:
    """Any frame of the data sets, with equal chance."""
    (dataset,) = dice.choices(datasets, [len(each) for each in datasets])
    index, viewer = dice.randrange(len(dataset)), _viewer(dataset.rig, grid)
    inverse = torch.from_numpy(viewer.unit_m / dataset.truth(index, grid))[None]
    return as_shot(*viewer(dataset.images(index)), viewer.offsets, inverse)
