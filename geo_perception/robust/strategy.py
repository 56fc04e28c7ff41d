"""Which sets to search, when to sample, and when to stop."""

import math
import time
from functools import lru_cache

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import FUNDAMENTAL, HOMOGRAPHY, SAMPLE_SIZES, Problem
from geo_perception.robust.kernels.refinement import tune
from geo_perception.robust.kernels.residuals import squared_errors, within
from geo_perception.robust.kernels.sampling import sample
from geo_perception.robust.kernels.search import search
from geo_perception.robust.verdict import Support

# The search's stride and smallest set, as shares of its matches, and how good a step must be to earn a refit.
PAPER_SEARCH, QUICK_SEARCH = (0.03, 0.2, 0.0), (0.2, 0.3, 0.7)
FIRST_PREFIX = 32
FIRST_ROUND, LONGEST_ROUND, MAX_SAMPLES = 32, 512, 8192
PATIENCE = 512  # samples, after which a model that beats chance is taken even if a better can't be ruled out
CERTAINTY = 3.0  # samples of inliers alone that should have been drawn by now: 95% sure of one
TUNED = 2  # models of each round
# Noise narrows the threshold to this many deviations, and by no more than this factor.
DEVIATIONS, NARROWEST = 3.0, 0.15
INNER_REACH, INNER_ROUNDS, INNER_SAMPLES = 5.0, (1, 3, 3), 8  # rounds for H, F and E
INNER_EXTRA, INNER_GAIN = 3, 0.0
PLANE_REACH, PLANE_SAMPLES, PARALLAX_SAMPLES = 2.0, 16, 48
NO_PLANE = np.empty(0)


@lru_cache(maxsize=32)
def _ramp(count: int) -> Array:
    return np.linspace(0, 1, count)


def prefixes(first: int, last: int, count: int) -> Array:
    """Sizes that grow evenly in proportion."""
    first = min(first, last)
    return (first * (last / first) ** _ramp(count) + 0.5).astype(np.int64)


class Strategy:
    """The best model so far, and the stages that try to better it."""

    def __init__(self, problem: Problem, deadline: float) -> None:
        self.problem, self.deadline = problem, deadline
        self.score, self.model = 0.0, np.zeros(9)
        self.searches = self.samples = 0
        self._all, self._needed = np.arange(problem.points.shape[1]), SAMPLE_SIZES[problem.kind]

    @property
    def in_time(self) -> bool:
        return time.perf_counter() < self.deadline

    @property
    def squares(self) -> Array:
        return squared_errors(self.problem, self.model)

    def paper(self) -> None:
        self._search(self._all, PAPER_SEARCH)

    def explore(self) -> None:
        """Find the structure with the most support."""
        self._pursue(self._all)
        # Outliers that move together can head the ranking. Then the better model is among what theirs leaves.
        for _ in range(3):
            before, rest = self.score, np.flatnonzero(self.squares > INNER_REACH**2)
            if len(rest) <= max(before, 2 * self._needed) or not self.in_time:
                break
            self._sample(rest, prefixes(FIRST_PREFIX // 2, len(rest), FIRST_ROUND // 2), keep=1)
            if self.score < 1.1 * before:
                break

    def narrow(self) -> None:
        """Fit the threshold to the inliers' noise: under a loose one, many wrong epipolar geometries score alike."""
        squares = self.squares
        inliers = np.sort(squares[squares < 1])
        if self.problem.kind != HOMOGRAPHY and len(inliers) >= 3 * self._needed:
            factor = min(max(DEVIATIONS * math.sqrt(inliers[len(inliers) // 2]) / 0.6745, NARROWEST), 1)
            self.problem = self.problem._replace(metric=self.problem.metric * factor**2)
            self.score, self.model = tune(self.problem, self.model, 0.0)

    def sharpen(self) -> None:
        """Look for a better optimum close by, which a plane or a narrow view can hide."""
        if self.problem.kind == FUNDAMENTAL and self.in_time:
            plane, parallax = dominant_plane(self.problem, self.model)
            beyond = np.flatnonzero(parallax > 2 * PLANE_REACH)
            if len(beyond) > 3:
                self._sample(beyond, prefixes(10, len(beyond), PARALLAX_SAMPLES), plane, TUNED + 1)
        for _ in range(INNER_ROUNDS[self.problem.kind]):
            near = within(self.squares, INNER_REACH)
            if len(near) <= self._needed + INNER_EXTRA or not self.in_time:
                break
            before = self.score
            self._sample(near, np.full(INNER_SAMPLES, len(near)), extra=INNER_EXTRA)
            if self.score < INNER_GAIN * before:
                break

    def _pursue(self, pool: Array) -> None:
        """Search ever longer prefixes, with ever more samples between, until the best model is convincing."""
        prefix, count, drawn = FIRST_PREFIX, FIRST_ROUND, np.empty(0, np.int64)
        while len(drawn) < MAX_SAMPLES and (self.in_time or not len(drawn)):
            if prefix < 4 * len(pool) or prefix == FIRST_PREFIX:
                self._search(pool[:prefix], QUICK_SEARCH)
            longest = len(pool) if len(drawn) else max(len(pool) // 2, min(len(pool), FIRST_PREFIX))
            sizes = prefixes(FIRST_PREFIX // 2, longest, count)
            self._sample(pool, sizes)
            drawn = np.concatenate([drawn, sizes])
            # A model always fits its own sample, so those matches say nothing of how clean a prefix is.
            others = np.maximum(np.cumsum(self.squares[pool] < 1)[drawn - 1] - self._needed, 0)
            if ((others / np.maximum(drawn - self._needed, 1)) ** self._needed).sum() > CERTAINTY:
                return
            if len(drawn) >= PATIENCE and Support(self.problem, self.model).is_convincing():
                return
            prefix, count = 4 * prefix, min(len(drawn), LONGEST_ROUND)

    def _search(self, subset: Array, settings: tuple[float, float, float]) -> None:
        self.searches += 1
        self._offer(*search(self.problem, subset, *settings))

    def _sample(self, pool: Array, sizes: Array, plane: Array = NO_PLANE, keep: int = TUNED, extra: int = 0) -> None:
        self._offer(*sample(self.problem, pool, sizes, self.samples, extra, plane, keep, self.score))
        self.samples += len(sizes)

    def _offer(self, score: float, model: Array) -> None:
        if score > self.score:
            self.score, self.model = score, model


def dominant_plane(problem: Problem, model: Array) -> tuple[Array, Array]:
    """The homography that explains most of an F's inliers, and each match's distance from it, in thresholds."""
    inliers = within(squared_errors(problem, model), 1.0)
    if len(inliers) <= SAMPLE_SIZES[HOMOGRAPHY]:
        return NO_PLANE, np.zeros(problem.points.shape[1])
    planar = problem._replace(kind=HOMOGRAPHY, metric=problem.metric * PLANE_REACH**2)
    plane = sample(planar, inliers, np.full(PLANE_SAMPLES, len(inliers)), 0, 0, NO_PLANE, 1, 0.0)[1]
    return plane, PLANE_REACH * np.sqrt(squared_errors(planar, plane), dtype=np.float64)
