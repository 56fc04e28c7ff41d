"""The estimator's settings. The Python API, the command line and the ROS parameters all read them here."""

from dataclasses import dataclass
from functools import cached_property

from geo_perception.geometry import ErpGrid
from geo_perception.runtime import BACKENDS
from geo_perception.settings import check_settings, setting

PRESET_HEIGHTS = {"quality": 320, "fast": 160}


@dataclass(frozen=True)
class OmniOptions:
    preset: str = setting("quality", "quality gives a 320x640 panorama, fast 160x320", choices=(*PRESET_HEIGHTS,))
    min_range_m: float = setting(0.0, "Nearest range to look for; 0 suits it to the rig's size", limits=(0, 100))
    min_confidence: float = setting(0.2, "Range below this confidence is unknown", limits=(0, 1))
    backend: str = setting("auto", "What runs the network", choices=BACKENDS)
    weights: str = setting("", "A student's or teacher's file; empty means the packaged student")
    threads: int = setting(0, "CPU threads for the network; 0 means all cores", limits=(0, 256))

    def __post_init__(self) -> None:
        check_settings(self)

    @cached_property
    def grid(self) -> ErpGrid:
        return ErpGrid(PRESET_HEIGHTS[self.preset], 2 * PRESET_HEIGHTS[self.preset])
