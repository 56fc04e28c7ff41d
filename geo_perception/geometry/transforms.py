"""Rigid transforms, SE(3), as 4x4 matrices. A transform is named for what it maps: `rig_from_camera`."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError

# Optical axes (x right, y down, z forward) into the axes of a body (x forward, y left, z up) that faces the same way.
LINK_FROM_OPTICAL: FloatArray = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
LINK_FROM_OPTICAL.setflags(write=False)

# Lets through a rotation typed with two decimals, such as 0.71.
_RIGID_TOLERANCE = 0.02


def pose_from_matrix(translation: ArrayLike, rotation: ArrayLike) -> FloatArray:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation, translation
    return pose


def pose_from_quaternion(translation: ArrayLike, xyzw: ArrayLike) -> FloatArray:
    """The quaternion may have any length but zero."""
    quaternion = np.array(xyzw, float)
    if not (np.abs(quaternion) < 1e6).all() or np.linalg.norm(quaternion) < 1e-6:
        raise InputError(f"the quaternion {quaternion.tolist()} is not a rotation; expected x, y, z, w of length 1")
    return pose_from_matrix(translation, Rotation.from_quat(quaternion).as_matrix())


def pose_from_rpy(xyz: ArrayLike, rpy: ArrayLike) -> FloatArray:
    """Roll, pitch and yaw in radians about the fixed x, y and z axes, as in a URDF."""
    return pose_from_matrix(xyz, Rotation.from_euler("xyz", np.array(rpy, float)).as_matrix())


def pose_from_rotation_vector(translation: ArrayLike, rotation_vector: ArrayLike) -> FloatArray:
    return pose_from_matrix(translation, Rotation.from_rotvec(np.array(rotation_vector, float)).as_matrix())


def invert(pose: FloatArray) -> FloatArray:
    rotation = pose[:3, :3].T
    return pose_from_matrix(-rotation @ pose[:3, 3], rotation)


def quaternion_of(pose: FloatArray) -> FloatArray:
    """The rotation as x, y, z, w."""
    return Rotation.from_matrix(np.array(pose[:3, :3])).as_quat()


def rotation_angle(pose: FloatArray) -> float:
    """How far the pose turns, in radians."""
    return float(np.arccos(np.clip((np.trace(pose[:3, :3]) - 1) / 2, -1, 1)))


def rigid(pose: ArrayLike, what: str) -> FloatArray:
    """`pose` with the rounding of its rotation undone. Raises InputError, naming `what`, if it is not rigid."""
    matrix = np.asarray(pose, float)
    if matrix.shape != (4, 4):
        raise InputError(f"{what} has shape {matrix.shape}; expected a 4x4 matrix")
    if not np.isfinite(matrix).all():
        raise InputError(f"{what} holds a value that is not finite")
    if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-6:
        raise InputError(f"{what} ends with the row {matrix[3].tolist()}; expected 0, 0, 0, 1 (is it transposed?)")
    left, stretch, right = np.linalg.svd(matrix[:3, :3])
    if np.abs(stretch - 1).max() > _RIGID_TOLERANCE or np.linalg.det(left @ right) < 0:
        raise InputError(f"{what} is not rigid: its 3x3 part scales, shears or mirrors; expected a rotation")
    return pose_from_matrix(matrix[:3, 3], left @ right)
