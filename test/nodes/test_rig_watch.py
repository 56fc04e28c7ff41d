"""The node's own checks of its calibration."""

import os
import time
from functools import partial
from pathlib import Path

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from diagnostic_msgs.msg import DiagnosticStatus
from nodes.bench import START_S, Bench, assert_same_range, figures

from geo_perception.nodes.process import STOP_DEADLINE_S


def checks_running(bench):
    """The ids of the node's child processes that are rig checks."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"PPid:\t{bench.process.pid}\n" in (process / "status").read_text():
                found += [int(process.name)] if b"check_process" in (process / "cmdline").read_bytes() else []
        except OSError:
            continue  # it has just ended
    return found


def test_swapped_cameras_are_named_until_they_are_put_right(calibration, scene, estimator):
    with Bench(calibration=str(calibration), rig_check_period_s=0.1) as bench:
        swapped = partial(bench.send, [scene.images[k] for k in (0, 2, 1, 3)])
        status = bench.status(lambda message: "cam1 and cam2 are swapped" in message, swapped, START_S)
        assert status.level == DiagnosticStatus.WARN
        assert figures(status)["rig_check"] == "swapped: cam1, cam2"
        assert bench.log.count("cam1 and cam2 are swapped") == 1

        status = bench.status(lambda text: text.startswith("idle"), partial(bench.send, scene.images), START_S)
        assert figures(status)["rig_check"] == "fits"
        assert float(figures(status)["epipolar_error_deg"]) < 0.15


def test_a_check_that_is_compiling_holds_up_neither_range_nor_the_exit(calibration, scene, estimator, tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with Bench(environment=cold, calibration=str(calibration), rig_check_period_s=60) as bench:
        feed = partial(bench.send, scene.images)
        bench.listen("omni/range")
        [check] = bench.until(lambda: checks_running(bench), feed, START_S)
        assert figures(bench.running(feed))["rig_check"] == "pending"
        assert_same_range(*bench.answer(feed), estimator(scene.images).range)
        assert os.getpriority(os.PRIO_PROCESS, check) == 19

        started = time.monotonic()
        assert bench.stop() == 0
        assert time.monotonic() - started < STOP_DEADLINE_S
        assert not Path(f"/proc/{check}").exists()
        assert "failed" not in bench.log
