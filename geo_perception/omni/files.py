"""A result as files: each output in a folder of its name."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from geo_perception.atomic import atomic_write
from geo_perception.io.images import write_image
from geo_perception.io.ply import write_cloud
from geo_perception.omni.cloud import point_cloud
from geo_perception.omni.estimator import OmniResult
from geo_perception.omni.preview import colour_range

OUTPUTS = ("range", "confidence", "preview", "panorama", "cloud")


def write_result(out: Path, frame: str, result: OmniResult, min_range_m: float, wanted: Collection[str]) -> None:
    for name in {"range", "confidence"}.intersection(wanted):
        with atomic_write(out / name / f"{frame}.npy") as stream:
            np.save(stream, getattr(result, name))
    if "preview" in wanted:
        write_image(out / "preview" / f"{frame}.png", colour_range(result.range, min_range_m))
    if "panorama" in wanted:
        write_image(out / "panorama" / f"{frame}.png", result.panorama)
    if "cloud" in wanted:
        write_cloud(out / "cloud" / f"{frame}.ply", point_cloud(result.range, result.panorama))
