"""The node's own parameters. The estimator's are in `OmniOptions`."""

import math
from dataclasses import dataclass

from geo_perception.errors import InputError
from geo_perception.geometry.rig import MAX_CAMERAS, MIN_CAMERAS
from geo_perception.nodes.options import LifecycleOptions
from geo_perception.settings import setting


@dataclass(frozen=True)
class NodeOptions(LifecycleOptions):
    calibration: str = setting("", "The rig's calibration file; empty means camera_info and /tf_static")
    masks: str = setting("", "A folder of body masks, <camera>.png, white where usable")
    cameras: int = setting(4, "How many cameras there are, when no file says", limits=(MIN_CAMERAS, MAX_CAMERAS))
    image_topics: tuple[str, ...] = setting((), "In the calibration's order; empty means cam0/image_raw, ...")
    compressed: bool = setting(False, "Take CompressedImage from <topic>/compressed")
    side_by_side: bool = setting(False, "All cameras come in one image, on image_raw, with camera 0 on the left")
    sync_tolerance_s: float = setting(0.01, "How far apart the stamps of one instant may be", limits=(0, 1))
    sync_timeout_s: float = setting(0.5, "How long to wait for a camera before going on without", limits=(0.01, 60))
    frame_id: str = setting("omni_rig", "The frame of the outputs, at the rig centre")
    base_frame: str = setting("", "The frame that the outputs are level with; empty keeps the calibration's axes")
    mounting: tuple[float, ...] = setting((), "x, y, z, roll, pitch, yaw of the rig in base_frame; empty asks TF")
    scan_min_height_m: float = setting(-0.2, "The bottom of the scan's band, from the rig centre", limits=(-10, 10))
    scan_max_height_m: float = setting(0.2, "The top of the scan's band, from the rig centre", limits=(-10, 10))
    scan_max_range_m: float = setting(10.0, "The scan is free beyond this distance", limits=(0.1, 1000))
    view_fov_deg: float = setting(90.0, "The field of view of the pinhole depth images", limits=(10, 140))
    rig_check_period_s: float = setting(
        60.0, "The rest between checks of the calibration; 0 turns them off", limits=(0, 86400)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.mounting and (len(self.mounting) != 6 or not all(map(math.isfinite, self.mounting))):
            raise InputError(f"mounting is {list(self.mounting)}; expected x, y, z in metres, then 3 angles in radians")
        if self.mounting and not self.base_frame:
            raise InputError("mounting is given but base_frame is empty; name the frame that it is measured in")
        if self.frame_id in ("", self.base_frame):
            raise InputError(f"frame_id is {self.frame_id!r}; give the rig centre a frame name of its own")
        if self.scan_min_height_m >= self.scan_max_height_m:
            raise InputError(
                f"scan_min_height_m is {self.scan_min_height_m}; it must be below scan_max_height_m, "
                f"{self.scan_max_height_m}"
            )

    def topics(self, cameras: int) -> list[str]:
        """The image topics to subscribe to."""
        default = ["image_raw"] if self.side_by_side else [f"cam{index}/image_raw" for index in range(cameras)]
        topics = list(self.image_topics) or default
        if len(topics) != len(default) or len(set(topics)) != len(topics):
            raise InputError(f"image_topics is {topics}; expected {len(default)}, all different, for {cameras} cameras")
        return [f"{topic.removesuffix('/compressed')}/compressed" for topic in topics] if self.compressed else topics

    def info_topics(self) -> list[str]:
        """Each camera's camera_info, which by convention is beside its image."""
        if self.side_by_side or not self.image_topics:
            return [f"cam{index}/camera_info" for index in range(self.cameras)]
        parts = (topic.removesuffix("/compressed").rpartition("/") for topic in self.image_topics)
        return [f"{folder}{slash}camera_info" for folder, slash, _ in parts]
