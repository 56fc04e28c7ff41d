"""Synthetic matches with a known answer."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

CAMERA = np.array([[800.0, 0, 640], [0, 800, 360], [0, 0, 1]])
SIZE = (1280, 720)


def project(matrix, points):
    mapped = np.c_[points, np.ones(len(points))][:, :3] @ matrix.T
    return mapped[:, :2] / mapped[:, 2:]


@dataclass
class Pair:
    x1: np.ndarray
    x2: np.ndarray
    true: np.ndarray  # which rows are real matches
    R: np.ndarray
    t: np.ndarray
    exact: np.ndarray  # x2 without noise, for the real matches

    def pose_error_deg(self, fit):
        turn = Rotation.from_matrix(fit.R.T @ self.R).magnitude()
        return np.degrees(max(turn, np.arccos(np.clip(fit.t @ self.t / np.linalg.norm(self.t), -1, 1))))

    def epipolar_error_px(self, F):
        return np.quantile(sampson(F, self.x1[self.true], self.exact), 0.95)

    def transfer_error_px(self, H):
        return np.linalg.norm(project(H, self.x1[self.true]) - self.exact, axis=1).max()


def sampson(F, x1, x2):
    p, q = (np.c_[x, np.ones(len(x))] for x in (x1, x2))
    forward, back = p @ F.T, q @ F
    return np.abs((forward * q).sum(1)) / np.linalg.norm(np.c_[forward[:, :2], back[:, :2]], axis=1)


def pair(seed, inliers=200, outliers=200, noise=0.3, planar=0.0, baseline=1.0, K1=CAMERA, K2=CAMERA, window=SIZE):
    """`planar` is the share of the real matches that lie on one plane; `window` is the part of the image they fill."""
    rng = np.random.default_rng(seed)
    first = rng.uniform(0, 1, (inliers, 2)) * window
    rays = np.c_[first, np.ones(inliers)] @ np.linalg.inv(K1).T
    narrowing = 800 / K1[0, 0]
    depth = np.where(np.arange(inliers) < planar * inliers, 6 / (rays @ (0.3, -0.2, 1)), rng.uniform(3, 12, inliers))
    R, t = Rotation.from_rotvec(rng.normal(0, 0.1 * narrowing, 3)).as_matrix(), rng.normal(0, 1, 3)
    t *= baseline * narrowing / np.linalg.norm(t)
    exact = project(K2, rays * depth[:, None] @ R.T + t)
    x1 = np.vstack([first, rng.uniform(0, 1, (outliers, 2)) * SIZE])
    x2 = np.vstack([exact + rng.normal(0, noise, exact.shape), rng.uniform(0, 1, (outliers, 2)) * SIZE])
    return Pair(x1, x2, np.arange(inliers + outliers) < inliers, R, t, exact)
