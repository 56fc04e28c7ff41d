import math
import os
from dataclasses import replace
from pathlib import Path

import pytest

from geo_perception.geometry import Rig
from geo_perception.io import load_rig, save_rig
from geo_perception.omni import OmniDepth
from geo_perception.scenes import demo_rig, render_rig

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def ros(tmp_path_factory):
    """ROS on a domain of our own, on this machine only. The nodes inherit that through the environment."""
    rclpy = pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", str(1 + os.getpid() % 100))
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        patch.delenv("ROS_STATIC_PEERS", raising=False)
        if os.environ.get("ROS_DISTRO") == "humble":
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        patch.setenv("ROS_LOG_DIR", str(tmp_path_factory.mktemp("ros_log")))
        patch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(REPOSITORY / "config/fastdds_images_localhost.xml"))
        rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        yield
        rclpy.shutdown()


@pytest.fixture(scope="session")
def calibration(tmp_path_factory):
    """The demo rig with no limit on its field of view, so that camera_info can describe it too."""
    demo = demo_rig(size=320)
    cameras = [replace(camera, max_angle=math.pi) for camera in demo.cameras]
    path = tmp_path_factory.mktemp("rig") / "rig.yaml"
    save_rig(Rig(tuple(cameras), demo.rig_from_camera), path)
    return path


@pytest.fixture(scope="session")
def rig(calibration):
    return load_rig(calibration)


@pytest.fixture(scope="session")
def scene(rig):
    return render_rig(rig, 3, height=160)


@pytest.fixture(scope="session")
def estimator(ros, rig):
    return OmniDepth(rig, preset="fast")
