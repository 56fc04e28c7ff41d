"""The other ways to feed and calibrate the node, each in a process of its own."""

import array
from functools import partial

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from nodes.bench import START_S, Bench, assert_same_range, needs_tf, pixels
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, LaserScan

from geo_perception.geometry import invert, pose_from_rpy
from geo_perception.io import load_rig
from geo_perception.io.folders import rig_frames
from geo_perception.io.images import read_image, write_image
from geo_perception.nodes.builder import BUILD
from geo_perception.omni import OmniDepth

pytestmark = pytest.mark.usefixtures("ros")


def test_real_frames_give_the_python_apis_range(real_data):
    folder = real_data / "omni/omnimvs_itbt"  # its cameras are cam1 to cam4, and its images 1600x1532
    rig = load_rig(folder / "config.yaml")
    images = [read_image(path) for path in rig_frames(folder, rig)[0].paths]
    expected = OmniDepth(rig)(images).range
    with Bench(calibration=str(folder / "config.yaml"), preset="quality") as bench:
        bench.listen("omni/range")
        bench.running(partial(bench.send, images))
        np.testing.assert_array_equal(pixels(*bench.answer(partial(bench.send, images))), expected)


def test_a_compressed_side_by_side_image_with_masks_and_a_qos_override(calibration, scene, tmp_path):
    mask = np.full((320, 320), 255, np.uint8)
    mask[200:] = 0
    for camera in range(4):
        write_image(tmp_path / f"cam{camera}.png", mask)
    expected = OmniDepth(load_rig(calibration, tmp_path), preset="fast")(scene.images).range
    assert np.isnan(expected[-20:]).all()
    strip = np.hstack(scene.images)[..., ::-1]

    def send(data):
        stamp = bench.next_stamp()
        message = CompressedImage(header=BUILD.header(stamp, "strip"), format="image", data=array.array("B", data))
        bench.publish("rig/image/compressed", message)
        return stamp

    options = {"image_topics": ["rig/image"], "side_by_side": True, "compressed": True, "masks": str(tmp_path)}
    options["qos_overrides./{name}/omni/scan.publisher.reliability"] = "best_effort"
    with Bench(calibration=str(calibration), **options) as bench:
        bench.listen("omni/range")
        corrupt = partial(send, cv2.imencode(".jpg", strip)[1].tobytes()[:5000])
        bench.status(lambda message: "truncated" in message, corrupt, START_S)
        assert not bench.heard["omni/range"]
        assert_same_range(*bench.answer(partial(send, cv2.imencode(".png", strip)[1].tobytes())), expected)
        for topic, policy in ("scan", ReliabilityPolicy.BEST_EFFORT), ("points", ReliabilityPolicy.RELIABLE):
            (publisher,) = bench.node.get_publishers_info_by_topic(f"/{bench.name}/omni/{topic}")
            assert publisher.qos_profile.reliability == policy


@needs_tf
def test_the_rig_comes_from_camera_info_and_tf_however_late_and_follows_changes(rig, scene, estimator):
    lens, expected = rig.cameras[0].lens, estimator(scene.images).range
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])

    def send(matrices=(matrix,) * 4):
        for camera, camera_matrix in enumerate(matrices):
            info = BUILD.camera_info(BUILD.header(0, bench.frame(f"cam{camera}")), 320, 320, camera_matrix)
            info.distortion_model, info.d = "equidistant", [0.0] * 4
            bench.publish(f"cam{camera}/camera_info", info)
        return bench.send(scene.images)

    def place(scale):
        poses = rig.rig_from_camera.copy()
        poses[:, :3, 3] *= scale
        bench.publish_tf([("mast", f"cam{camera}", pose) for camera, pose in enumerate(poses)])

    with Bench() as bench:
        bench.listen("omni/range")
        uncalibrated = partial(send, [matrix, matrix, np.zeros((3, 3)), matrix])
        waiting = f"waiting for /{bench.name}/cam2/camera_info; "
        bench.status(lambda text: text.startswith(waiting) and "bad messages" in text, uncalibrated, START_S)
        bench.status(lambda text: "waiting for a transform from" in text, send)
        place(1)
        bench.running(send)
        assert_same_range(*bench.answer(send), expected)

        place(1000)
        bench.status(lambda text: "millimetres" in text, send)
        place(1)
        bench.running(send)
        assert bench.log.count("Building the estimator") == 3  # and never for a camera_info that merely repeats

        shifted = matrix + np.array([[0, 0, 9], [0, 0, 0], [0, 0, 0]])
        bench.until(lambda: bench.log.count("Ready") == 3, partial(send, [shifted, *[matrix] * 3]), START_S)


@needs_tf
@pytest.mark.parametrize("source", ["mounting", "tf"])
def test_a_tilted_rig_gives_outputs_that_are_level_with_the_base(source, calibration, rig, scene):
    """The scene was rendered level, so a base that is turned against the rig must see it turned."""
    mounting = [0.3, 0.0, 1.0, np.pi, 0.0, np.pi / 2]  # upside down, facing left
    base_from_rig = pose_from_rpy(mounting[:3], mounting[3:])
    given = {"mounting": mounting} if source == "mounting" else {}
    with Bench(calibration=str(calibration), base_frame="{name}/base", **given) as bench:
        feed = partial(bench.send, scene.images)
        bench.listen("omni/range")
        bench.listen("omni/scan", LaserScan)
        if source == "tf":
            bench.status(lambda text: f"a transform from {bench.name}/base to {bench.name}/cam0" in text, feed, START_S)
            bench.publish_tf([("cam0", "base", invert(base_from_rig @ rig.rig_from_camera[0]))])
        bench.running(feed)
        panorama, scan = bench.answer(feed, ["omni/range", "omni/scan"])
        lookup = partial(bench.tree.lookup, bench.frame("base"), scan.header.frame_id)
        bench.until(lambda: lookup() is not None)
        np.testing.assert_allclose(lookup(), pose_from_rpy(mounting[:3], (0, 0, 0)), atol=1e-6)
        truth = np.roll(scene.range[::-1, ::-1], -80, 1)
        assert np.nanmedian(np.abs(pixels(panorama) / truth - 1)) < 0.15
