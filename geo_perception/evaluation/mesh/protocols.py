"""Middlebury's, DTU's and Tanks and Temples' ways to compare two surfaces in one frame, each with its own masks."""

import math
from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.options import MAX_SAMPLES
from geo_perception.evaluation.mesh.scores import mean_under
from geo_perception.evaluation.mesh.surface import Places, Surface
from geo_perception.evaluation.mesh.thinning import spaced, voxel_means
from geo_perception.io.meshes import Mesh
from geo_perception.io.regions import HalfSpace, Prism, VoxelMask

_RIM = 1e-6  # a patch must be nearer than the truth by this share, as the two meet at the hole's rim


@dataclass(frozen=True, eq=False)
class Measured:
    """Points of one surface, and their way to the other."""

    points: FloatArray  # (N, 3)
    signed: FloatArray  # (N,)
    nearest: Places

    @property
    def distances(self) -> FloatArray:
        return np.abs(self.signed)


def measure(points: FloatArray, other: Surface) -> Measured:
    return Measured(points, *other.nearest(points))


def even_points(surface: Surface, samples: int, spacing: float) -> FloatArray:
    """All of a cloud. Of a mesh, one point for each square of `spacing`, but no fewer than `samples`."""
    if surface.mesh.is_cloud:
        return surface.mesh.vertices
    wanted = float(surface.areas.sum()) / spacing / spacing if spacing else 0.0
    if wanted > MAX_SAMPLES:
        raise InputError(f"a spacing of {spacing:g} takes {wanted:.2g} samples; the limit is {MAX_SAMPLES:,}, widen it")
    return surface.points(surface.sample(max(samples, math.ceil(wanted))))


def unjudged(
    result: Measured, truth: Surface, patches: Surface | None, min_confidence: float
) -> tuple[BoolArray, BoolArray]:
    """Middlebury: the points whose nearest is on a filled hole, and the others whose nearest is doubtful."""
    on_hole, doubtful = np.zeros((2, len(result.points)), bool)
    if patches is not None:
        on_hole = patches.distances(result.points) < (1 - _RIM) * result.distances
    if truth.mesh.confidence is not None:
        doubtful = ~(truth.blend(truth.mesh.confidence, result.nearest) >= min_confidence) & ~on_hole
    return on_hole, doubtful


@dataclass(frozen=True)
class Chamfer:
    to_truth: float | None  # DTU's "accuracy"; None if every distance is cut off
    to_result: float | None  # its "completeness"
    result_points: int  # inside the masks
    truth_points: int
    spacing: float | None
    cutoff: float | None

    @property
    def mean(self) -> float | None:
        return None if self.to_truth is None or self.to_result is None else (self.to_truth + self.to_result) / 2


def chamfer(
    result: Surface,
    there: Measured,
    back: Measured,
    spacing: float,
    cutoff: float,
    observed: VoxelMask | None,
    above_table: HalfSpace | None,
) -> Chamfer:
    """DTU: a result that is a cloud is thinned, but the truth is taken as it is. Zero turns a length off."""
    to_truth, to_result = there.distances, back.distances
    counted = _inside(observed, there.points, "the result", "the DTU mask")
    if spacing and result.mesh.is_cloud:
        kept = spaced(result, spacing)
        counted &= kept
        lost = ~kept[back.nearest.element]
        to_result[lost] = Surface(Mesh(there.points[kept])).distances(back.points[lost])
    to_truth = to_truth[counted]
    to_result = to_result[_inside(above_table, back.points, "the truth", "the space above the DTU plane")]
    means = mean_under(to_truth, cutoff or math.inf), mean_under(to_result, cutoff or math.inf)
    return Chamfer(*means, len(to_truth), len(to_result), spacing or None, cutoff or None)


def precision_and_recall(
    result: Surface, truth: Surface, there: Measured, back: Measured, threshold: float, crop: Prism | None
) -> tuple[float, float]:
    """Tanks and Temples: both sides are cropped, and a cloud is averaged in cubes of half the threshold."""
    sides = []
    for surface, measured, name in ((result, there, "the result"), (truth, back, "the truth")):
        inside = _inside(crop, measured.points, name, "the crop volume")
        points = measured.points[inside]
        if surface.mesh.is_cloud:
            points = voxel_means(points, threshold / 2)
            surface = Surface(Mesh(points))
        sides.append((surface, points, measured.distances[inside]))
    unchanged = not (result.mesh.is_cloud or truth.mesh.is_cloud)
    precision, recall = (
        float(np.mean(known < threshold)) if unchanged else other.share_within(points, threshold)
        for (_, points, known), (other, _, _) in (sides, sides[::-1])
    )
    return precision, recall


def _inside(region: VoxelMask | HalfSpace | Prism | None, points: FloatArray, name: str, where: str) -> BoolArray:
    inside = np.ones(len(points), bool) if region is None else region.contains(points)
    if not inside.any():
        raise InputError(f"no point of {name} is inside {where}; is it this scene's, and in the truth's unit?")
    return inside
