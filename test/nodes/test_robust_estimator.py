"""The `estimate_geometry` service, over DDS."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from nodes.service_bench import START_S, Request, Response, ServiceBench, request
from scipy.spatial.transform import Rotation
from two_views import CAMERA, pair

from geo_perception.robust import Status, find_fundamental

pytestmark = pytest.mark.usefixtures("ros")

SCENE = pair(0)
GOOD = request(Request.FUNDAMENTAL, SCENE)
SLOW = request(Request.ESSENTIAL, pair(1, 0, 6000), camera1=CAMERA)  # noise, on which the search never stops early


@pytest.fixture(scope="module")
def bench(ros):
    with ServiceBench() as running:
        yield running


def rays(pixels, camera):
    return np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(camera).T


def pose_of(response):
    turn, shift = response.pose.rotation, response.pose.translation
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix(), np.array([shift.x, shift.y, shift.z])


def test_a_homography_maps_the_plane(bench):
    plane = pair(2, planar=1)
    response = bench.ask(request(Request.HOMOGRAPHY, plane))
    assert (response.status, response.found) == (Response.OK, True)
    assert plane.transfer_error_px(response.model.reshape(3, 3)) < 0.5
    assert list(response.inliers) == plane.true.tolist()
    assert response.seconds > 0


@pytest.mark.parametrize("bearings", [False, True])
def test_the_pose_between_two_different_cameras_is_found(bench, bearings):
    other = np.array([[500.0, 0, 600], [0, 520, 400], [0, 0, 1]])
    scene = pair(3, K2=other)
    if bearings:
        points = {"points1": rays(scene.x1, CAMERA), "points2": rays(scene.x2, other)}
        question = request(Request.ESSENTIAL_FROM_BEARINGS, scene, **points)
    else:
        question = request(Request.ESSENTIAL, scene, camera1=CAMERA, camera2=other)
    R, t = pose_of(bench.ask(question))
    np.testing.assert_allclose(R, scene.R, atol=0.005)
    np.testing.assert_allclose(t, scene.t, atol=0.02)


def test_threshold_and_scores_give_the_same_bits_as_the_library(bench):
    scores = np.random.default_rng(0).random(len(SCENE.x1)) + SCENE.true
    response = bench.ask(request(Request.FUNDAMENTAL, SCENE, threshold=0.4, scores=scores))
    fit = find_fundamental(SCENE.x1, SCENE.x2, 0.4, scores)
    assert response.model.tolist() == fit.model.ravel().tolist()
    assert list(response.inliers) == fit.inliers.tolist()


def test_the_largest_request_is_answered(bench):
    plane = pair(4, 50_000, 50_000, planar=1)
    assert np.mean(np.array(bench.ask(request(Request.HOMOGRAPHY, plane)).inliers) == plane.true) > 0.999


@pytest.mark.parametrize(("count", "status"), [(0, "too_few_points"), (3, "too_few_points"), (300, "no_consensus")])
def test_with_no_model_the_status_says_why(bench, count, status):
    response = bench.ask(request(Request.HOMOGRAPHY, pair(5, 0, count)))
    assert (response.status, response.found, list(response.inliers)) == (status, False, [0] * count)
    assert not response.model.any()


def test_every_status_of_the_library_is_a_constant_of_the_service():
    assert all(getattr(Response, status.name) == status.value for status in Status)


@pytest.mark.parametrize(
    ("kind", "fields", "cause"),
    [
        (0, {}, "kind is 0"),
        (Request.HOMOGRAPHY, {"points2": SCENE.x2[1:]}, "800 numbers and points2 798"),
        (Request.ESSENTIAL_FROM_BEARINGS, {}, "expected 3 in each"),
        (Request.HOMOGRAPHY, {"scores": [1.0]}, "1 scores for 400"),
        (Request.HOMOGRAPHY, {"threshold": -1.0}, "threshold is -1"),
        (Request.HOMOGRAPHY, {"threshold": np.nan}, "threshold is nan"),
        (Request.HOMOGRAPHY, {"budget_s": -1.0}, "budget_s is -1"),
        (Request.ESSENTIAL, {}, "camera1 has 0 numbers"),
        (Request.ESSENTIAL, {"camera1": CAMERA, "camera2": CAMERA[0]}, "camera2 has 3 numbers"),
        (Request.ESSENTIAL, {"camera1": 0 * CAMERA}, "fx, fy > 0"),
    ],
)
def test_a_bad_request_gets_its_cause_and_the_next_is_served(bench, kind, fields, cause):
    response = bench.ask(request(kind, SCENE, **fields))
    assert (response.status, response.found) == (Response.BAD_REQUEST, False)
    assert cause in response.message
    assert bench.ask(GOOD).status == Response.OK


def test_diagnostics_name_a_refusal_and_then_recover(bench):
    status = bench.status(lambda message: "kind is 0" in message, lambda: bench.ask(Request()))
    assert status.level == status.WARN
    assert bench.status(lambda message: message == "serving", lambda: bench.ask(GOOD)).level == status.OK


def test_each_request_of_concurrent_clients_gets_its_own_answer(bench):
    clients = [bench.connect() for _ in range(4)]
    scenes = [pair(seed, 150 + seed, planar=1) for seed in range(60)]
    questions = [request(Request.HOMOGRAPHY, scene) for scene in scenes]
    futures = [clients[i % 4].call_async(question) for i, question in enumerate(questions)]
    for scene, response in zip(scenes, bench.responses(futures), strict=True):
        assert len(response.inliers) == len(scene.x1)
        assert scene.transfer_error_px(response.model.reshape(3, 3)) < 0.5


def test_a_client_that_leaves_before_its_answer_does_no_harm(bench):
    client = bench.connect()
    client.call_async(SLOW)
    bench.node.destroy_client(client)
    assert [bench.ask(question).status for question in (SLOW, GOOD)] == [Response.NO_CONSENSUS, Response.OK]


def test_the_client_in_the_docs_runs(bench):
    page = (Path(__file__).parents[2] / "docs/robust_estimator.md").read_text()
    (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(code.splitlines()) <= 10
    bench.connect()
    command = [sys.executable, "-c", code, "--ros-args", "-r", f"__ns:=/{bench.name}"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=START_S, check=True).stdout
    assert printed.strip() == re.search(r"It prints `(.*?)`", page)[1]


def test_requests_past_its_limits_are_refused_and_not_lost():
    with ServiceBench(max_pending=1, max_matches=6000) as bench:
        client = bench.connect()
        statuses = [response.status for response in bench.responses([client.call_async(SLOW) for _ in range(6)])]
        assert set(statuses) == {Response.NO_CONSENSUS, Response.UNAVAILABLE}
        assert "max_matches is 6000" in bench.ask(request(Request.HOMOGRAPHY, pair(0, 6000))).message
        assert bench.ask(GOOD).status == Response.OK


def test_a_lifecycle_manager_can_run_it():
    with ServiceBench(autostart=False) as bench:
        bench.status(lambda message: message == "unconfigured", seconds=START_S)
        assert f"/{bench.name}/estimate_geometry" not in dict(bench.node.get_service_names_and_types())
        for label in ("configure", "activate", "deactivate", "cleanup", "configure", "activate"):
            assert bench.transition(label)
            assert bench.ask(GOOD).status == (Response.OK if label == "activate" else Response.UNAVAILABLE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_with_requests_in_hand_ends_it_cleanly(number):
    with ServiceBench() as bench:
        client = bench.connect()
        futures = [client.call_async(SLOW) for _ in range(40)]
        bench.until(futures[0].done)
        assert bench.stop(number) == 0
        assert all("[INFO]" in line for line in bench.log.splitlines())
