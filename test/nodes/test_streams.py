"""One running node, on rendered frames: its outputs, and the faults that it must survive."""

import time
from functools import partial

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from diagnostic_msgs.msg import DiagnosticStatus
from nodes.bench import Bench, assert_same_range, figures, needs_tf, pixels
from rcl_interfaces.srv import DescribeParameters, ListParameters
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2

from geo_perception.io.messages import stamp_ns


@pytest.fixture(scope="module")
def shared(calibration, estimator):
    with Bench(calibration=str(calibration), scan_max_range_m=8) as bench:  # an integer where a float is meant
        bench.listen("omni/range")
        yield bench


@pytest.fixture
def feed(shared, scene):
    return partial(shared.send, scene.images)


@pytest.fixture
def bench(shared, feed):
    shared.running(feed)
    return shared


@pytest.fixture(scope="module")
def expected(estimator, scene):
    return estimator(scene.images)


@pytest.fixture(scope="module")
def outputs(shared, scene):
    """One message from each topic, all with the stamp of one set."""
    kinds = dict.fromkeys(["confidence", "panorama", "preview", "left/depth"], Image)
    kinds |= {"points": PointCloud2, "scan": LaserScan, "left/camera_info": CameraInfo}
    subscriptions = [shared.listen(f"omni/{name}", kind) for name, kind in kinds.items()]
    shared.running(partial(shared.send, scene.images))
    names = ["range", *kinds]
    messages = shared.answer(partial(shared.send, scene.images), [f"omni/{name}" for name in names])
    for subscription in subscriptions:
        shared.node.destroy_subscription(subscription)
    return dict(zip(names, messages, strict=True))


def test_the_panoramas_are_the_python_apis(outputs, expected, shared):
    for name in "range", "confidence", "panorama":
        np.testing.assert_array_equal(pixels(outputs[name]), getattr(expected, name))
        assert outputs[name].header.frame_id == shared.frame("rig")
    assert pixels(outputs["preview"]).shape == expected.panorama.shape


def test_the_cloud_lies_on_the_rendered_scene(outputs, scene, estimator):
    points = np.frombuffer(outputs["points"].data, np.float32).reshape(-1, 4)[:, :3]
    assert len(points) == np.isfinite(pixels(outputs["range"])).sum() > scene.range.size / 2
    column, row = np.rint(estimator.grid.project(points)).astype(int).T
    assert np.median(np.abs(np.linalg.norm(points, axis=1) / scene.range[row, column] - 1)) < 0.15


def test_the_scan_finds_the_rendered_obstacles(outputs, scene, estimator):
    scan, points = outputs["scan"], scene.range[..., None] * estimator.grid.rays
    truth = np.where(np.abs(points[..., 2]) <= 0.2, np.hypot(points[..., 0], points[..., 1]), np.inf).min(0)
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    truth = np.interp(angles, estimator.grid.longitudes, truth, period=2 * np.pi)
    assert scan.range_max == 8
    assert (np.abs(np.array(scan.ranges) / truth - 1) < 0.2).mean() > 0.6


@needs_tf
def test_tf_puts_a_pinhole_views_pixels_on_the_rendered_scene(outputs, scene, estimator, shared):
    depth, info = pixels(outputs["left/depth"]), outputs["left/camera_info"]
    assert (info.header, info.height, info.width) == (outputs["left/depth"].header, *depth.shape)
    shared.until(lambda: shared.tree.lookup(shared.frame("rig"), info.header.frame_id) is not None)
    rig_from_view = shared.tree.lookup(shared.frame("rig"), info.header.frame_id)
    row, column = np.nonzero(np.isfinite(depth))
    rays = np.stack([column, row, np.ones_like(row)], -1) @ np.linalg.inv(np.reshape(info.k, (3, 3))).T
    points = rays * depth[row, column, None] @ rig_from_view[:3, :3].T
    column, row = np.rint(estimator.grid.project(points)).astype(int).T
    assert (points[:, 1] > 0).all()
    assert np.median(np.abs(np.linalg.norm(points, axis=1) / scene.range[row, column] - 1)) < 0.15


@needs_tf
def test_the_rig_frame_hangs_from_camera_0(bench):
    lookup = partial(bench.tree.lookup, bench.frame("cam0"), bench.frame("rig"))
    bench.until(lambda: lookup() is not None)
    # 0.2 m behind the lens, with x along its axis and z up in its image.
    np.testing.assert_allclose(lookup()[:3], [[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, -0.2]], atol=1e-6)


def test_diagnostics_give_the_figures(bench, feed, estimator):
    status = bench.running(feed)
    found = figures(status)
    assert status.level == DiagnosticStatus.OK
    assert (found["backend"], found["stamp_skew_ms"]) == (estimator.backend, "0.0")
    assert (found["rig_check"], found["rig_checks"]) == ("off", "0")
    assert float(found["rate_hz"]) > 0
    assert float(found["latency_ms"]) >= float(found["inference_ms"]) > 0


def test_every_parameter_is_described_and_every_number_has_a_range(shared):
    names = shared.call(ListParameters, "list_parameters", ListParameters.Request()).result.names
    names = [name for name in names if not name.startswith(("qos_overrides", "use_sim_time", "start_type"))]
    described = shared.call(DescribeParameters, "describe_parameters", DescribeParameters.Request(names=names))
    assert {"calibration", "preset", "min_range_m"} <= set(names)
    for item in described.descriptors:
        assert item.description
        assert item.type not in (2, 3) or item.integer_range or item.floating_point_range


def test_silence_is_an_error_that_names_the_topics(bench):
    bench.status(lambda message: message.count("no images on") == 4)
    status = bench.status(bool)  # by now the last result has aged too
    assert status.level == DiagnosticStatus.ERROR
    assert f"/{bench.name}/cam2/image_raw" in status.message


def test_the_others_go_on_without_a_dead_camera_and_take_it_back(bench, feed, scene, estimator, expected):
    three = [None, *scene.images[1:]]
    assert_same_range(*bench.answer(partial(bench.send, three)), estimator(three).range)
    status = bench.status(lambda text: text == f"no images on /{bench.name}/cam0/image_raw", partial(bench.send, three))
    assert status.level == DiagnosticStatus.WARN
    bench.running(feed)
    assert_same_range(*bench.answer(feed), expected.range)


def test_a_camera_that_is_20_ms_off_is_left_out_and_named(bench, scene, estimator):
    def delay(camera, message):
        message.header.stamp.nanosec += 20_000_000 * (camera == 2)

    skewed = partial(bench.send, scene.images, change=delay)
    assert_same_range(*bench.answer(skewed), estimator([*scene.images[:2], None, scene.images[3]]).range)
    bench.status(lambda message: "cam2/image_raw is out of step" in message, skewed)


def test_a_covered_camera_is_named(bench, scene):
    covered = partial(bench.send, [*scene.images[:3], np.zeros_like(scene.images[3])])
    bench.status(lambda message: "cam3/image_raw) is black or covered" in message, covered)


def test_bad_messages_are_counted_and_skipped_while_the_others_go_on(bench, feed, scene, estimator):
    faults = {
        "truncated": {"height": 640},
        "'hsv8' is unknown": {"encoding": "hsv8"},
        "320x200 but the calibration says 320x320": {"height": 200},
    }

    def spoil(fields, camera, message):
        for name, value in fields.items() if camera == 1 else ():
            setattr(message, name, value)

    three, started = estimator([scene.images[0], None, *scene.images[2:]]).range, time.monotonic()
    for cause, fields in faults.items():
        spoiled = partial(bench.send, scene.images, change=partial(spoil, fields))
        assert_same_range(*bench.answer(spoiled), three)
        status = bench.status(lambda message, cause=cause: cause in message, spoiled)
        assert "cam1/image_raw" in status.message
    assert int(figures(status)["bad_messages"]) > 5
    assert 1 <= bench.log.count("Skipped a bad message") <= 1 + (time.monotonic() - started) / 5


def test_stamps_may_go_back_or_be_zero(bench, scene, expected):
    early = iter(range(10**9, 10**12, 10**8))
    assert_same_range(*bench.answer(lambda: bench.send(scene.images, next(early))), expected.range)
    bench.status(lambda message: "zero stamps" in message, partial(bench.send, scene.images, 0))
    assert abs(stamp_ns(bench.heard["omni/range"][-1]) / 1e9 - time.time()) < 30


def test_a_flood_is_dropped_and_the_newest_set_is_answered(bench, feed):
    before = int(figures(bench.running(feed))["dropped_sets"])
    bench.heard.clear()
    for _ in range(150):
        last = feed()
        bench.spin(0.005)
    answered = len(bench.heard["omni/range"])
    bench.until(lambda: stamp_ns(bench.heard["omni/range"][-1]) > last if bench.heard["omni/range"] else False, feed)
    assert sum(stamp_ns(message) <= last for message in bench.heard["omni/range"]) <= answered + 4  # no queue
    assert int(figures(bench.status(bool, feed))["dropped_sets"]) > before
