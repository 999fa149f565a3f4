"""Tests and estimates against enumeration and other libraries."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from clinrecon.stats.agreement import icc
from clinrecon.stats.inference import bootstrap, paired_t
from clinrecon.stats.multiplicity import adjust
from clinrecon.stats.power import subjects_needed
from clinrecon.stats.ranking import friedman, rank_stability
from clinrecon.stats.ranks import mann_whitney, wilcoxon
from clinrecon.stats.scores import Endpoint
from clinrecon.stats.surrogate import correlation, points
from tests.tabular import rows_of, study_of


def tied(most):
    return st.lists(st.integers(-3, 3), min_size=2, max_size=most).map(lambda values: np.array(values, float))


def enumerated(null, observed):
    centre = np.mean(null)
    return [np.mean(null >= observed), np.mean(null <= observed), np.mean(abs(null - centre) >= abs(observed - centre))]


@given(tied(10))
def test_wilcoxon_equals_every_choice_of_signs(differences):
    assume(differences.any())
    kept = differences[differences != 0]
    ranks = stats.rankdata(abs(kept))
    null = np.array(list(product([0, 1], repeat=len(kept)))) @ ranks
    result = wilcoxon((differences / 10 + 0.7) - 0.7)
    assert [*result.tails(0), result.p] == pytest.approx(enumerated(null, ranks[kept > 0].sum()))


@given(tied(6), tied(6))
def test_mann_whitney_equals_every_split(first, second):
    ranks = stats.rankdata(np.append(first, second))
    null = np.array([sum(chosen) for chosen in combinations(ranks, len(first))])
    result = mann_whitney(first, second)
    assert [*result.tails(0), result.p] == pytest.approx(enumerated(null, ranks[: len(first)].sum()))


@pytest.mark.parametrize("test", [paired_t, wilcoxon, bootstrap])
@given(st.integers(8, 130), st.integers(0, 99))
def test_an_interval_holds_just_the_shifts_that_its_test_keeps(test, subjects, seed):
    result = test(np.random.default_rng(seed).gamma(2, 1, subjects).round(2))
    low, high = result.interval(0.95)
    assert result.tails(low - 1e-6)[0] <= 0.025 < result.tails(low + 1e-6)[0]
    assert result.tails(high + 1e-6)[1] <= 0.025 < result.tails(high - 1e-6)[1]


def test_large_samples_agree_with_scipy():
    first, second = np.random.default_rng(0).integers(0, 30, (2, 300)).astype(float)
    assert wilcoxon(first - second).p == pytest.approx(stats.wilcoxon(first, second, correction=True).pvalue)
    assert mann_whitney(first, second).p == pytest.approx(stats.mannwhitneyu(first, second).pvalue)


@pytest.mark.parametrize(("ours", "theirs"), [("holm", "holm"), ("hochberg", "simes-hochberg"), ("by", "fdr_by")])
def test_adjustments_equal_statsmodels(ours, theirs):
    p = (np.random.default_rng(0).random(30) ** 3).round(2)
    assert adjust(list(p), ours) == pytest.approx(multipletests(p, method=theirs)[1])


def test_subjects_needed_equal_statsmodels():
    expected = TTestPower().solve_power(0.4, alpha=0.025, power=0.9, alternative="larger")
    assert subjects_needed(0.01, 0.05, (-np.inf, 0.03), alpha=0.025, power=0.9) == np.ceil(expected)


def test_identical_arms_agree_perfectly_and_tie():
    values = np.tile([[1.0], [2.0], [4.0]], 3)
    assert [icc(values).value, *icc(values).interval] == pytest.approx([1, 1, 1])
    assert icc(np.ones((3, 2))) is None
    assert friedman(values).p == 1
    assert rank_stability(values, higher_is_better=True).ranks.tolist() == [1, 1, 1]


def test_only_a_clear_lead_is_stable():
    noise = np.random.default_rng(0).normal(size=(40, 3))
    result = rank_stability(noise - noise.mean(axis=0) + [0.01, 5, 0], higher_is_better=True)
    assert result.ranks.tolist() == [2, 1, 3]
    assert result.shares[1, 0] == 1
    assert result.shares[0, 1] == pytest.approx(0.5, abs=0.08)


def test_an_image_metric_can_rank_arms_without_ranking_patients():
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 200))
    rows = rows_of({"reference": 0 * a, "poor": a - 9, "good": b}) + rows_of({"poor": c, "good": d + 9}, "psnr")
    table = points(study_of(rows), Endpoint("dice"), "psnr")
    across, within = correlation(table, within_arms=False), correlation(table, within_arms=True)
    assert across.value == pytest.approx(stats.spearmanr(np.append(c, d + 9), np.append(a - 9, b)).statistic)
    assert within.interval[0] < 0 < within.interval[1] < across.interval[0]
