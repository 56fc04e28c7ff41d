"""A fisheye rig to 360° range."""

from geo_perception.omni.estimator import OmniDepth, OmniResult
from geo_perception.omni.options import OmniOptions

__all__ = ["OmniDepth", "OmniOptions", "OmniResult"]
