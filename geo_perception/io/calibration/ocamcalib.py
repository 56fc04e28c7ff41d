"""The calib_results.txt that Scaramuzza's OCamCalib toolbox exports: five rows of numbers between comments."""

import re
from pathlib import Path

from geo_perception.errors import InputError
from geo_perception.geometry import Camera, OCamCalib
from geo_perception.io.calibration.contents import Calibration
from geo_perception.io.calibration.fields import Field

_ROWS = ("poly", "inv_poly", "center", "affine", "image_size")


def recognises(text: str) -> bool:
    rows = _rows(text)
    return bool(rows) and len(rows[0]) > 2 and re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", rows[0][0]) is not None


def read(text: str, path: Path) -> Calibration:
    rows = _rows(text)
    if len(rows) != len(_ROWS):
        raise InputError(f"it has {len(rows)} rows of numbers; OCamCalib writes {len(_ROWS)}: {', '.join(_ROWS)}")
    return Calibration([camera(path.stem, Field(dict(zip(_ROWS, rows, strict=True))))])


def camera(name: str, entry: Field) -> Camera:
    """From the toolbox's fields, which put the row before the column and a count before each polynomial."""
    poly = entry["poly"].numbers()
    if not poly or poly[0] != len(poly) - 1:
        raise InputError(f"{entry['poly'].place} must start with the count of the coefficients that follow it")
    row, column = entry["center"].numbers(2)
    height, width = entry["image_size"].size()
    return Camera(name, OCamCalib(column, row, poly[1:], entry["affine"].numbers(3)), width, height)


def _rows(text: str) -> list[list[str]]:
    return [row for line in text.splitlines() if (row := line.partition("#")[0].split())]
