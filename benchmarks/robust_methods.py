"""Our estimator and its peers behind one signature. A peer is imported when it first runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from robust_cases import Problem, homogeneous

from geo_perception.arrays import Array
from geo_perception.robust import Fit, find_essential, find_fundamental, find_homography

Estimator = Callable[[Problem], Array | None]

CONFIDENCE, MIN_ITERATIONS = 0.999, 100
FINDERS: dict[str, Callable[..., Fit]] = {"E": find_essential, "F": find_fundamental, "H": find_homography}


def ours(p: Problem, scored: bool = False, **options: Any) -> Array | None:
    return FINDERS[p.kind](p.x1, p.x2, *p.cameras, scores=p.scores if scored else None, **options).model


def _opencv(p: Problem, threshold: float, iterations: int, method: int) -> Array | None:
    try:
        if p.kind == "H":
            model, _ = cv2.findHomography(p.x1, p.x2, method, threshold, None, iterations, CONFIDENCE)
        elif p.kind == "F":
            model, _ = cv2.findFundamentalMat(p.x1, p.x2, method, threshold, CONFIDENCE, iterations)
        else:
            K1, K2 = p.cameras
            x2 = homogeneous(p.x2) @ (K1 @ np.linalg.inv(K2))[:2].T  # as the first camera would see them
            model, _ = cv2.findEssentialMat(p.x1, x2, K1, method, CONFIDENCE, threshold, iterations)
    except cv2.error:
        return None
    return None if model is None else model[:3]


def _poselib(p: Problem, threshold: float, iterations: int, scored: bool = False) -> Any:
    import poselib

    x1, x2 = np.hsplit(_rows(p, scored), 2)
    options = {
        "max_reproj_error": threshold,
        "max_epipolar_error": threshold,
        "min_iterations": MIN_ITERATIONS,
        "max_iterations": iterations,
        "success_prob": CONFIDENCE,
        "progressive_sampling": scored,
    }
    if p.kind == "E":
        pose, _ = poselib.estimate_relative_pose(x1, x2, *_pinholes(p), options)
        return np.cross(pose.t, pose.R.T).T
    return (poselib.estimate_homography if p.kind == "H" else poselib.estimate_fundamental)(x1, x2, options)[0]


def _superansac(p: Problem, threshold: float, iterations: int, scored: bool = False) -> Any:
    import pysuperansac as peer

    config = peer.RANSACSettings()
    config.inlier_threshold, config.confidence = threshold, CONFIDENCE
    config.min_iterations, config.max_iterations = MIN_ITERATIONS, iterations
    config.sampler = peer.SamplerType.PROSAC if scored else peer.SamplerType.Uniform
    find = {"E": peer.estimateEssentialMatrix, "F": peer.estimateFundamentalMatrix, "H": peer.estimateHomography}
    return find[p.kind](_rows(p, scored), *p.cameras, p.sizes[0] + p.sizes[1], config=config)[0]


def _gcransac(p: Problem, threshold: float, iterations: int) -> Any:
    import pygcransac as peer

    options = {"threshold": threshold, "conf": CONFIDENCE, "min_iters": MIN_ITERATIONS, "max_iters": iterations}
    if p.kind == "H":  # its defaults score far lower
        options |= {"spatial_coherence_weight": 0, "use_sprt": False, "use_space_partitioning": False}
    find = {"E": peer.findEssentialMatrix, "F": peer.findFundamentalMatrix, "H": peer.findHomography}
    heights_and_widths = p.sizes[0][::-1] + p.sizes[1][::-1]
    return find[p.kind](_rows(p, False), *p.cameras, *heights_and_widths, np.empty(0), sampler=0, **options)[0]


def _colmap(p: Problem, threshold: float, iterations: int) -> Any:
    import pycolmap as peer

    options = peer.RANSACOptions()
    options.max_error, options.confidence, options.random_seed = threshold, CONFIDENCE, 0
    options.min_num_trials, options.max_num_trials = MIN_ITERATIONS, iterations
    find: dict[str, Callable[..., Any]] = {
        "E": peer.estimate_essential_matrix,
        "F": peer.estimate_fundamental_matrix,
        "H": peer.estimate_homography_matrix,
    }
    found = find[p.kind](p.x1, p.x2, *(peer.Camera(**camera) for camera in _pinholes(p)), options)
    return None if found is None else found[p.kind]


def _rows(p: Problem, best_first: bool) -> Array:
    rows = np.hstack([p.x1, p.x2])
    return rows[np.argsort(-p.scores, kind="stable")] if best_first else rows


def _pinholes(p: Problem) -> list[dict[str, Any]]:
    return [
        {"model": "PINHOLE", "width": width, "height": height, "params": K[[0, 1, 0, 1], [0, 1, 2, 2]]}
        for K, (width, height) in zip(p.cameras, p.sizes, strict=False)
    ]


@dataclass(frozen=True)
class Peer:
    estimate: Callable[[Problem, float, int], Array | None]
    thresholds_px: tuple[float, float, float]  # for E, F and H: the best for AUC@10 at 1000 iterations

    def at(self, iterations: int) -> Estimator:
        return lambda p: self.estimate(p, self.thresholds_px["EFH".index(p.kind)], iterations)


PEERS = {
    "cv-ransac": Peer(partial(_opencv, method=cv2.RANSAC), (1.0, 0.75, 3.0)),
    "cv-magsac": Peer(partial(_opencv, method=cv2.USAC_MAGSAC), (0.75, 1.5, 6.0)),
    "cv-accurate": Peer(partial(_opencv, method=cv2.USAC_ACCURATE), (1.0, 0.75, 1.0)),
    "poselib": Peer(_poselib, (1.5, 0.75, 3.0)),
    "poselib+score": Peer(partial(_poselib, scored=True), (0.75, 0.35, 3.0)),
    "superansac": Peer(_superansac, (1.5, 1.5, 4.0)),  # E's was tuned with scores only
    "superansac+score": Peer(partial(_superansac, scored=True), (1.5, 0.75, 4.0)),
    "gcransac": Peer(_gcransac, (1.0, 1.0, 10.0)),
    "colmap": Peer(_colmap, (0.75, 1.0, 2.0)),
}
REFERENCE = PEERS["poselib+score"].at(100)
