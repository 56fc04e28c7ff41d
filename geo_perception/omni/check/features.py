"""SIFT features of a camera's image. They owe nothing to its pose, which is what is being checked.

They are found in a stereographic view. That keeps angles, so a patch differs between any two cameras only by scale and
rotation, which SIFT allows for.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from geo_perception.arrays import Array, BoolArray, ByteArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry import Camera, ErpGrid
from geo_perception.omni.eyesight import USUAL_FIELD, Eyesight
from geo_perception.omni.resampling import remap

MAX_SIDE = 768  # of the view, which bounds the work on large images
MAX_FEATURES = 3000
MAX_FIELD = np.radians(125)  # from the axis; the view's scale grows without bound
CONTRAST = 0.015  # well under SIFT's usual 0.04, for bare rooms
BOLD = 0.02  # of SIFT's response, which is 0.005 at the least under CONTRAST
EDGE_PX = 5  # the edge of a mask or of the lens's circle is the same in every camera, and would match
SIFT_SHIFT_PX = 0.25  # OpenCV doubles the image about its corner, and halves the positions about its first pixel
FINEST = 1.8  # times the view's scale at its centre: image detail beyond this would alias


@dataclass(frozen=True, eq=False)
class Features:
    spots: FloatArray  # (N, 2) in the image, from 0 to 1 across it
    rays: FloatArray  # (N, 3) in the optical frame
    bold: BoolArray  # (N,), with more contrast than noise or blur leaves
    descriptors: Array  # (N, 128) of unit length


NO_FEATURES = Features(np.empty((0, 2)), np.empty((0, 3)), np.empty(0, bool), np.empty((0, 128), np.float32))


class Detector:
    def __init__(self, camera: Camera) -> None:
        self._camera, self._eye = camera, Eyesight(camera)
        probes = ErpGrid(90, 180).rays
        widest = np.arccos(probes[np.isfinite(camera.project(probes)[..., 0]), 2].min(initial=0.99))
        radius = 2 * np.tan(min(widest, usable_field(camera)) / 2)
        step = 0.01
        self._image_scale = np.ptp(camera.lens.project([(0, 0, 1), (step, 0, 1)])[:, 0]) / step  # pixels in a radian
        side = int(np.clip(2 * radius * self._image_scale, 32, MAX_SIDE))
        self._scale, self._centre = side / (2 * radius), (side - 1) / 2
        rays = self._rays(np.stack(np.meshgrid(np.arange(side), np.arange(side)), -1))
        spots = self._spots(rays)
        self._off_axis = np.where(np.isnan(spots[..., 0]), np.inf, np.arccos(rays[..., 2])).astype(np.float32)
        self._view_spots = np.nan_to_num(spots).astype(np.float32)

    def __call__(self, image: ByteArray | None) -> Features:
        """None are found in an image that is missing, black or covered."""
        if image is None:
            return NO_FEATURES
        if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
            raise InputError(f"{self._camera.name} is {image.dtype} {image.shape}; expected 8-bit grey or RGB")
        self._camera.check_size(image.shape[1], image.shape[0])
        lit = (self._off_axis < self._eye.field(image)).view(np.uint8)
        if not lit.any():
            return NO_FEATURES
        sift = cv2.SIFT.create(MAX_FEATURES, contrastThreshold=CONTRAST)
        inside = cv2.erode(lit, np.ones((2 * EDGE_PX + 1,) * 2, np.uint8))
        points, descriptors = sift.detectAndCompute(self._view(image, lit), inside)
        if not points:
            return NO_FEATURES
        rays = self._rays(np.array([point.pt for point in points]) - SIFT_SHIFT_PX)
        roots = np.sqrt(descriptors / descriptors.sum(1, keepdims=True).clip(1))  # RootSIFT
        bold = np.array([point.response > BOLD for point in points])
        return Features(self._spots(rays), rays, bold, roots)

    def _view(self, image: ByteArray, lit: ByteArray) -> Array:
        grey: Array = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
        shrink = FINEST * self._scale / self._image_scale * self._camera.width / grey.shape[1]
        if shrink < 1:
            size = round(shrink * grey.shape[1]), round(shrink * grey.shape[0])
            grey = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        view = remap(grey, self._view_spots * np.array(grey.shape[::-1], np.float32) - 0.5, cv2.INTER_CUBIC)
        return np.where(lit, view, np.median(view[lit > 0]).astype(np.uint8))

    def _rays(self, view_pixels: Array) -> FloatArray:
        plane = (view_pixels - self._centre) / (2 * self._scale)  # tan(angle / 2) from the axis
        square = (plane**2).sum(-1, keepdims=True)
        return np.concatenate([2 * plane, 1 - square], -1) / (1 + square)

    def _spots(self, rays: FloatArray) -> FloatArray:
        return (self._camera.project(rays) + 0.5) / (self._camera.width, self._camera.height)


def usable_field(camera: Camera) -> float:
    """The widest angle from the axis that the check looks at."""
    return float(USUAL_FIELD if camera.max_angle == np.pi else MAX_FIELD)


def rays_at(camera: Camera, spots: FloatArray) -> FloatArray:
    """What these places in an image would see, had this camera taken it. Its mask plays no part."""
    return camera.lens.unproject(spots * (camera.width, camera.height) - 0.5)
