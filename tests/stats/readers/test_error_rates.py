"""Error rates and power in simulated studies. The limits allow for the simulation's own error."""

import numpy as np
import pytest

from clinrecon.stats.readers.figures import figures
from clinrecon.stats.readers.inference import difference_test
from clinrecon.stats.readers.sizing import power
from tests.simulated_readers import grid_of, roe_metz

TRIALS = 1000


def five_points(ratings, rng):
    return ratings.round().clip(-1, 3)


def with_gaps(ratings, rng):
    return np.where(rng.random(ratings.shape) < 0.2, np.nan, ratings)


def split_plot(ratings, rng):
    ratings[:, :3, ::2] = ratings[:, 3:, 1::2] = np.nan
    return ratings


DESIGNS = {
    "crossed": ("auc", None, {}),
    "3 readers and 16 cases": ("auc", five_points, {"readers": 3, "each": 8}),
    "3 scans a subject": ("auc", None, {"scans": 3}),
    "a fifth missing": ("auc", with_gaps, {}),
    "split plot": ("auc", split_plot, {"readers": 6}),
    "sensitivity": ("sensitivity", None, {}),
    "ordinal": ("rating", five_points, {"by_reader": 0.05}),
}


def simulated(merit, change=None, trials=TRIALS, **design):
    rng = np.random.default_rng(0)
    for _ in range(trials):
        ratings, truth, subjects = roe_metz(rng, **design)
        ratings = change(ratings, rng) if change else ratings
        yield figures(grid_of(ratings, truth, subjects, 0.75), merit, *ratings)


@pytest.mark.parametrize("name", DESIGNS)
def test_equal_arms_are_seldom_told_apart(name):
    merit, change, design = DESIGNS[name]
    assert 0.025 < np.mean([difference_test(each)[0].p <= 0.05 for each in simulated(merit, change, **design)]) < 0.07


def test_a_loss_as_large_as_the_margin_seldom_passes_and_power_is_as_planned():
    studies = list(simulated("auc", separation=(1.2, 1.5), each=50))
    true, tests = np.mean([each.difference.mean for each in studies]), [difference_test(each)[0] for each in studies]
    assert np.mean([test.tails(true)[0] <= 0.025 for test in tests]) < 0.038
    pilot = next(simulated("auc", separation=(1.2, 1.5), each=2000, readers=150)).difference
    achieved = np.mean([test.tails(true - 0.12)[0] <= 0.025 for test in tests])
    assert 0.5 < achieved < 0.9
    assert power(pilot, 5, 50 / 2000, 0.12, 0.025) == pytest.approx(achieved, abs=0.06)


def interchange_misses(noise, trials=TRIALS):
    """How often the interval lies (below, above) the index. Readers call a normal variable at 0, and two such
    calls differ with probability arccos(correlation) / pi."""
    rng, readers, n, misses = np.random.default_rng(0), 5, 100, []
    total = 1.5**2 + 0.2**2 + 0.3**2 + 0.5**2
    index = (np.arccos(1.5**2 / np.sqrt(total * (total + noise**2))) - np.arccos(1.5**2 / total)) / np.pi
    for _ in range(trials):
        seen = rng.normal(0, 1.5, n) + rng.normal(0, 0.2, (readers, 1)) + rng.normal(0, 0.3, (readers, n))
        seen = seen + rng.normal(0, 0.5, (2, readers, n))
        seen[0] += rng.normal(0, noise, n)
        found = figures(grid_of(seen, np.full(n, np.nan), np.arange(n), 0), "interchangeability", *seen)
        low, high = difference_test(found)[0].interval(0.95)
        misses.append((high < index, low > index))
    return np.mean(misses, axis=0)


@pytest.mark.parametrize("noise", [0, 0.9])
def test_the_interval_covers_the_index_of_interchangeability(noise):
    misses = interchange_misses(noise)
    assert misses.max() < 0.038
    assert misses.sum() > 0.005
