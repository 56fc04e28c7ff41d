"""A rotation, translation and uniform scale, as a 4x4 matrix in a text file."""

from pathlib import Path

import numpy as np

from geo_perception.arrays import FloatArray
from geo_perception.errors import InputError
from geo_perception.geometry.transforms import rigid
from geo_perception.io.calibration.fields import Field, located
from geo_perception.io.calibration.syntax import read_text


def read_similarity(path: Path) -> FloatArray:
    """Sixteen numbers, row by row, as `numpy.savetxt` and CloudCompare write them."""
    with located(path):
        words = [word for line in read_text(path).splitlines() for word in line.partition("#")[0].split()]
        matrix = np.reshape(Field(words, "the matrix").numbers(16), (4, 4))
        scale = scale_of(matrix)
        if scale <= 0:
            raise InputError("the matrix mirrors or flattens; expected a rotation, a translation and one scale")
        stretch = np.diag([scale, scale, scale, 1])
        return rigid(matrix @ np.linalg.inv(stretch), "the matrix, without its scale,") @ stretch


def scale_of(similarity: FloatArray) -> float:
    return float(np.cbrt(np.linalg.det(similarity[:3, :3])))
