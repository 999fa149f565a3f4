"""Error rates on simulated data, each held to three Monte Carlo standard errors of its nominal value."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from clinrecon.stats.agreement import bland_altman
from clinrecon.stats.comparison import Comparison, compare
from clinrecon.stats.families import adjust_families
from clinrecon.stats.inference import paired_t
from clinrecon.stats.power import subjects_needed
from clinrecon.stats.scores import Scores
from clinrecon.stats.verdicts import judge
from tests.tabular import rows_of, study_of

PLANNED = Comparison("", "", "dice", "new", "reference", "paired_t", better="higher")
STUDY = study_of(rows_of({"reference": [0.8], "new": [0.8]}))


def nominal(rate, trials):
    return pytest.approx(rate, abs=3 * np.sqrt(rate * (1 - rate) / trials))


def slices(rng, effect, subjects=20, per_subject=100):
    """Slices whose differences correlate at 0.2 within a subject."""
    reference = rng.normal(0.8, 0.1, (subjects, 1)) + rng.normal(0, 0.05, (subjects, per_subject))
    change = effect + 0.02 * (rng.normal(0, 1, (subjects, 1)) + rng.normal(0, 2, reference.shape))
    values = np.column_stack([reference.ravel(), (reference + change).ravel()])
    codes = np.repeat(np.arange(subjects), per_subject)
    return Scores(("reference", "new"), values, codes, codes, np.zeros(values.shape, bool))


@pytest.mark.parametrize(("test", "trials"), [("paired_t", 4000), ("wilcoxon", 1500), ("bootstrap", 1500)])
def test_false_positives_coverage_and_the_verdict_at_the_margin(test, trials):
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(trials):
        null = slices(rng, 0)
        at_margin = replace(null, values=null.values - [0, 0.02])
        plain = compare(replace(PLANNED, test=test), null, 0.05)
        row = compare(replace(PLANNED, test=test, margin=0.02), at_margin, 0.05)
        accepted = judge(adjust_families([row], STUDY.settings)[0], STUDY).verdict == "non-inferior"
        assert accepted == (row.ci_low > -0.02)
        outcomes.append((plain.p <= 0.05, row.ci_low <= -0.02 <= row.ci_high, accepted))
    false_positives, coverage, wrongly_accepted = np.mean(outcomes, axis=0)
    print(f"{test}: {false_positives=:.4f} {coverage=:.4f} {wrongly_accepted=:.4f}")
    assert false_positives == nominal(0.05, trials)
    assert coverage == nominal(0.95, trials)
    assert wrongly_accepted == nominal(0.025, trials)


def test_slices_as_units_would_fail_that_simulation():
    rng = np.random.default_rng(0)
    assert np.mean([paired_t(np.diff(slices(rng, 0).values)[:, 0]).p <= 0.05 for _ in range(200)]) > 0.5


def test_secondary_margins_hold_the_error_rate_of_the_family():
    rng, trials, planned = np.random.default_rng(1), 1000, replace(PLANNED, margin=0.02)
    families = ([compare(planned, slices(rng, -0.02, 10, 1), 0.05) for _ in range(5)] for _ in range(trials))
    errors = [
        any(judge(row, STUDY).verdict == "non-inferior" for row in adjust_families(rows, STUDY.settings))
        for rows in families
    ]
    assert np.mean(errors) == nominal(0.025, trials)


def test_limits_of_agreement_hold_for_single_scans_despite_repeats():
    rng, subjects = np.random.default_rng(2), np.repeat(np.arange(3000), np.arange(3000) % 4 + 1)
    differences = 1 + rng.normal(0, 3, 3000)[subjects] + rng.normal(0, 4, len(subjects))
    result = bland_altman(differences + 50, np.full(len(subjects), 50.0), subjects)
    assert result.sd == pytest.approx(5, rel=0.03)


@pytest.mark.parametrize(("acceptable", "alpha"), [((-0.5, np.inf), 0.025), ((-0.5, 0.5), 0.05)])
def test_the_subjects_needed_give_the_power_asked_for(acceptable, alpha):
    n = subjects_needed(-0.1, 1, acceptable, alpha=alpha, power=0.8)
    samples = np.random.default_rng(3).normal(-0.1, 1, (8000, n))
    interval = stats.ttest_1samp(samples, 0, axis=1).confidence_interval(1 - 2 * alpha)
    assert np.mean((interval.low > acceptable[0]) & (interval.high < acceptable[1])) == pytest.approx(0.805, abs=0.02)
    assert subjects_needed(-0.6, 1, acceptable, alpha=alpha, power=0.8) is None
