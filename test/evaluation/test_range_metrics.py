import runpy
from dataclasses import asdict

import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.evaluation.range_metrics import score_points, score_range


def test_a_worked_example():
    truth = np.array([1, 2, 4, 5, np.inf, 0.2, np.nan])
    score = score_range(np.array([1, 2.5, np.nan, -np.inf, np.inf, 9, 9]), truth, 0.5)
    assert (score.points, score.coverage, score.bad3_pct, score.within_10_pct) == (5, 0.6, 60, 25)
    assert score.index_mae == pytest.approx(5 * 191 / 192 / 3)
    assert score.median_rel == pytest.approx(0.125)


def test_nothing_to_compare_is_refused():
    with pytest.raises(InputError, match="no point"):
        score_range(np.full(3, np.nan), np.ones(3), 0.5)


def test_points_score_as_with_the_reference_scorer(real_data):
    reference = runpy.run_path(str(real_data / "omni" / "score_omni.py"))["score_sparse"]
    points = np.load(real_data / "omni" / "omnimvs_itbt" / "frame0" / "reference.npz")
    range_m = np.random.default_rng(0).choice([2, 3, 5, np.nan, np.inf, -np.inf], (320, 640))
    ours = asdict(score_points(range_m, points["direction"], points["range_m"], 0.5, 45))
    theirs = reference(range_m, points, 0.5, band=45)
    assert ours == pytest.approx({name: theirs[name] for name in ours})
