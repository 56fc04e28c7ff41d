"""Similarity transforms as 4x4 matrices, and the small steps that alignment takes among them."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from geo_perception.arrays import FloatArray
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.geometry import pose_from_matrix

PARAMETERS = {"rigid": 6, "similarity": 7}


def apply(transform: FloatArray, points: FloatArray) -> FloatArray:
    return points @ transform[:3, :3].T + transform[:3, 3]


def moved(surface: Surface, transform: FloatArray) -> Surface:
    if np.array_equal(transform, np.eye(4)):
        return surface
    return Surface(replace(surface.mesh, vertices=apply(transform, surface.mesh.vertices), normals=None))


def about(source: ArrayLike, target: ArrayLike, linear: FloatArray) -> FloatArray:
    """Turns and scales by a 3x3 matrix, and takes one point to another."""
    return pose_from_matrix(np.asarray(target) - linear @ np.asarray(source), linear)


def step_of(parameters: FloatArray, pivot: FloatArray, length: float) -> FloatArray:
    """From a shift in `length`s, a rotation vector, and perhaps the logarithm of a scale."""
    linear = np.exp(parameters[6:].sum()) * Rotation.from_rotvec(parameters[3:6]).as_matrix()
    return about(pivot, pivot + length * parameters[:3], linear)
