"""Which sets to search, when to sample, and when to stop."""

import math
import time
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from geo_perception.arrays import Array
from geo_perception.robust.kernels.problem import ESSENTIAL, FUNDAMENTAL, HOMOGRAPHY, SAMPLE_SIZES, Problem
from geo_perception.robust.kernels.refinement import polish, tune
from geo_perception.robust.kernels.residuals import squared_errors, within
from geo_perception.robust.kernels.sampling import sample
from geo_perception.robust.kernels.search import search
from geo_perception.robust.kernels.solvers import solve
from geo_perception.robust.verdict import Support


class Effort(NamedTuple):
    """Numbers of samples. They differ because a sample costs 1, 2 and 8 µs for H, F and E."""

    first: int  # in the first round; each later round doubles the total
    patience: int  # after these, a model that beats chance is taken even if a better one can't be ruled out
    rival: int  # among the matches that the best model leaves
    inner_rounds: int
    inner: int  # in each round, among the best model's own matches
    inner_extra: int  # matches beyond the fewest, which steady such a sample


EFFORTS = (Effort(32, 512, 16, 1, 16, 0), Effort(32, 256, 24, 4, 8, 3), Effort(24, 96, 12, 2, 8, 3))
# The search's stride and smallest set, as shares of its matches, and how good a step must be to earn a refit.
PAPER_SEARCH, QUICK_SEARCH = (0.03, 0.2, 0.0), (0.3, 0.4, 0.7)
FIRST_PREFIX = 32
LONGEST_ROUND, MAX_SAMPLES = 512, 4096
CERTAINTY = 3.0  # samples of inliers alone that should have been drawn by now: 95% sure of one
TUNED = 2  # models of each round
# Noise narrows the threshold to this many deviations, and by no more than this factor.
DEVIATIONS, NARROWEST = 3.0, 0.15
INNER_REACH, PLANE_REACH = 5.0, 2.0  # in thresholds
PLANE_SAMPLES, FIRST_PAIRS, MAX_PAIRS = 16, 48, 1024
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
        self._effort = EFFORTS[problem.kind]
        self._all, self._needed = np.arange(problem.points.shape[1]), SAMPLE_SIZES[problem.kind]

    @property
    def in_time(self) -> bool:
        return time.perf_counter() < self.deadline

    @property
    def squares(self) -> Array:
        return squared_errors(self.problem, self.model)

    def paper(self) -> None:
        """The search alone, on all matches. Under outliers a free F moves more smoothly than E, so E tries both."""
        self._search(self._all, PAPER_SEARCH)
        if self.problem.kind == ESSENTIAL and len(self._all) > SAMPLE_SIZES[FUNDAMENTAL]:
            free = self.problem._replace(kind=FUNDAMENTAL)
            inliers = within(squared_errors(free, search(free, self._all, *PAPER_SEARCH)[1]), 1.0)
            if len(inliers) > self._needed:
                self._tune(solve(self.problem, inliers))

    def explore(self) -> None:
        """Find the structure with the most support."""
        self._pursue(self._all)
        # Outliers that move together can head the ranking. Then the better model is among what theirs leaves.
        for _ in range(3):
            before, rest = self.score, np.flatnonzero(self.squares > INNER_REACH**2)
            if len(rest) <= max(before, 2 * self._needed) or not self.in_time:
                break
            self._sample(rest, prefixes(FIRST_PREFIX // 2, len(rest), self._effort.rival), keep=1)
            if self.score < 1.1 * before:
                break

    def narrow(self) -> None:
        """Tighten the threshold: under a loose one, wrong epipolar geometries score alike and nearby planes merge."""
        squares = self.squares
        inliers = squares[squares < 1]
        if len(inliers) < 3 * self._needed:
            return
        if self.problem.kind == HOMOGRAPHY:
            factor = 0.5  # its errors come more from surfaces that aren't quite flat than from noise
        else:
            factor = min(max(DEVIATIONS * math.sqrt(np.sort(inliers)[len(inliers) // 2]) / 0.6745, NARROWEST), 1)
        self.problem = self.problem._replace(metric=self.problem.metric * factor**2)
        self.score, self.model = tune(self.problem, self.model, 0.0)

    def sharpen(self) -> None:
        """Look for a better optimum close by, which a plane or a narrow view can hide."""
        beyond_plane = self._leave_plane() if self.problem.kind == FUNDAMENTAL and self.in_time else None
        for _ in range(self._effort.inner_rounds):
            near = within(self.squares, INNER_REACH)
            if len(near) > self._needed + self._effort.inner_extra and self.in_time:
                self._sample(near, np.full(self._effort.inner, len(near)), TUNED, self._effort.inner_extra)
        # A plane's noise can favour a wrong F by more than a few matches off it are worth; those decide all the same.
        if beyond_plane is not None and Support(self.problem, self.model).lacks_parallax(self.parallax):
            candidate = polish(self.problem, beyond_plane, 2.0, 1.0, 3)
            if not Support(self.problem, candidate).lacks_parallax(self.parallax):
                self.model = candidate

    @property
    def parallax(self) -> Array:
        return self._plane[1]

    @cached_property
    def _plane(self) -> tuple[Array, Array]:
        return dominant_plane(self.problem, self.model)

    def _leave_plane(self) -> Array | None:
        """Sample epipoles from the matches off the dominant plane, and give the model that most of those support."""
        beyond, drawn = np.flatnonzero(self.parallax > 3 * PLANE_REACH), np.empty(0, np.int64)
        kind, points, singles, metric = self.problem
        off, models = Problem(kind, points.take(beyond, 1), singles.take(beyond, 1), metric), []
        while len(beyond) > 3 and len(drawn) < MAX_PAIRS and self.in_time:
            sizes = prefixes(10, len(beyond), max(FIRST_PAIRS, len(drawn)))
            models += [*(found := sample(off, self._all, sizes, self.samples, 0, self._plane[0], TUNED))]
            self._tune(found)
            drawn, self.samples = np.concatenate([drawn, sizes]), self.samples + len(sizes)
            if self._certain(beyond, drawn, 2):
                break
        return max(models, key=lambda model: len(within(squared_errors(off, model), 1.0)), default=None)

    def _pursue(self, pool: Array) -> None:
        """Search ever longer prefixes, with ever more samples between, until the best model is convincing."""
        prefix, count, drawn = FIRST_PREFIX, self._effort.first, np.empty(0, np.int64)
        while len(drawn) < MAX_SAMPLES and (self.in_time or not len(drawn)):
            if prefix < 4 * len(pool) or prefix == FIRST_PREFIX:
                self._search(pool[:prefix], QUICK_SEARCH)
            longest = len(pool) if len(drawn) else max(len(pool) // 2, min(len(pool), FIRST_PREFIX))
            sizes = prefixes(FIRST_PREFIX // 2, longest, count)
            self._sample(pool, sizes)
            drawn = np.concatenate([drawn, sizes])
            if self._certain(pool, drawn, self._needed):
                return
            if len(drawn) >= self._effort.patience and Support(self.problem, self.model).is_convincing():
                return
            prefix, count = 4 * prefix, min(len(drawn), LONGEST_ROUND)

    def _certain(self, pool: Array, drawn: Array, size: int) -> bool:
        """Whether samples of this size, from these prefixes of the pool, would have found the best model by now."""
        # A model always fits its own sample, so those matches say nothing of how clean a prefix is.
        others = np.maximum((self.squares[pool] < 1).cumsum()[drawn - 1] - size, 0)
        return bool(((others / np.maximum(drawn - size, 1)) ** size).sum() > CERTAINTY)

    def _search(self, subset: Array, settings: tuple[float, float, float]) -> None:
        self.searches += 1
        self._offer(*search(self.problem, subset, *settings))

    def _sample(self, pool: Array, sizes: Array, keep: int = TUNED, extra: int = 0) -> None:
        self._tune(sample(self.problem, pool, sizes, self.samples, extra, NO_PLANE, keep))
        self.samples += len(sizes)

    def _tune(self, models: Array) -> None:
        for model in models:
            self._offer(*tune(self.problem, model, self.score))

    def _offer(self, score: float, model: Array) -> None:
        if score > self.score:
            self.score, self.model = score, model


def dominant_plane(problem: Problem, model: Array) -> tuple[Array, Array]:
    """The homography that explains most of an F's inliers, and each match's distance from it, in thresholds."""
    inliers = within(squared_errors(problem, model), 1.0)
    planar = problem._replace(kind=HOMOGRAPHY, metric=problem.metric * PLANE_REACH**2)
    sizes = np.full(PLANE_SAMPLES * (len(inliers) > SAMPLE_SIZES[HOMOGRAPHY]), len(inliers))
    found = sample(planar, inliers, sizes, 0, 0, NO_PLANE, 1)
    if not len(found):
        return NO_PLANE, np.zeros(problem.points.shape[1])
    plane = tune(planar, found[0], 0.0)[1]
    return plane, PLANE_REACH * np.sqrt(squared_errors(planar, plane), dtype=np.float64)
