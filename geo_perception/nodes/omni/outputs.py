"""From a result to the output topics, each computed only while someone subscribes."""

from collections.abc import Callable
from functools import partial

from rclpy.lifecycle import LifecycleNode
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from geo_perception.arrays import FloatArray
from geo_perception.io.messages import Message
from geo_perception.nodes import qos
from geo_perception.nodes.builder import BUILD
from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.static_tf import Link
from geo_perception.omni import OmniDepth, OmniResult
from geo_perception.omni.cloud import point_cloud
from geo_perception.omni.preview import colour_range
from geo_perception.omni.scan import BandScan
from geo_perception.omni.views import DIRECTIONS, PinholeView

# In the order of publishing, the most urgent first.
TOPICS = {
    "omni/range": Image,
    "omni/scan": LaserScan,
    "omni/points": PointCloud2,
    **{
        f"omni/{view}/{leaf}": kind
        for view in DIRECTIONS
        for leaf, kind in (("camera_info", CameraInfo), ("depth", Image))
    },
    "omni/confidence": Image,
    "omni/panorama": Image,
    "omni/preview": Image,
}


class Products:
    """The messages for one estimator's results."""

    def __init__(self, estimator: OmniDepth, options: NodeOptions) -> None:
        self._frame_id, self._min_range_m = options.frame_id, estimator.min_range_m
        band_m = options.scan_min_height_m, options.scan_max_height_m
        self._scan = BandScan(estimator.grid, band_m, estimator.min_range_m, options.scan_max_range_m)
        self._views = {name: PinholeView(estimator.grid, name, options.view_fov_deg) for name in DIRECTIONS}

    def links(self, parent: str, parent_from_rig: FloatArray) -> list[Link]:
        views = [(self._frame_id, self._view_frame(name), view.rig_from_view) for name, view in self._views.items()]
        return [(parent, self._frame_id, parent_from_rig), *views]

    def makers(self, result: OmniResult, stamp_ns: int) -> dict[str, Callable[[], Message]]:
        """For each of `TOPICS`, a function that makes its message."""
        header, scan = BUILD.header(stamp_ns, self._frame_id), self._scan
        makers: dict[str, Callable[[], Message]] = {
            "omni/range": lambda: BUILD.image(header, result.range),
            "omni/scan": lambda: BUILD.scan(
                header, scan(result.range), scan.angle_min, (scan.range_min, scan.range_max)
            ),
            "omni/points": lambda: BUILD.cloud(header, point_cloud(result.range, result.panorama)),
            "omni/confidence": lambda: BUILD.image(header, result.confidence),
            "omni/panorama": lambda: BUILD.image(header, result.panorama),
            "omni/preview": lambda: BUILD.image(header, colour_range(result.range, self._min_range_m)),
        }
        for name in self._views:
            makers[f"omni/{name}/camera_info"] = partial(self._view_info, name, stamp_ns)
            makers[f"omni/{name}/depth"] = partial(self._view_depth, name, stamp_ns, result.range)
        return makers

    def _view_frame(self, name: str) -> str:
        return f"{self._frame_id}_{name}_optical"

    def _view_info(self, name: str, stamp_ns: int) -> Message:
        view = self._views[name]
        return BUILD.camera_info(
            BUILD.header(stamp_ns, self._view_frame(name)), view.size, view.size, view.camera_matrix
        )

    def _view_depth(self, name: str, stamp_ns: int, range_m: FloatArray) -> Message:
        return BUILD.image(BUILD.header(stamp_ns, self._view_frame(name)), self._views[name](range_m))


class Outputs:
    def __init__(self, node: LifecycleNode) -> None:
        self._publishers = {topic: qos.advertise_output(node, kind, topic) for topic, kind in TOPICS.items()}

    @property
    def subscribed(self) -> bool:
        return any(publisher.get_subscription_count() for publisher in self._publishers.values())

    def publish(self, makers: dict[str, Callable[[], Message]]) -> None:
        for topic, publisher in self._publishers.items():
            if publisher.get_subscription_count():
                publisher.publish(makers[topic]())
