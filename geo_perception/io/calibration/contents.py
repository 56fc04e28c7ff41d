"""What a calibration file holds, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import Camera


@dataclass(frozen=True)
class Calibration:
    cameras: list[Camera]
    frame_from_camera: Sequence[FloatArray] | None = None  # None when the file has no poses
    body_frame: bool = False  # whether that frame has x forward and z up

    def only_camera(self) -> Camera:
        if len(self.cameras) != 1:
            raise InputError(f"it holds {len(self.cameras)} cameras; expected the calibration of one")
        return self.cameras[0]
