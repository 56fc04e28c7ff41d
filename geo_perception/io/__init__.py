"""Calibrations, images and messages, in and out, with no ROS installed."""

from geo_perception.io.calibration import load_camera, load_rig, save_rig, with_masks

__all__ = ["load_camera", "load_rig", "save_rig", "with_masks"]
