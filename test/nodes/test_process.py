"""Starting, the lifecycle, and stopping."""

import os
import signal
import subprocess
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pytest
import yaml

pytest.importorskip("rclpy", reason="needs ROS 2, or the `ros` extra")

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nodes.bench import NODE, START_S, Bench, command_of, figures
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from geo_perception.nodes.omni.options import NodeOptions
from geo_perception.nodes.process import STOP_DEADLINE_S
from geo_perception.nodes.robust.options import ServiceOptions
from geo_perception.omni.options import OmniOptions

pytestmark = pytest.mark.usefixtures("ros")


def hiding(folder, *packages):
    """An environment in which these packages are empty, whether they are installed or not."""
    for package in packages:
        (folder / f"{package}.py").touch()
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("calibration:=absent.yaml", "absent.yaml"),
        ("preset:=best", "choose one of quality, fast"),
        ("min_confidence:=1.5", "min_confidence"),
        ("compressed:=1", "expected true or false"),
        ("mounting:=[0, 0, 1, 0, 0, 0]", "base_frame is empty"),
        ("mounting:=[0, 0.5]", "bad ROS arguments"),
        ("image_topics:=[a, b]", "expected 4"),
        ("qos_overrides./omni/range.publisher.reliability:=sure", "sure"),
    ],
)
def test_a_bad_configuration_is_one_line_and_exit_2(parameter, cause, calibration):
    command = [*NODE, "--ros-args", "--log-level", "fatal", "-p", f"calibration:={calibration}", "-p", parameter]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=START_S)
    assert ended.returncode == 2
    (line,) = (line for line in ended.stderr.splitlines() if "[rcl]" not in line)  # we cannot silence its parser
    assert cause in line


def test_a_lifecycle_manager_can_run_it(calibration, scene, estimator):
    def set_calibration():
        parameters = [Parameter("calibration", value=str(calibration)).to_parameter_msg()]
        return bench.call(SetParameters, "set_parameters", SetParameters.Request(parameters=parameters)).results[0]

    with Bench(autostart=False, calibration="absent.yaml") as bench:
        feed = partial(bench.send, scene.images)
        assert not bench.transition("configure")
        bench.status(lambda message: "absent.yaml" in message)
        assert set_calibration().successful
        assert bench.transition("configure")
        assert not set_calibration().successful
        assert bench.transition("activate")

        idle = bench.status(lambda message: message.startswith("idle"), feed)
        assert figures(idle)["inference_ms"] == "nan"  # the network has not run
        bench.listen("omni/range")
        bench.answer(feed)

        again = ChangeState.Request(transition=Transition(id=Transition.TRANSITION_ACTIVATE))
        client = bench.node.create_client(ChangeState, "omni_depth/change_state")
        bench.until(client.service_is_ready)
        client.call_async(again)
        bench.until(lambda: "Ignored a lifecycle transition" in bench.log)

        assert bench.transition("deactivate")
        bench.status(lambda message: message == "inactive", feed)
        bench.heard.clear()
        bench.status(bool, feed)
        assert not bench.heard["omni/range"]

        assert all(bench.transition(label) for label in ("cleanup", "configure", "activate"))
        bench.answer(feed)
        assert bench.node.count_publishers(f"/{bench.name}/omni/range") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_inference_ends_it_cleanly(number, calibration, scene, estimator):
    with Bench(calibration=str(calibration), use_sim_time=True) as bench:  # whose clock never starts
        bench.listen("omni/range")
        bench.running(partial(bench.send, scene.images))
        for _ in range(5):
            bench.send(scene.images)
            bench.spin(0.01)
        assert bench.stop(number) == 0
        assert "Traceback" not in bench.log
        assert "Stopped without waiting" not in bench.log


def test_a_signal_while_the_estimator_is_built_ends_it_in_time(calibration):
    with Bench(calibration=str(calibration)) as bench:
        bench.until(lambda: "Building the estimator" in bench.log, seconds=START_S)
        bench.process.terminate()
        assert bench.process.wait(3 * STOP_DEADLINE_S) == 0
        assert "Traceback" not in bench.log


def test_without_tf2_msgs_it_runs_and_says_that_tf_is_off(calibration, scene, estimator, tmp_path):
    environment = hiding(tmp_path, "tf2_msgs", "geo_perception_interfaces")
    with Bench(environment=environment, calibration=str(calibration)) as bench:
        bench.listen("omni/range")
        bench.running(partial(bench.send, scene.images))
        assert "TF is off" in bench.log


def test_without_its_interfaces_the_estimator_says_how_to_build_them(tmp_path):
    environment = hiding(tmp_path, "geo_perception_interfaces")
    ended = subprocess.run(
        command_of("robust_estimator"), capture_output=True, text=True, env=environment, timeout=START_S
    )
    assert ended.returncode == 2
    (line,) = ended.stderr.splitlines()
    assert "pip install ./interfaces" in line


@pytest.mark.parametrize(
    ("node", "defaults"),
    [("omni_depth", asdict(NodeOptions()) | asdict(OmniOptions())), ("robust_estimator", asdict(ServiceOptions()))],
)
def test_the_sample_parameter_file_shows_the_true_defaults(node, defaults):
    sample = yaml.safe_load((Path(__file__).parents[2] / f"config/{node}.yaml").read_text())
    assert sample[f"/**/{node}"]["ros__parameters"].items() <= defaults.items()
