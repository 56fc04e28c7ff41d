"""What an estimate consists of."""

from dataclasses import dataclass
from enum import Enum

from geo_perception.arrays import BoolArray, FloatArray


class Status(str, Enum):
    OK = "ok"
    # A model is given, but the matches don't determine all of it.
    PLANAR_SCENE = "planar_scene"
    PURE_ROTATION = "pure_rotation"
    # No model is given.
    TOO_FEW_POINTS = "too_few_points"
    IDENTICAL_POINTS = "identical_points"
    COLLINEAR_POINTS = "collinear_points"
    NO_CONSENSUS = "no_consensus"

    def __str__(self) -> str:
        return self.value

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Status.OK: "a model was found",
    Status.PLANAR_SCENE: "one homography explains the inliers, so F is one of many that fit; use H or E",
    Status.PURE_ROTATION: "a rotation alone explains the inliers, so there is no translation to give",
    Status.TOO_FEW_POINTS: "there are too few finite matches: H needs 4, E 6 and F 8",
    Status.IDENTICAL_POINTS: "the matches repeat the same few points",
    Status.COLLINEAR_POINTS: "the matches that agree lie on one line",
    Status.NO_CONSENSUS: "no model has more support than chance would give",
}


@dataclass(frozen=True, eq=False)
class Fit:
    model: FloatArray | None  # (3, 3)
    inliers: BoolArray  # (N,), exactly the matches whose error is within the threshold
    errors: FloatArray  # (N,) in the threshold's unit; +Inf for a row that isn't finite, or with no model
    threshold: float
    status: Status
    R: FloatArray | None = None  # for E: X2 = R X1 + t
    t: FloatArray | None = None  # of unit length, or zero for a pure rotation
    searches: int = 0  # sets of matches that DS-SAC searched
    samples: int = 0  # minimal samples drawn
    seconds: float = 0.0
