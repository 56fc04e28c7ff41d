"""The launch files, through `ros2 launch` on the package as colcon installs it."""

import os
import shutil
from functools import partial
from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="launch comes with a system ROS")

from ament_index_python import get_package_prefix, get_packages_with_prefixes
from nodes.bench import Bench
from two_views import pair

if not shutil.which("ros2") or "geo_perception" not in get_packages_with_prefixes():
    pytest.skip("needs `ros2`, and this package built with colcon and sourced", allow_module_level=True)

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"


def environment_of_node(launch):
    (child,) = Path(f"/proc/{launch.pid}/task/{launch.pid}/children").read_text().split()
    return dict(entry.partition("=")[::2] for entry in Path(f"/proc/{child}/environ").read_text().split("\0"))


@pytest.mark.parametrize("own_profile", [False, True])
def test_the_launch_file_runs_the_node_with_its_arguments(own_profile, calibration, scene, estimator, tmp_path):
    environment = dict(os.environ)
    profile = environment.pop(PROFILE)
    if own_profile:
        profile = environment[PROFILE] = str(shutil.copy(profile, tmp_path))
    else:
        name = "fastdds_images_localhost" if environment.get("ROS_LOCALHOST_ONLY") == "1" else "fastdds_images"
        profile = f"{get_package_prefix('geo_perception')}/share/geo_perception/config/{name}.xml"
    command = ["ros2", "launch", "--noninteractive", "geo_perception", "omni_depth.launch.py", "use_sim_time:=true"]
    command += [f"calibration:={calibration}", "namespace:={name}", "params_file:={file}"]

    with Bench(command, environment, calibration="the argument outranks this.yaml") as bench:
        bench.listen("omni/range")
        bench.running(partial(bench.send, scene.images))
        (message,) = bench.answer(partial(bench.send, scene.images))
        assert (message.height, message.header.frame_id) == (160, bench.frame("rig"))  # from the parameter file
        assert bench.node.count_subscribers("/clock") == 1
        assert os.path.samefile(environment_of_node(bench.process)[PROFILE], profile)
        assert bench.stop() == 0
        assert "finished cleanly" in bench.log


def test_the_estimator_is_launched_with_its_arguments(ros):
    from nodes.service_bench import Request, ServiceBench, request

    command = ["ros2", "launch", "--noninteractive", "geo_perception", "robust_estimator.launch.py"]
    with ServiceBench([*command, "namespace:={name}", "params_file:={file}"], max_matches=400) as bench:
        assert bench.ask(request(Request.FUNDAMENTAL, pair(0))).status == "ok"
        assert "max_matches is 400" in bench.ask(request(Request.FUNDAMENTAL, pair(0, 300))).message
        assert bench.stop() == 0
        assert "finished cleanly" in bench.log
