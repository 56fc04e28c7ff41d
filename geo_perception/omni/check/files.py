"""A check as files: figures, pictures and the refined calibration."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from geo_perception.arrays import ByteArray
from geo_perception.atomic import write_text
from geo_perception.geometry import Rig
from geo_perception.io import save_rig
from geo_perception.io.images import write_image
from geo_perception.omni.check.checking import RigCheck
from geo_perception.omni.check.epipolar import median_error
from geo_perception.omni.check.matching import Matches
from geo_perception.omni.check.pictures import Views, coverage_picture, epipolar_picture, overlap_picture, sphere_share
from geo_perception.omni.check.refinement import turns_between

REFINED_RIG = "refined_rig.yaml"


def write_check(out: Path, check: RigCheck, images: Sequence[ByteArray | None], **more: Any) -> dict[str, Any]:
    """The pictures show the frame `images`. Gives the figures, which end with `more`."""
    if check.refined:
        save_rig(check.refined, out / REFINED_RIG)
    else:
        (out / REFINED_RIG).unlink(missing_ok=True)  # an earlier run's would pass for this one's
    views = Views(check.rig, images)
    write_image(out / "coverage.png", coverage_picture(views))
    write_image(out / "overlap.png", overlap_picture(views))
    write_image(out / "epipolar.png", epipolar_picture(views, check))
    figures = _figures(check, views) | more
    write_text(out / "check.json", json.dumps(figures, indent=1))
    return figures


def _figures(check: RigCheck, views: Views) -> dict[str, Any]:
    def errors(matches: Matches) -> dict[str, Any]:
        before, after = (_error_deg(rig, matches) for rig in (check.rig, check.refined))
        return {"matches": len(matches), "error_deg": before, "refined_error_deg": after}

    rig, count = check.rig, views.seen.sum(0)
    turns = turns_between(rig.rig_from_camera, (check.refined or rig).rig_from_camera)
    cameras = [
        {
            "name": camera.name,
            "coverage": round(sphere_share(views.seen[k]), 4),
            "turn_deg": _degrees(float(np.linalg.norm(turns[k]))) if check.refined else None,
            **errors(check.matches[check.matches.of(k)]),
        }
        for k, camera in enumerate(rig.cameras)
    ]
    pairs = [
        {
            "cameras": [rig.cameras[k].name for k in pair],
            "overlap": round(views.overlap(pair), 4),
            **errors(check.matches[check.matches.between(pair)]),
        }
        for pair in combinations(range(len(rig.cameras)), 2)
    ]
    return {
        "verdict": check.verdict,
        "findings": [asdict(finding) for finding in check.findings],
        "changed": check.changed,
        **errors(check.matches),
        "held_out_error_deg": _degrees(check.held_out_error),
        "seen_by_one_or_more": round(sphere_share(count >= 1), 4),
        "seen_by_two_or_more": round(sphere_share(count >= 2), 4),
        "cameras": cameras,
        "pairs": pairs,
    }


def _error_deg(rig: Rig | None, matches: Matches) -> float | None:
    return _degrees(median_error(rig.rig_from_camera, matches)) if rig and len(matches) else None


def _degrees(radians: float | None) -> float | None:
    return None if radians is None else round(float(np.degrees(radians)), 4)
