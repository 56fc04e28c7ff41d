"""Aligning the truth to posed images, so that the views agree on the colour of each point, as Middlebury does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_erosion, minimum_filter

from geo_perception.arrays import Array, ByteArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.motions import PARAMETERS, apply, step_of
from geo_perception.evaluation.mesh.splats import splat
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.evaluation.mesh.triangles import kernel
from geo_perception.io.meshes import Mesh
from geo_perception.io.middlebury import PosedImage

MAX_VIEWS, MAX_PIXELS = 48, 400_000_000
_OCCLUDERS, _PROBES, _FEWEST_PROBES = 100_000, 4000, 50
_BLURS_PX = (4.0, 2.0, 0.7)  # coarse to fine, which widens the basin to several pixels
_SWEEPS = 25
_SETTLED_PX = 0.005
_CELL_GAPS = 1.5  # a depth buffer's cell, in gaps between occluders, so that few cells on a surface are empty
_MARGIN_CELLS = 2  # from any outline, where a pixel mixes two surfaces
_HIDDEN_CELLS = 4  # a point this far behind its neighbourhood is hidden, or seen at a grazing angle


@dataclass(frozen=True)
class PhotoFit:
    views: int
    points: int  # that two or more views see
    colour_rms_before: float  # around each point's mean, in 8-bit levels
    colour_rms: float
    reprojection_px: float  # the median over the views of the image shift that would still improve the agreement
    max_reprojection_px: float


def align_photo(
    truth: Surface, views: Sequence[PosedImage], world_from_truth: FloatArray, motion: str
) -> tuple[FloatArray, PhotoFit]:
    """`world_from_truth`, refined from a start that is within a few pixels."""
    views = [views[index] for index in np.unique(np.linspace(0, len(views) - 1, MAX_VIEWS).round().astype(int))]
    images = [_in_colour(view, MAX_PIXELS // len(views)) for view in views]
    places = truth.sample(_OCCLUDERS)
    order = np.random.default_rng(0).permutation(len(places.element))
    points = truth.points(places)[order]
    confidence = np.ones(len(order)) if truth.mesh.confidence is None else truth.blend(truth.mesh.confidence, places)
    weights = np.nan_to_num(confidence[order[:_PROBES]]).clip(0)
    gap = Surface(Mesh(points)).gap or truth.size / _PROBES
    start = world_from_truth
    for blur in _BLURS_PX:
        blurred: list[Array] = [cv2.GaussianBlur(image, (0, 0), blur) for image in images]
        agreement = _Agreement(views, blurred, world_from_truth, points, weights, gap, blur)
        world_from_truth = _descend(agreement, world_from_truth, truth, PARAMETERS[motion], blur)
    shifts = agreement.shifts_px(world_from_truth)
    before, after = (agreement.cost(pose) ** 0.5 for pose in (start, world_from_truth))
    fit = PhotoFit(len(shifts), agreement.shared, before, after, float(np.median(shifts)), float(shifts.max()))
    return world_from_truth, fit


def _in_colour(view: PosedImage, most_pixels: int) -> ByteArray:
    image = view.read()
    if image.shape[0] * image.shape[1] > most_pixels:
        raise InputError(
            f"{view.path} is {image.shape[1]}x{image.shape[0]}, and the views may hold "
            f"{MAX_PIXELS // 10**6} megapixels together; list fewer of them"
        )
    return image if image.ndim == 3 else np.dstack([image] * 3)


class _Agreement:
    """How well the views agree on the probes' colours. Which view sees which probe is fixed, to keep that smooth."""

    def __init__(
        self,
        views: Sequence[PosedImage],
        images: Sequence[ByteArray],
        world_from_truth: FloatArray,
        points: FloatArray,
        weights: FloatArray,
        gap: float,
        blur: float,
    ) -> None:
        sights = [_visible(v, i, world_from_truth, points, gap, blur) for v, i in zip(views, images, strict=True)]
        seen = np.array([visible for visible, _ in sights])
        seen &= (seen.sum(0) > 1) & (weights > 0)
        self.shared = int(seen.any(0).sum())
        used = np.flatnonzero(seen.sum(1) >= _FEWEST_PROBES).tolist()
        if len(used) < 2:
            raise InputError(
                f"only {self.shared} of {len(weights)} points on the truth show in two images; "
                "the cameras must look at the surface, in the frame and unit of the result's file"
            )
        self.counts = seen[used].sum(0)
        self.views = [(images[index], views[index].projection, np.flatnonzero(seen[index])) for index in used]
        self.pixel = float(np.median([sights[index][1] for index in used]))  # its width on the truth
        self.probes, self.weights = points[:_PROBES], weights

    def cost(self, world_from_truth: FloatArray) -> float:
        """The sum of colour variance x views x confidence, over that of views x confidence."""
        sums, squares = self._moments(world_from_truth)
        spread = (squares - sums**2 / self.counts.clip(1)[:, None]).mean(1)
        return max(float(self.weights @ spread / (self.weights @ self.counts)), 0.0)

    def shifts_px(self, world_from_truth: FloatArray) -> FloatArray:
        """For each view, the length of one Lucas-Kanade step towards the mean of the others."""
        sums, shifts = self._moments(world_from_truth)[0], []
        for image, projection, rows in self.views:
            colours = []
            for x, y in ((0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)):
                shifted = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]]) @ projection @ world_from_truth
                total = np.zeros_like(sums)
                _gather(image, shifted, self.probes, rows, total, np.zeros_like(sums))
                colours.append(total[rows])
            own, right, left, down, up = colours
            others = (sums[rows] - own) / (self.counts[rows, None] - 1).clip(1)
            differences = (others - own) * (self.counts[rows, None] > 1)
            slopes = np.column_stack([(right - left).ravel(), (down - up).ravel()])
            shifts.append(np.linalg.norm(np.linalg.lstsq(slopes, differences.ravel(), rcond=None)[0]))
        return np.array(shifts)

    def _moments(self, world_from_truth: FloatArray) -> tuple[FloatArray, FloatArray]:
        sums, squares = np.zeros((2, len(self.probes), 3))
        for image, projection, rows in self.views:
            _gather(image, projection @ world_from_truth, self.probes, rows, sums, squares)
        return sums, squares


def _visible(
    view: PosedImage, image: ByteArray, world_from_truth: FloatArray, points: FloatArray, gap: float, blur: float
) -> tuple[Array, float]:
    """Which probes the view sees well, away from outlines; and a pixel's width on the truth."""
    projection = view.projection @ world_from_truth
    projected = apply(projection / np.linalg.norm(projection[2, :3]), points)  # so depth is in the truth's unit
    depths, size = projected[:, 2], np.array(image.shape[1::-1])
    pixels = projected[:, :2] / np.where(depths > 0, depths, np.nan)[:, None]
    inside = ((pixels >= 0) & (pixels <= size - 1)).all(1)
    seen = inside[:_PROBES].copy()
    if not seen.any():
        return seen, np.nan
    pixel = float(np.median(depths[inside])) / view.lens.fx
    cell_px = max(_CELL_GAPS * gap / pixel, blur, 1.0)
    columns, rows = (size / cell_px).astype(int) + 2
    front, _ = splat(pixels / cell_px, depths, (rows, columns), 1)
    interior = binary_erosion(np.isfinite(front), iterations=_MARGIN_CELLS + 1)
    front = minimum_filter(front, 2 * _MARGIN_CELLS - 1)
    x, y = np.rint(pixels[:_PROBES][seen] / cell_px).astype(int).T
    depth = depths[:_PROBES][seen]
    seen[seen] = interior[y, x] & (depth - front[y, x] < _HIDDEN_CELLS * cell_px * depth / view.lens.fx)
    return seen, pixel


def _descend(agreement: _Agreement, start: FloatArray, truth: Surface, unknowns: int, blur: float) -> FloatArray:
    """Coordinate descent. Each coordinate is scaled to move the surface by about a pixel."""
    pixel = agreement.pixel / truth.size
    per_px = np.array([pixel] * 3 + [4 * pixel] * 4)[:unknowns]  # a typical lever is a quarter of the size

    def pose(at: FloatArray) -> FloatArray:
        return start @ step_of(at * per_px, truth.centre, truth.size)

    def cost(at: FloatArray) -> float:
        return agreement.cost(pose(at))

    at: FloatArray = np.zeros(unknowns)
    value = cost(at)
    for _ in range(_SWEEPS):
        before = at
        for axis in np.eye(unknowns):
            at, value = _newton_step(cost, at, value, axis * blur / 2)
        if np.abs(at - before).max() < _SETTLED_PX * blur:
            break
        drift = at - before  # coupled coordinates creep along a valley, so search along it too
        at, value = _newton_step(cost, at, value, drift * blur / 2 / np.linalg.norm(drift))
    return pose(at)


def _newton_step(
    cost: Callable[[FloatArray], float], at: FloatArray, value: float, probe: FloatArray
) -> tuple[FloatArray, float]:
    """Along one line, by no more than two probes, and never uphill."""
    ahead, behind = cost(at + probe), cost(at - probe)
    slope, curvature = (ahead - behind) / 2, ahead + behind - 2 * value
    step = np.clip(-slope / curvature, -2, 2) if curvature > 0 else -np.sign(slope)
    for trial in (at + step * probe, at + step / 3 * probe):
        if (lower := cost(trial)) < value:
            return trial, lower
    return at, value


@kernel
def _gather(image: Array, projection: Array, points: Array, rows: Array, sums: Array, squares: Array) -> None:
    """Add the bilinear colour under each of these points to its sums."""
    height, width, _ = image.shape
    for row in rows:
        x, y, depth = projection[0, 3], projection[1, 3], projection[2, 3]
        for axis in range(3):
            x += projection[0, axis] * points[row, axis]
            y += projection[1, axis] * points[row, axis]
            depth += projection[2, axis] * points[row, axis]
        if not depth > 0:
            continue
        x, y = min(max(x / depth, 0.0), width - 1.0), min(max(y / depth, 0.0), height - 1.0)
        left, top = int(x), int(y)
        right, bottom, across, down = min(left + 1, width - 1), min(top + 1, height - 1), x - left, y - top
        for channel in range(3):
            upper = (1 - across) * image[top, left, channel] + across * image[top, right, channel]
            lower = (1 - across) * image[bottom, left, channel] + across * image[bottom, right, channel]
            colour = (1 - down) * upper + down * lower
            sums[row, channel] += colour
            squares[row, channel] += colour * colour
