"""The closed forms against their definitions, on clustered and incomplete ratings."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.stats.readers.agreement import category_counts, fleiss_kappa, weight_matrix
from clinrecon.stats.readers.figures import figures
from clinrecon.stats.readers.inference import difference_test
from clinrecon.stats.readers.merit import Placements, mean_curve, roc_curve
from clinrecon.stats.readers.orh import Panel
from tests.simulated_readers import grid_of, roe_metz

SEEDS = st.integers(0, 10_000)


def untidy(seed):
    """Ties, gaps, and subjects with several scans, some of both classes."""
    rng = np.random.default_rng(seed)
    subjects, truth = np.r_[0:8, rng.integers(0, 8, 10)], np.r_[[0, 1] * 4, rng.integers(0, 2, 10)].astype(float)
    ratings = rng.integers(1, 5, (2, 3, 18)) + truth
    ratings[..., 8:][rng.random((2, 3, 10)) < 0.2] = np.nan
    return ratings, truth, subjects


def plain_auc(ratings, truth, subjects):
    """The mean over pairs of subjects of the mean over their pairs of scans."""
    ill, well = (
        [ratings[chosen & (subjects == each)] for each in set(subjects[chosen])]
        for chosen in (~np.isnan(ratings) & (truth == value) for value in (1, 0))
    )
    return np.mean([(np.sign(a[:, None] - b) + 1).mean() / 2 for a in ill for b in well])


@given(SEEDS)
def test_the_auc_and_its_jackknife_are_those_of_leaving_subjects_out(seed):
    (ratings, _), truth, subjects = untidy(seed)
    values = np.array([plain_auc(row, truth, subjects) for row in ratings])
    without = [[plain_auc(np.where(subjects == k, np.nan, row), truth, subjects) for k in range(8)] for row in ratings]
    found = Placements.of(ratings, truth, subjects).jackknife()
    assert found.values == pytest.approx(values)
    assert found.deviations == pytest.approx(Panel.jackknife(values, np.array(without)).deviations)
    curve = mean_curve([roc_curve(row, truth, subjects) for row in ratings])
    assert np.trapezoid(curve[:, 1], curve[:, 0]) == pytest.approx(values.mean())


@given(SEEDS, st.sampled_from(["auc", "sensitivity", "specificity", "rating", "interchangeability"]))
def test_copying_a_subjects_scans_adds_no_evidence(seed, merit):
    ratings, truth, subjects = untidy(seed)
    copied = np.r_[0:18, np.flatnonzero(subjects < 3)]
    tests = []
    for cases in (np.arange(18), copied):
        grid = grid_of(ratings[..., cases], truth[cases], subjects[cases], threshold=3)
        tests.append(difference_test(figures(grid, merit, *ratings[..., cases]))[0])
    assert tests[1].interval(0.95) == pytest.approx(tests[0].interval(0.95))


def test_copying_every_case_leaves_the_error_of_kappa_alone():
    counts = category_counts(roe_metz(np.random.default_rng(0))[0][0].round().clip(0, 2), np.arange(3))
    weights, subjects = weight_matrix(np.arange(3), "linear"), np.arange(len(counts))
    once, twice = (fleiss_kappa(np.tile(counts, (n, 1)), weights, np.tile(subjects, n)) for n in (1, 2))
    assert (twice.value, twice.error) == pytest.approx((once.value, once.error))


def test_the_index_of_interchangeability_is_its_definition():
    ratings, truth, subjects = roe_metz(np.random.default_rng(0))
    new, old = ratings >= 0.75
    pairs = list(permutations(range(5), 2))
    index = np.mean([old[i] == old[j] for i, j in pairs]) - np.mean([new[i] == old[j] for i, j in pairs])
    found = figures(grid_of(ratings, truth, subjects, 0.75), "interchangeability", *ratings)
    assert found.difference.mean == pytest.approx(index)
