"""The omni_depth node."""

from geo_perception.nodes.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    calibration = "The rig's calibration file; empty leaves it to params_file, then to camera_info and TF"
    return describe("omni_depth", __file__, calibration=calibration)
