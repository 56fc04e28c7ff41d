"""The robust_estimator node."""

from geo_perception.nodes.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe("robust_estimator", __file__)
