"""A whole evaluation: place the result, measure both ways, and give every figure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import BoolArray, FloatArray
from geo_perception.errors import InputError
from geo_perception.evaluation.mesh import protocols
from geo_perception.evaluation.mesh.holes import added_faces, capped_holes
from geo_perception.evaluation.mesh.options import DTU_CUTOFF_MM, DTU_SPACING_MM, THRESHOLD_SHARE, MeshOptions
from geo_perception.evaluation.mesh.placing import Alignment, place
from geo_perception.evaluation.mesh.protocols import Chamfer, Measured, even_points, measure, unjudged
from geo_perception.evaluation.mesh.scores import SignedDistances, harmonic_mean, holding, summarise_signed
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.io.calibration.fields import located
from geo_perception.io.meshes import Mesh, checked
from geo_perception.io.middlebury import PosedImage
from geo_perception.io.regions import HalfSpace, Prism, VoxelMask

_LOOSE_THRESHOLD, _TIGHT_THRESHOLD = 0.25, 1e-5  # of the truth's size; beyond them it is probably in another unit


@dataclass(frozen=True, eq=False)
class Masks:
    """What a benchmark leaves out, in the truth's frame."""

    filled: Mesh | None = None  # the truth with its holes filled, for accuracy
    observed: VoxelMask | None = None  # for Chamfer
    above_table: HalfSpace | None = None  # for Chamfer
    crop: Prism | None = None  # for the F-score


@dataclass(frozen=True)
class MeshScore:
    """Lengths are in the truth's unit, and shares run from 0 to 1."""

    accuracy: float
    completeness: float
    chamfer: float | None
    f_score: float
    precision: float
    recall: float
    threshold: float
    percentile: float
    signed: SignedDistances | None  # None for a truth that is a cloud without normals
    chamfer_parts: Chamfer
    vertices: int  # the result's
    on_filled_holes: int
    on_low_confidence: int
    truth_size: float
    alignment: Alignment
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class MeshEvaluation:
    score: MeshScore
    truth: Surface
    vertex_distances: FloatArray  # signed, of the vertices that accuracy counts
    there: Measured  # even points of the placed result, against the truth
    ignored: BoolArray  # those of them that accuracy's masks cover
    back: Measured  # even points of the truth, against the result


def score_mesh(
    result_mesh: Mesh,
    truth_mesh: Mesh,
    options: MeshOptions | None = None,
    masks: Masks | None = None,
    transform: FloatArray | None = None,
    views: Sequence[PosedImage] = (),
) -> MeshEvaluation:
    """`transform` takes the scaled result towards the truth. `views` are in the frame of `result_mesh`."""
    options, masks = options or MeshOptions(), masks or Masks()
    result, truth = _surface(result_mesh, "the result"), _surface(truth_mesh, "the truth")
    threshold = options.threshold or float(f"{THRESHOLD_SHARE * truth.size:.2g}")
    if threshold == 0:
        raise InputError("the truth is a single point, which gives no default threshold; give --threshold")
    patches = _patches(truth, options, masks.filled)
    result, alignment, warnings = place(result, truth, options, transform, views)

    is_dtu = masks.observed is not None
    spacing, cutoff = options.spacing or is_dtu * DTU_SPACING_MM, options.cutoff or is_dtu * DTU_CUTOFF_MM
    on_result, on_truth = (even_points(surface, options.samples, spacing) for surface in (result, truth))
    there, back = measure(on_result, truth), measure(on_truth, result)
    vertices = there if result.mesh.is_cloud else measure(result.mesh.vertices, truth)
    on_hole, doubtful = unjudged(vertices, truth, patches, options.min_confidence)
    ignored = on_hole | doubtful
    counted = vertices.signed[~ignored]
    if len(counted) == 0:
        raise InputError("every vertex is nearest to a filled hole or to doubtful truth; lower --min-confidence")
    if vertices is not there:
        ignored = np.logical_or(*unjudged(there, truth, patches, options.min_confidence))

    chamfer = protocols.chamfer(result, there, back, spacing, cutoff, masks.observed, masks.above_table)
    if chamfer.mean is None:
        warnings.append(f"there is no Chamfer distance, as no distance is under the cut-off of {cutoff:g}")
    precision, recall = protocols.precision_and_recall(result, truth, there, back, threshold, masks.crop)
    score = MeshScore(
        accuracy=holding(np.abs(counted), options.percentile),
        completeness=float(np.mean(back.distances <= threshold)),
        chamfer=chamfer.mean,
        f_score=harmonic_mean(precision, recall),
        precision=precision,
        recall=recall,
        threshold=threshold,
        percentile=options.percentile,
        signed=None if truth.mesh.is_cloud and truth.mesh.normals is None else summarise_signed(counted),
        chamfer_parts=chamfer,
        vertices=len(vertices.points),
        on_filled_holes=int(on_hole.sum()),
        on_low_confidence=int(doubtful.sum()),
        truth_size=truth.size,
        alignment=alignment,
        warnings=warnings + _threshold_warnings(threshold, truth),
    )
    return MeshEvaluation(score, truth, counted, there, ignored, back)


def _surface(mesh: Mesh, name: str) -> Surface:
    with located(name):
        surface = Surface(checked(mesh))
        if not (surface.mesh.is_cloud or surface.areas.any()):
            raise InputError("its faces have no area")
        return surface


def _patches(truth: Surface, options: MeshOptions, filled: Mesh | None) -> Surface | None:
    if filled is None and options.holes == "keep":
        return None
    if truth.mesh.is_cloud:
        raise InputError("the truth is a cloud, which has no holes to fill; leave out --holes and --filled")
    return capped_holes(truth) if filled is None else added_faces(truth, checked(filled))


def _threshold_warnings(threshold: float, truth: Surface) -> list[str]:
    if truth.size and not _TIGHT_THRESHOLD < threshold / truth.size < _LOOSE_THRESHOLD:
        return [f"the threshold is {threshold:g} and the truth {truth.size:.3g} across; is it in the truth's unit?"]
    if truth.mesh.is_cloud and len(truth.mesh.vertices) > 1 and truth.gap > threshold:
        return [f"the truth's points are {truth.gap:.2g} apart, more than the threshold; a right result scores poorly"]
    return []
