"""The procedural renderer, for the demo, the tests and training."""

from geo_perception.scenes.clips import Clip, ClipFrame, ClipOptions
from geo_perception.scenes.rig_views import RigFrame, demo_rig, render_rig, scene_for
from geo_perception.scenes.scene import KINDS, Scene
from geo_perception.scenes.views import View, render_view

__all__ = [
    "KINDS",
    "Clip",
    "ClipFrame",
    "ClipOptions",
    "RigFrame",
    "Scene",
    "View",
    "demo_rig",
    "render_rig",
    "render_view",
    "scene_for",
]
