"""The lens models. Each maps a unit ray (x, y, z) to the image plane, behind the camera too where it can."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.polynomial.polynomial import polyval

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry.lens import Lens, Plane


@dataclass(frozen=True)
class Pinhole(Lens):
    """Perspective, with OpenCV's distortion: radtan, plumb_bob and rational_polynomial."""

    distortion: Sequence[float] = ()  # k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4; the rest are zero

    def _check(self) -> None:
        _check_count("distortion", self.distortion, (0, 4, 5, 8, 12))

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        return _distort(*_divide(x, y, z), self.distortion)


@dataclass(frozen=True)
class KannalaBrandt(Lens):
    """Equidistant, kb4, OpenCV's fisheye: r = t + k1 t³ + k2 t⁵ + k3 t⁷ + k4 t⁹ at the angle t from the axis."""

    k: Sequence[float] = (0.0, 0.0, 0.0, 0.0)

    def _check(self) -> None:
        _check_count("k", self.k, (4,))

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        angle, cos, sin = _polar(x, y, z)
        radius = angle * polyval(angle * angle, (1, *self.k))
        return radius * cos, radius * sin


@dataclass(frozen=True)
class Mei(Lens):
    """The unified model, Kalibr's omni: a pinhole `xi` behind the centre of the unit sphere."""

    xi: float
    distortion: Sequence[float] = ()  # k1, k2, p1, p2, and optionally k3

    def _check(self) -> None:
        _check_range("xi", self.xi, -0.99, np.inf)
        _check_count("distortion", self.distortion, (0, 4, 5))

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        return _distort(*_divide(x, y, z + self.xi), self.distortion)


@dataclass(frozen=True)
class ExtendedUnified(Lens):
    """EUCM. With beta = 1 it is Basalt's ucm."""

    alpha: float
    beta: float = 1.0

    def _check(self) -> None:
        _check_range("alpha", self.alpha, 0, 1)
        _check_range("beta", self.beta, 0, np.inf)

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        distance = np.sqrt(self.beta * (x * x + y * y) + z * z)
        return _divide(x, y, self.alpha * distance + (1 - self.alpha) * z)


@dataclass(frozen=True)
class DoubleSphere(Lens):
    xi: float
    alpha: float

    def _check(self) -> None:
        _check_range("xi", self.xi, -1, np.inf)
        _check_range("alpha", self.alpha, 0, 1)

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        shifted = z + self.xi
        distance = np.sqrt(x * x + y * y + shifted * shifted)
        return _divide(x, y, self.alpha * distance + (1 - self.alpha) * shifted)


@dataclass(frozen=True)
class FieldOfView(Lens):
    """Devernay and Faugeras's model: r = atan(2 tan(w / 2) tan t) / w."""

    w: float

    def _check(self) -> None:
        _check_range("w", self.w, -3.14, 3.14)

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        w = max(abs(self.w), 1e-6)  # even in w, and a pinhole in the limit
        gain = 2 * np.tan(w / 2)
        angle, cos, sin = _polar(gain * x, gain * y, z)
        return angle / w * cos, angle / w * sin


@dataclass(frozen=True)
class WoodScape(Lens):
    """r = k1 t + k2 t² + ... in pixels, so fx and fy only stretch the image."""

    fx: float = field(default=1.0, kw_only=True)
    fy: float = field(default=1.0, kw_only=True)
    k: Sequence[float]

    def _check(self) -> None:
        if not self.k or self.k[0] <= 0:
            raise InputError(f"the lens's k is {list(self.k)}; expected a positive first coefficient")

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        angle, cos, sin = _polar(x, y, z)
        radius = angle * polyval(angle, self.k)
        return radius * cos, radius * sin


@dataclass(frozen=True)
class OCamCalib(Lens):
    """Scaramuzza's model: (a, b), in pixels, sees the ray (a, b, -poly(radius)). cx is the column, cy the row.

    The toolbox's inverse polynomial is only a fit to `poly`, pixels off at the rim, so `poly` itself is inverted.
    """

    fx: float = field(default=1.0, kw_only=True)
    fy: float = field(default=1.0, kw_only=True)
    poly: Sequence[float]  # ascending
    affine: Sequence[float] = (1.0, 0.0, 0.0)  # c, d, e: row = c b + d a, column = e b + a

    def _check(self) -> None:
        _check_count("affine", self.affine, (3,))
        if not self.poly or self.poly[0] == 0:
            raise InputError(f"the lens's poly is {list(self.poly)}; expected minus the focal length first")
        c, d, e = self.affine
        _check_range("affine determinant c - d e", c - d * e, 0.1, 10)

    @property
    def _pixel_from_plane(self) -> FloatArray:
        c, d, e = self.affine
        return super()._pixel_from_plane @ np.array([[1, e], [d, c]])

    @cached_property
    def _radius_table(self) -> tuple[FloatArray, FloatArray]:
        radii = np.linspace(0, 16 * abs(self.poly[0]), 16384)
        # Some tools write the polynomial with the opposite sign; either way, the centre looks forward.
        angles = np.arctan2(radii, np.sign(self.poly[0]) * polyval(radii, self.poly))
        count = 1 + int(np.logical_and.accumulate(np.diff(angles) > 0).sum())
        return angles[:count], radii[:count]

    def _to_plane(self, x: FloatArray, y: FloatArray, z: FloatArray) -> Plane:
        angle, cos, sin = _polar(x, y, z)
        radius = np.interp(angle, *self._radius_table, right=np.nan)
        return radius * cos, radius * sin


def _polar(x: FloatArray, y: FloatArray, z: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The angle from the axis, and the cosine and sine of the angle around it."""
    sideways = np.sqrt(x * x + y * y + 1e-300)
    return np.arctan2(sideways, z), x / sideways, y / sideways


def _divide(x: FloatArray, y: FloatArray, depth: FloatArray) -> Plane:
    scale = np.where(depth > 0, 1 / depth, np.nan)
    return x * scale, y * scale


def _distort(a: FloatArray, b: FloatArray, coefficients: Sequence[float]) -> Plane:
    if not any(coefficients):
        return a, b
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = *coefficients, *[0.0] * (12 - len(coefficients))
    r2 = a * a + b * b
    gain = 1 + r2 * (k1 + r2 * (k2 + r2 * k3))
    if k4 or k5 or k6:
        gain /= 1 + r2 * (k4 + r2 * (k5 + r2 * k6))
    gain += 2 * (p1 * b + p2 * a)
    return a * gain + r2 * (p2 + s1 + s2 * r2), b * gain + r2 * (p1 + s3 + s4 * r2)


def _check_count(name: str, values: Sequence[float], counts: tuple[int, ...]) -> None:
    if len(values) not in counts:
        raise InputError(f"the lens's {name} has {len(values)} numbers; expected {' or '.join(map(str, counts))}")


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"the lens's {name} is {value:g}; expected {low:g} to {high:g} (are the values in order?)")
