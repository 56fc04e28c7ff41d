import runpy
from dataclasses import asdict

import numpy as np
import pytest

from geo_perception.errors import InputError
from geo_perception.evaluation.range_metrics import completed, mean_score, score_points, score_range


def test_a_worked_example():
    truth = np.array([1, 2, 4, 5, np.inf, 0.2, np.nan])
    score = score_range(np.array([1, 2.5, np.nan, -np.inf, np.inf, 9, 9]), truth, 0.5)
    assert (score.points, score.coverage, score.bad3_pct, score.within_10_pct) == (5, 0.6, 60, 25)
    assert score.index_mae == pytest.approx(5 * 191 / 192 / 3)
    assert score.median_rel == pytest.approx(0.125)


def test_the_papers_errors_are_per_cent_of_192_steps_and_are_averaged_by_frame():
    def off_by(*percent):
        index = 20 + 1.92 * np.array(percent)  # 191 is the nearest range, 0.5 m
        return score_range(0.5 * 191 / index, np.full(len(index), 0.5 * 191 / 20), 0.5)

    first, both = off_by(0.5, -2, 4, 6), mean_score([off_by(0.5, -2, 4, 6), off_by(2)])
    assert (first.bad1_pct, first.bad3_pct, first.bad5_pct) == (75, 50, 25)
    assert (first.index_mae, first.index_rms) == pytest.approx((3.125, 3.75))
    assert (both.points, both.bad1_pct, both.index_rms) == pytest.approx((5, 87.5, 2.875))


def test_gaps_take_the_nearest_answer_even_across_the_seam():
    gaps = np.array([[np.nan, np.nan, np.nan, np.nan, 2, -np.inf, np.inf, 5]])
    assert completed(gaps, 0.5).tolist() == [[5, 5, 2, 2, 2, 0.5, np.inf, 5]]
    with pytest.raises(InputError, match="no pixel has a range"):
        completed(gaps[:, :4], 0.5)


def test_nothing_to_compare_is_refused():
    with pytest.raises(InputError, match="no point"):
        score_range(np.full(3, np.nan), np.ones(3), 0.5)


def test_points_score_as_with_the_reference_scorer(real_data):
    reference = runpy.run_path(str(real_data / "omni" / "score_omni.py"))["score_sparse"]
    points = np.load(real_data / "omni" / "omnimvs_itbt" / "frame0" / "reference.npz")
    range_m = np.random.default_rng(0).choice([2, 3, 5, np.nan, np.inf, -np.inf], (320, 640))
    ours = asdict(score_points(range_m, points["direction"], points["range_m"], 0.5, 45))
    theirs = reference(range_m, points, 0.5, band=45)
    shared = ("points", "coverage", "index_mae", "bad3_pct", "median_rel", "within_10_pct")
    assert [ours[name] for name in shared] == pytest.approx([theirs[name] for name in shared])
