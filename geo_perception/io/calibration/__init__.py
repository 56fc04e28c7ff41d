"""Calibration files. Each format has a module with `recognises(document)` and `read(document, path)`."""

from geo_perception.io.calibration.loading import load_camera, load_rig
from geo_perception.io.calibration.masks import with_masks
from geo_perception.io.calibration.rig_file import save_rig
from geo_perception.io.calibration.ros import camera_from_info

__all__ = ["camera_from_info", "load_camera", "load_rig", "save_rig", "with_masks"]
