import subprocess
import sys

import numpy as np
import pytest
from two_views import CAMERA, pair

from geo_perception.errors import InputError
from geo_perception.robust import find_batch, find_essential, find_fundamental, find_homography

P = pair(0)
X1, X2 = P.x1.round(), P.x2.round()


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.int32),
        lambda x: x.astype(np.float32),
        lambda x: x[:, None],
        lambda x: x[None],
        np.asfortranarray,
        lambda x: np.repeat(x, 2, 0)[::2],
        np.ndarray.tolist,
    ],
    ids=["integer", "float32", "(N, 1, 2)", "(1, N, 2)", "fortran", "strided", "list"],
)
def test_any_form_of_the_points_gives_the_same_bits(form):
    assert np.array_equal(find_fundamental(form(X1), form(X2)).model, find_fundamental(X1, X2).model)


@pytest.mark.parametrize("scored", [False, True])
@pytest.mark.parametrize(("find", "more"), [(find_homography, ()), (find_fundamental, ()), (find_essential, (CAMERA,))])
def test_shuffling_the_rows_changes_no_bit(find, more, scored):
    p, rng = pair(3, planar=0.6), np.random.default_rng(0)
    rows, order = np.r_[:400, :30], rng.permutation(430)  # with repeated rows, and below, tied scores
    x1, x2, scores = p.x1[rows].round(), p.x2[rows].round(), rng.integers(0, 5, 430)
    first = find(x1, x2, *more, scores=scores if scored else None)
    second = find(x1[order], x2[order], *more, scores=scores[order] if scored else None)
    assert np.array_equal(first.model, second.model)
    assert np.array_equal(first.inliers[order], second.inliers)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
def test_rows_that_are_not_finite_are_outliers(bad):
    x1, x2, kept = X1.copy(), X2.copy(), np.arange(400) % 5 > 1
    x1[::5, 0] = x2[1::5, 1] = bad
    fit = find_essential(x1, x2, CAMERA)
    assert not fit.inliers[~kept].any()
    assert np.array_equal(fit.model, find_essential(X1[kept], X2[kept], CAMERA).model)


def test_a_wild_coordinate_and_missing_scores_do_no_harm():
    x1, scores = P.x1.copy(), np.where(np.arange(400) % 3, 1.0, np.nan)
    x1[-1] = 1e10
    assert P.epipolar_error_px(find_fundamental(x1, P.x2, scores=scores).model) < 0.5


def test_the_unit_of_the_coordinates_does_not_matter():
    assert (
        np.mean(find_fundamental(P.x1 / 1e3, P.x2 / 1e3, 1e-3).inliers == find_fundamental(P.x1, P.x2).inliers) > 0.99
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x2": X2[:-1]}, "x1 has 400 points but x2 has 399"),
        ({"x1": X1.T}, r"shape \(2, 400\)"),
        ({"x1": X1.ravel()}, r"shape \(800,\)"),
        ({"x1": None}, "x1 has the shape"),
        ({"x1": [[1, 2], [3]]}, "x1 is not an array of numbers"),
        ({"scores": np.ones(3)}, "3 scores for 400"),
        ({"threshold": 0}, "threshold is 0"),
        ({"threshold": np.nan}, "threshold is nan"),
        ({"K1": CAMERA.T}, "K1 is"),
        ({"K2": np.zeros((3, 3))}, "K2 is"),
        ({"K2": 1.0}, "K2 has the shape"),
        ({"method": "ransac"}, "choose one of ranked"),
        ({"budget_s": -1}, "budget_s is -1"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(InputError, match=message):
        find_essential(**{"x1": X1, "x2": X2, "K1": CAMERA, **change})


def test_a_spent_budget_stops_the_search_after_its_first_round():
    noise = pair(0, 0, 500)
    hurried, patient = find_fundamental(noise.x1, noise.x2, budget_s=1e-9), find_fundamental(noise.x1, noise.x2)
    assert hurried.samples <= 32 < 4000 < patient.samples
    assert find_essential(P.x1, P.x2, CAMERA, budget_s=1e-9).status == "ok"


@pytest.mark.parametrize("threads", [1, 4])
def test_a_batch_gives_the_same_bits_on_any_number_of_threads(threads):
    pairs = [pair(seed) for seed in range(12)]
    problems = [(p.x1, p.x2) if k % 2 else {"x1": p.x1, "x2": p.x2} for k, p in enumerate(pairs)]
    fits = find_batch(find_essential, problems, threads, K1=CAMERA)
    assert np.array_equal([fit.model for fit in fits], [find_essential(p.x1, p.x2, CAMERA).model for p in pairs])


def test_a_new_process_compiles_nothing_and_imports_no_torch():
    find_essential(X1, X2, CAMERA)
    script = (
        "import sys, numpy as np; from numba.core import event; from geo_perception.robust import find_essential\n"
        "with event.install_recorder('numba:compile') as compiled:\n"
        f"    find_essential({X1.tolist()}, {X2.tolist()}, {CAMERA.tolist()})\n"
        "print(len(compiled.buffer), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "False"]
