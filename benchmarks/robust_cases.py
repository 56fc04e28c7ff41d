"""Real matches with a known answer, and the error of a model on them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from geo_perception.arrays import Array

RATIO_TESTS = (0.8, 0.95)  # each image pair is a case at both; a score is 1 less the ratio
AUC_LIMIT = 10  # degrees for E and F, pixels for H
CHEIRALITY_GATE_PX = 2.0


@dataclass(frozen=True)
class Problem:
    """All that an estimator may see."""

    kind: str  # E, F or H
    x1: Array
    x2: Array
    scores: Array
    sizes: tuple[list[int], ...]  # width and height of each image
    cameras: tuple[Array, ...]  # for E only


@dataclass(frozen=True)
class Case:
    problem: Problem
    truth: dict[str, Array]  # H, or K1, K2, R and t

    def error(self, model: Array | None) -> float:
        if model is None or model.shape != (3, 3) or not np.isfinite(model).all() or not model.any():
            return np.inf
        with np.errstate(divide="ignore", invalid="ignore"):
            error = self._corner_error_px(model) if self.problem.kind == "H" else self._pose_error_deg(model)
        return error if np.isfinite(error) else np.inf

    def _corner_error_px(self, H: Array) -> float:
        corners = homogeneous(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (np.array(self.problem.sizes[0]) - 1))
        found, true = (corners @ matrix.T for matrix in (H, self.truth["H"]))
        return float(np.linalg.norm(found[:, :2] / found[:, 2:] - true[:, :2] / true[:, 2:], axis=1).mean())

    def _pose_error_deg(self, model: Array) -> float:
        """The larger of the errors in the rotation and in the direction of the translation."""
        E = model if self.problem.kind == "E" else self.truth["K2"].T @ model @ self.truth["K1"]
        inverse1, inverse2 = np.linalg.inv(self.truth["K1"]), np.linalg.inv(self.truth["K2"])
        p1, p2 = homogeneous(self.problem.x1), homogeneous(self.problem.x2)
        near = _sampson_px(inverse2.T @ E @ inverse1, p1, p2) < CHEIRALITY_GATE_PX
        R, t = _pose_in_front(E, p1[near] @ inverse1.T, p2[near] @ inverse2.T)
        cosine = min((np.trace(R.T @ self.truth["R"]) - 1) / 2, t @ self.truth["t"])
        return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def load_cases(folder: Path, kind: str) -> list[Case]:
    paths = sorted(folder.glob("homography_*.npz" if kind == "H" else "pose_*.npz"))
    return [case for path in paths for case in _cases_in(path, kind)]


def auc(errors: Sequence[float]) -> float:
    """The area under the recall curve up to `AUC_LIMIT`, in percent."""
    return float(100 * np.maximum(1 - np.asarray(errors) / AUC_LIMIT, 0).mean())


def homogeneous(points: Array) -> Array:
    return np.column_stack([points, np.ones(len(points))])


def _cases_in(path: Path, kind: str) -> Iterator[Case]:
    with np.load(path) as archive:
        data = dict(archive)
    for pair in range(len(data["name"])):
        rows = np.arange(*data["offsets"][pair : pair + 2])
        truth = {key: data[key][pair] for key in (("H",) if kind == "H" else ("K1", "K2", "R", "t"))}
        sizes = tuple(data[key][pair].tolist() for key in ("size1", "size2"))
        cameras = (truth["K1"], truth["K2"]) if kind == "E" else ()
        for ratio in RATIO_TESTS:
            kept = rows[data["score"][rows] > 1 - ratio]
            x1, x2, scores = (data[key][kept].astype(float) for key in ("x1", "x2", "score"))
            yield Case(Problem(kind, x1, x2, scores, sizes, cameras), truth)


def _sampson_px(F: Array, p1: Array, p2: Array) -> Array:
    line2, line1 = p1 @ F.T, p2 @ F
    return np.asarray(np.abs((line2 * p2).sum(1)) / np.linalg.norm(np.c_[line2[:, :2], line1[:, :2]], axis=1))


def _pose_in_front(E: Array, rays1: Array, rays2: Array) -> tuple[Array, Array]:
    """The decomposition of E that puts the most points in front of both cameras."""

    def in_front(pose: tuple[Array, Array]) -> int:
        rotated = rays1 @ pose[0].T
        normal = np.cross(rotated, rays2)
        depth1, depth2 = ((np.cross(rays, pose[1]) * normal).sum(1) for rays in (rays2, rotated))
        return int(((depth1 > 0) & (depth2 > 0)).sum())

    *rotations, direction = cv2.decomposeEssentialMat(E)
    return max(((R, sign * direction.ravel()) for R in rotations for sign in (1, -1)), key=in_front)
