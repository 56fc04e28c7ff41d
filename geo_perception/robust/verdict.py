"""Whether a model means anything: is its support better than chance, and does it pin the model down?"""

import math
from functools import cached_property

import numpy as np

from geo_perception.arrays import Array, FloatArray
from geo_perception.robust.kernels.problem import HOMOGRAPHY, SAMPLE_SIZES, Problem
from geo_perception.robust.kernels.residuals import squared_errors
from geo_perception.robust.kernels.support import chance_of_inlier, log_false_alarms, off_line, parallax_under

LOG_FALSE_ALARMS = math.log(0.01)  # allowed, for each of LEVELS
LEVELS = (1.0, 0.5, 0.25, 0.05, 0.002)  # thresholds; a few very exact matches are as telling as many rough ones
LINE_REACH = 2.0
FREE_OFF_LINE = (2, 4, 2)  # matches that H, F and E can still fit exactly, given any number on a line
PARALLAX_REACH = 4.0


class Support:
    def __init__(self, problem: Problem, model: Array) -> None:
        self.problem, self.squares = problem, squared_errors(problem, model)
        self.inliers = np.flatnonzero(self.squares < 1)
        self._dimensions = 2 if problem.kind == HOMOGRAPHY else 1
        self._model = model

    @cached_property
    def chance(self) -> float:
        return chance_of_inlier(self.problem, self._model)

    def beats_chance(self) -> bool:
        free = SAMPLE_SIZES[self.problem.kind]
        if len(self.squares) == len(self.inliers) == free:  # four points, which determine H with nothing to spare
            return True
        return any(
            log_false_alarms(
                len(self.squares), int((self.squares < level**2).sum()), free, self.chance * level**self._dimensions
            )
            < LOG_FALSE_ALARMS
            for level in LEVELS
        )

    def is_convincing(self) -> bool:
        return self.beats_chance() and not self.is_collinear(self.inliers)

    def is_collinear(self, subset: Array) -> bool:
        """Whether one line holds the subset, but for what chance explains."""
        beside = off_line(self.problem, subset, LINE_REACH)
        stray, free = int(beside[subset].sum()), FREE_OFF_LINE[self.problem.kind]
        if 3 * stray > len(subset) or (stray >= free and stray == beside.sum()):
            return False
        return (
            log_false_alarms(int(beside.sum()), int((self.squares[beside] < 1).sum()), free, self.chance)
            > LOG_FALSE_ALARMS
        )

    def lacks_parallax(self, parallax: FloatArray) -> bool:
        """Whether the inliers that are this far (in thresholds) from a plane or a rotation could be there by chance."""
        beyond = parallax > PARALLAX_REACH
        found = int((self.squares[beyond] < 1).sum())
        if 3 * found > len(self.inliers):
            return False
        # A match that is off by a length in a random direction points at the epipole about once in that length.
        chance = float(np.maximum(1 / parallax[beyond], self.chance).mean()) if found else 1.0
        return log_false_alarms(int(beyond.sum()), found, 2, chance) > LOG_FALSE_ALARMS


def rotation_alone(problem: Problem, inliers: Array, start: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The rotation that explains the inliers best with no translation, and each match's distance from it."""
    rotation = start
    for _ in range(3):
        parallax = parallax_under(problem, rotation)
        typical = np.sort(parallax[inliers])[len(inliers) // 2]
        if typical > 10 * PARALLAX_REACH:
            break
        rays = problem.singles[6:, inliers[parallax[inliers] <= 2.5 * typical]].astype(np.float64)
        u, _, vt = np.linalg.svd(rays[3:] @ rays[:3].T)
        rotation = (u * (1, 1, np.linalg.det(u @ vt))) @ vt
    return rotation, parallax
