"""A rig and some of its frames in; a verdict, figures and a refined rig out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from geo_perception.arrays import ByteArray
from geo_perception.errors import InputError
from geo_perception.geometry import Rig
from geo_perception.omni.check import findings
from geo_perception.omni.check.arrangement import better_arrangements
from geo_perception.omni.check.epipolar import Misses, median_error, misses
from geo_perception.omni.check.features import Detector, Features
from geo_perception.omni.check.findings import Finding, Verdict
from geo_perception.omni.check.matching import Matches, verified_matches
from geo_perception.omni.check.membership import sort_cameras
from geo_perception.omni.check.refinement import refined_poses, turn_angles

TURNED = np.radians(0.6)  # against the other cameras; real rigs' own calibrations are refined by less
WORTHWHILE = 0.95  # of the error, on held-out matches, for the calibration to be changed at all
SIGNIFICANT = 3.0  # standard deviations, in a sign test of those matches
PATCH = np.radians(20)  # of a lone frame, held out as a whole


@dataclass(frozen=True, eq=False)
class RigCheck:
    rig: Rig
    findings: tuple[Finding, ...]  # the gravest first; none if all is well
    matches: Matches  # that the errors are measured on
    refined: Rig | None = (
        None  # `rig` itself if nothing fits better; None if turning can't mend it, or nothing is known
    )
    held_out_error: float | None = None  # radians: the median error of matches that the refinement had not seen

    @property
    def verdict(self) -> Verdict:
        return self.findings[0].verdict if self.findings else Verdict.FITS

    @property
    def changed(self) -> bool:
        return self.refined not in (None, self.rig)

    @property
    def error(self) -> float | None:
        """The calibration's median epipolar error in radians."""
        return median_error(self.rig.rig_from_camera, self.matches) if len(self.matches) else None


def check_rig(rig: Rig, frames: Iterable[Sequence[ByteArray | None]]) -> RigCheck:
    """Each frame has one 8-bit grey or RGB image for each camera, in the rig's order; None where there is none."""
    return check_features(rig, find_features(rig, frames))


def find_features(rig: Rig, frames: Iterable[Sequence[ByteArray | None]]) -> list[list[Features]]:
    detectors, found = [Detector(camera) for camera in rig.cameras], []
    for images in frames:
        if len(images) != len(detectors):
            raise InputError(f"there are {len(images)} images but the rig has {len(detectors)} cameras")
        found.append([detect(image) for detect, image in zip(detectors, images, strict=True)])
    return found


def check_features(rig: Rig, frames: Sequence[Sequence[Features]]) -> RigCheck:
    if not frames:
        raise InputError("there are no frames to check the rig on")
    names, verified = [camera.name for camera in rig.cameras], verified_matches(frames)
    if arrangements := better_arrangements(rig, verified):
        return RigCheck(rig, (findings.rearranged(names, arrangements),), verified)

    members = sort_cameras(rig, frames, verified)
    groups = {
        findings.contradicting: members.contradicting,
        findings.unrelated: members.unrelated,
        findings.unchecked: members.unchecked,
    }
    found = tuple(finding([names[k] for k in group]) for finding, group in groups.items() if group)
    if members.contradicting or members.unrelated or len(members.unchecked) == len(names):
        return RigCheck(rig, found, verified)

    before, after = misses(rig.rig_from_camera, members.matches), _held_out_misses(rig, members.matches)
    held_out_error = float(np.median(np.abs(after.across)))
    wins = np.sign(before.total - after.total).sum() / np.sqrt(len(members.matches))
    if np.median(after.total) > WORTHWHILE * np.median(before.total) or wins < SIGNIFICANT:
        return RigCheck(rig, found, members.matches, rig, held_out_error)
    checked = [k for k in range(len(names)) if k not in members.unchecked]
    angles = zip(checked, turn_angles(rig.rig_from_camera[checked], members.poses[checked]), strict=True)
    if turned := {names[k]: float(np.degrees(angle)) for k, angle in angles if angle > TURNED}:
        found = (findings.turned_by(turned), *found)
    return RigCheck(rig, found, members.matches, replace(rig, rig_from_camera=members.poses), held_out_error)


def _held_out_misses(rig: Rig, matches: Matches) -> Misses:
    """Each half's errors under a fit to the other: halves of the frames, or of a chequerboard if those are unequal."""
    half = np.unique(matches.frames, return_inverse=True)[1] % 2 == 0
    if not 0.2 < half.mean() < 0.8:
        half = np.floor(matches.rays[:, 0] / PATCH).sum(1) % 2 == 0
    first, second = (misses(refined_poses(rig.rig_from_camera, matches[rows]), matches) for rows in (half, ~half))
    return Misses(np.where(half, second.across, first.across), np.where(half, second.parallax, first.parallax))
