"""Robust two-view geometry by DS-SAC: the same matches always give the same model."""

from geo_perception.robust.api import (
    find_batch,
    find_essential,
    find_essential_from_bearings,
    find_fundamental,
    find_homography,
    find_several,
)
from geo_perception.robust.fit import Fit, Status

__all__ = [
    "Fit",
    "Status",
    "find_batch",
    "find_essential",
    "find_essential_from_bearings",
    "find_fundamental",
    "find_homography",
    "find_several",
]
