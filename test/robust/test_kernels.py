"""Each fast kernel against a slow, obvious reference."""

import numpy as np
import pytest
from scipy.spatial import cKDTree
from two_views import CAMERA, pair

from geo_perception.robust.kernels.polynomials import real_roots
from geo_perception.robust.kernels.problem import ESSENTIAL, FUNDAMENTAL, SAMPLE_SIZES
from geo_perception.robust.kernels.ranking import coherence
from geo_perception.robust.kernels.search import closest
from geo_perception.robust.kernels.solvers import solve
from geo_perception.robust.matches import Matches, coordinates


def test_real_roots_are_numpys():
    for coefficients in np.random.default_rng(0).normal(size=(300, 11)):
        roots = np.polynomial.polynomial.polyroots(coefficients)
        np.testing.assert_allclose(np.sort(real_roots(coefficients)), np.sort(roots[roots.imag == 0].real), rtol=1e-6)


@pytest.mark.parametrize("kind", [FUNDAMENTAL, ESSENTIAL])
def test_a_minimal_sample_has_the_true_model_among_its_solutions(kind):
    maps, rows, gaps = np.stack([np.linalg.inv(CAMERA)] * 2), np.arange(SAMPLE_SIZES[kind]), []
    for seed in range(200):
        p = pair(seed, 7, 0, 0)
        true = np.cross(p.t, p.R.T).T.ravel() / np.sqrt(2)
        models = solve(Matches(kind, coordinates(p.x1, p.x2, 2), 1.0, np.zeros(7), maps).problem(rows, maps), rows)
        gaps.append(1 - np.abs(models @ true).max(initial=0))
    assert np.quantile(gaps, 0.97) < 1e-6


def test_closest_selects_what_a_sort_would():
    squares, subset = np.random.default_rng(0).lognormal(0, 5, 300).astype(np.float32), np.arange(0, 300, 2)
    assert set(closest(squares, subset, 40)) == set(subset[np.argsort(squares[subset])[:40]])


def test_coherence_follows_the_count_of_shared_nearest_neighbours():
    p = pair(0, 300, 300, planar=1)
    near = [cKDTree(x).query(x, 11)[1][:, 1:] for x in (p.x1, p.x2)]
    shared = (near[0][:, :, None] == near[1][:, None]).sum((1, 2))
    found = coherence(np.argsort(np.c_[p.x1, p.x2].T), np.ones(600), 9, 8)
    assert np.corrcoef(found, shared)[0, 1] > 0.8
