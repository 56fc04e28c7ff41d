"""WoodScape's JSON: one camera, posed on a vehicle with x forward, y left and z up."""

import re
from pathlib import Path

from geo_perception.geometry import Camera, WoodScape, pose_from_quaternion
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field


def recognises(document: Field) -> bool:
    return "intrinsic" in document and ("extrinsic" in document or "k1" in document["intrinsic"])


def read(document: Field, path: Path) -> Calibration:
    # The data set's files are named <frame>_<camera>.json.
    name = document["name"].text() if "name" in document else re.sub(r"^\d+_(?=[A-Za-z])", "", path.stem)
    camera = _camera(name, document["intrinsic"])
    extrinsic = document.get("extrinsic")
    if extrinsic is None:
        return Calibration([camera])
    pose = pose_from_quaternion(extrinsic["translation"].numbers(3), extrinsic["quaternion"].numbers(4))
    return Calibration([camera], [pose], body_frame=True)


def _camera(name: str, intrinsic: Field) -> Camera:
    if "model" in intrinsic:
        intrinsic["model"].choice({"radial_poly": None})
    width, height = intrinsic["width"].integer(), intrinsic["height"].integer()
    order = intrinsic["poly_order"].integer() if "poly_order" in intrinsic else 4
    k = [intrinsic[f"k{power}"].number() for power in range(1, order + 1)]
    right, down, aspect_ratio = intrinsic.numbers_at("cx_offset cy_offset aspect_ratio")
    lens = WoodScape((width - 1) / 2 + right, (height - 1) / 2 + down, k, fy=aspect_ratio)
    return Camera(name, lens, width, height)
