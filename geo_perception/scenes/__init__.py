"""The procedural renderer, for the demo, the tests and training."""

from geo_perception.scenes.rig_views import RigFrame, demo_rig, render_rig, scene_for
from geo_perception.scenes.scene import KINDS, Scene

__all__ = ["KINDS", "RigFrame", "Scene", "demo_rig", "render_rig", "scene_for"]
