"""Arrays as ROS messages, with no ROS imported, so that nodes and bag writers give the same ones."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.geometry import pose_from_quaternion, quaternion_of
from geo_perception.io.ply import POINT

Message = Any  # anything with the fields of the ROS message in question

_ENCODINGS = {("uint8", ()): "mono8", ("uint8", (3,)): "rgb8", ("float32", ()): "32FC1"}
_FLOAT32 = 7  # sensor_msgs/PointField
_POINT_OFFSETS = {"x": 0, "y": 4, "z": 8, "rgb": 12}


def stamp_ns(message: Message) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def pose_of(transform: Message) -> FloatArray:
    """A geometry_msgs/Transform as parent_from_child."""
    shift, turn = transform.translation, transform.rotation
    return pose_from_quaternion((shift.x, shift.y, shift.z), (turn.x, turn.y, turn.z, turn.w))


@dataclass(frozen=True)
class MessageBuilder:
    """For rosbags: `MessageBuilder(typestore.types.__getitem__, np.asarray)`."""

    type_named: Callable[[str], Callable[..., Message]]  # "std_msgs/msg/Header" -> its class
    pack: Callable[[Array], Any]  # a flat array -> what that library's array fields hold

    def header(self, stamp_ns: int, frame_id: str) -> Message:
        sec, nanosec = divmod(stamp_ns, 10**9)
        stamp = self._make("builtin_interfaces/msg/Time", sec=sec, nanosec=nanosec)
        return self._make("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)

    def image(self, header: Message, pixels: Array) -> Message:
        """From grey or RGB bytes, or from float32."""
        return self._make(
            "sensor_msgs/msg/Image",
            header=header,
            height=pixels.shape[0],
            width=pixels.shape[1],
            encoding=_ENCODINGS[pixels.dtype.name, pixels.shape[2:]],
            is_bigendian=0,
            step=pixels[0].nbytes,
            data=pixels.ravel().view(np.uint8),
        )

    def cloud(self, header: Message, points: Array) -> Message:
        """From an array of finite `POINT`."""
        fields = [
            self._make("sensor_msgs/msg/PointField", name=name, offset=offset, datatype=_FLOAT32, count=1)
            for name, offset in _POINT_OFFSETS.items()
        ]
        return self._make(
            "sensor_msgs/msg/PointCloud2",
            header=header,
            height=1,
            width=len(points),
            fields=fields,
            is_bigendian=False,
            point_step=POINT.itemsize,
            row_step=points.nbytes,
            data=points.ravel().view(np.uint8),
            is_dense=True,
        )

    def scan(self, header: Message, beams: FloatArray, angle_min: float, limits_m: tuple[float, float]) -> Message:
        """From beams that are spread evenly around the whole circle, all taken at once."""
        increment = 2 * np.pi / len(beams)
        return self._make(
            "sensor_msgs/msg/LaserScan",
            header=header,
            angle_min=float(angle_min),
            angle_max=float(angle_min + increment * (len(beams) - 1)),
            angle_increment=increment,
            time_increment=0.0,
            scan_time=0.0,
            range_min=float(limits_m[0]),
            range_max=float(limits_m[1]),
            ranges=np.asarray(beams, np.float32),
            intensities=np.empty(0, np.float32),
        )

    def camera_info(self, header: Message, width: int, height: int, camera_matrix: FloatArray) -> Message:
        """Of a pinhole camera with no distortion."""
        whole = dict.fromkeys(("x_offset", "y_offset", "height", "width"), 0)
        return self._make(
            "sensor_msgs/msg/CameraInfo",
            header=header,
            height=height,
            width=width,
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=np.asarray(camera_matrix, float).ravel(),
            r=np.eye(3).ravel(),
            p=(camera_matrix @ np.eye(3, 4)).ravel(),
            binning_x=0,
            binning_y=0,
            roi=self._make("sensor_msgs/msg/RegionOfInterest", do_rectify=False, **whole),
        )

    def transform(self, header: Message, child_frame_id: str, parent_from_child: FloatArray) -> Message:
        shift = dict(zip("xyz", parent_from_child[:3, 3].tolist(), strict=True))
        turn = dict(zip("xyzw", quaternion_of(parent_from_child).tolist(), strict=True))
        transform = self._make(
            "geometry_msgs/msg/Transform",
            translation=self._make("geometry_msgs/msg/Vector3", **shift),
            rotation=self._make("geometry_msgs/msg/Quaternion", **turn),
        )
        return self._make(
            "geometry_msgs/msg/TransformStamped", header=header, child_frame_id=child_frame_id, transform=transform
        )

    def _make(self, kind: str, /, **fields: Any) -> Message:
        packed = {name: self.pack(value) if isinstance(value, np.ndarray) else value for name, value in fields.items()}
        return self.type_named(kind)(**packed)
