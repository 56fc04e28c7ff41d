"""Camera models, rigs, rigid transforms and the equirectangular grid."""

from geo_perception.geometry.camera import Camera
from geo_perception.geometry.erp import ErpGrid
from geo_perception.geometry.lens import Lens
from geo_perception.geometry.lenses import (
    DoubleSphere,
    ExtendedUnified,
    FieldOfView,
    KannalaBrandt,
    Mei,
    OCamCalib,
    Pinhole,
    WoodScape,
)
from geo_perception.geometry.rig import Rig
from geo_perception.geometry.transforms import (
    LINK_FROM_OPTICAL,
    invert,
    pose_from_matrix,
    pose_from_quaternion,
    pose_from_rotation_vector,
    pose_from_rpy,
    quaternion_of,
)

__all__ = [
    "LINK_FROM_OPTICAL",
    "Camera",
    "DoubleSphere",
    "ErpGrid",
    "ExtendedUnified",
    "FieldOfView",
    "KannalaBrandt",
    "Lens",
    "Mei",
    "OCamCalib",
    "Pinhole",
    "Rig",
    "WoodScape",
    "invert",
    "pose_from_matrix",
    "pose_from_quaternion",
    "pose_from_rotation_vector",
    "pose_from_rpy",
    "quaternion_of",
]
