"""Bringing a result into the truth's frame, and refusing one that is clearly not there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.evaluation.mesh.icp import align_icp
from geo_perception.evaluation.mesh.mismatch import Mismatch, find_mismatch
from geo_perception.evaluation.mesh.motions import apply, moved
from geo_perception.evaluation.mesh.options import MeshOptions
from geo_perception.evaluation.mesh.photo import PhotoFit, align_photo
from geo_perception.evaluation.mesh.surface import Surface
from geo_perception.geometry import pose_from_matrix
from geo_perception.geometry.transforms import rotation_angle
from geo_perception.io.middlebury import PosedImage
from geo_perception.io.similarity import scale_of

_TRUSTED_PX = 1.0  # what Middlebury's own alignment left at most


@dataclass(frozen=True)
class Alignment:
    method: str
    truth_from_result: list[list[float]]  # from the result's file: the given scale and transform, then the alignment
    rotation_deg: float  # these three are the alignment's own part
    shift: float  # of the result's centre
    scale: float
    photo: PhotoFit | None


def place(
    result: Surface, truth: Surface, options: MeshOptions, transform: FloatArray | None, views: Sequence[PosedImage]
) -> tuple[Surface, Alignment, list[str]]:
    """The result in the truth's frame, how it got there, and any warnings."""
    if (options.align == "photo") != bool(views):
        raise InputError("--align photo and --images go together; give both or neither")
    given = (np.eye(4) if transform is None else transform) @ np.diag([*[options.scale] * 3, 1.0])
    result = moved(result, given)
    correction: FloatArray = np.eye(4)
    photo = None
    if options.align != "none":
        if options.motion == "rigid":
            _vetted(find_mismatch(result, truth, only_scale=True), options)
        correction = align_icp(result, truth, options.motion)
    if views:
        file_from_truth, photo = align_photo(truth, views, np.linalg.inv(correction @ given), options.motion)
        correction = np.linalg.inv(given @ file_from_truth)
    placed, scale = moved(result, correction), scale_of(correction)
    mismatch = find_mismatch(placed, truth)
    if mismatch and options.align != "none":
        advice = "check that they show one thing, or start nearer with --transform"
        mismatch = Mismatch(f"even when aligned, the result and the truth overlap little; {advice}", mismatch.certain)
    warnings = _vetted(mismatch, options)
    if photo and photo.reprojection_px > _TRUSTED_PX:
        warnings.append(f"the images still disagree by {photo.reprojection_px:.1f} px; check their poses")
    angle = float(np.degrees(rotation_angle(pose_from_matrix(0, correction[:3, :3] / scale))))
    shift = float(np.linalg.norm(apply(correction, result.centre) - result.centre))
    return placed, Alignment(options.align, (correction @ given).tolist(), angle, shift, scale, photo), warnings


def _vetted(mismatch: Mismatch | None, options: MeshOptions) -> list[str]:
    if mismatch and mismatch.certain and options.mismatch == "refuse":
        raise InputError(f"{mismatch.message} (--mismatch warn scores them as they are)")
    return [mismatch.message] if mismatch else []
