import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from clinrecon.core.record import CaseRecord, RunRecord, StageRecord
from clinrecon.core.rundir import FAILURE_COLUMNS
from clinrecon.stats.diagnosis import accuracies, auc, auc_difference, delong, exact_interval
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study

GROUPS = st.lists(st.integers(0, 6), min_size=2, max_size=12).map(lambda values: np.array(values, float))


@pytest.mark.real_data
def test_areas_and_covariances_equal_those_of_r(data):
    expected = json.loads((data / "stats/expected.json").read_text())["mrmc_orh_van_dyke"]["values"]
    table = pd.read_csv(data / "stats/van_dyke.csv")
    wide = table.pivot_table(index=["truth", "case"], columns=["modality", "reader"], values="rating")
    areas, covariance = delong(wide.loc[1].to_numpy(), wide.loc[0].to_numpy())
    assert areas == pytest.approx(expected["reader_auc"]["1"] + expected["reader_auc"]["2"], abs=1e-12)
    # R states each modality's standard error over five random readers, which rests on their DeLong covariances.
    for index, error in enumerate(expected["delong"]["modalities"]["se"]):
        own = slice(5 * index, 5 * index + 5)
        between = covariance[own, own][~np.eye(5, dtype=bool)].mean()
        assert np.sqrt(areas[own].var(ddof=1) / 5 + between) == pytest.approx(error, rel=1e-9)


@given(GROUPS, GROUPS)
def test_the_area_is_mann_whitneys_u_and_lies_in_an_interval_of_some_width(defect, normal):
    value, low, high = auc(defect, normal, 0.95)
    assert value == pytest.approx(stats.mannwhitneyu(defect, normal).statistic / len(defect) / len(normal))
    assert 0 <= low <= value <= high <= 1
    assert low < high
    assert auc(normal, defect, 0.95) == pytest.approx((1 - value, 1 - high, 1 - low))


@pytest.mark.parametrize(("size", "true"), [(12, 0.75), (12, 0.95), (40, 0.9)])
def test_intervals_cover_the_true_area(size, true):
    rng, shift = np.random.default_rng(0), np.sqrt(2) * stats.norm.ppf(true)
    intervals = [auc(rng.normal(shift, 1, size), rng.normal(0, 1, size), 0.95) for _ in range(1000)]
    assert 0.93 <= np.mean([each.low <= true <= each.high for each in intervals]) <= 0.99


def test_the_paired_test_keeps_its_level_and_finds_a_noisier_arm():
    rng = np.random.default_rng(1)

    def rejects(noise):
        defect, normal = (rng.normal(mean, 1, (30, 1)) + rng.normal(0, noise, (30, 2)) for mean in (1.5, 0))
        return auc_difference(defect, normal, 0.95)[1] <= 0.05

    assert 0.025 <= np.mean([rejects((0.5, 0.5)) for _ in range(1000)]) <= 0.065
    assert np.mean([rejects((3, 0.1)) for _ in range(100)]) > 0.6


@pytest.mark.parametrize("hits", [0, 7, 12])
def test_rates_have_exact_intervals(hits):
    assert exact_interval(hits, 12, 0.95)[1:] == pytest.approx(tuple(stats.binomtest(hits, 12).proportion_ci()))


def make_study(scans, withheld="", **settings):
    """Each scan is (subject, state, diagnosis, the reference's value, the method's)."""
    cases, rows = [], []
    for number, (subject, state, diagnosis, *values) in enumerate(scans):
        attributes = {"state": state, "diagnosis": diagnosis, "normal": "yes" if diagnosis == "normal" else "no"}
        name = f"C{number:02}"
        cases.append(CaseRecord(name=name, subject=subject, code=name, subject_code=subject, attributes=attributes))
        rows += [(name, "a", method, "LV", "tpd", v) for method, v in zip(["reference", "new"], values, strict=True)]
    record = RunRecord(name="x", cases=cases, methods={"new": StageRecord(description="", withheld=withheld)})
    table = pd.DataFrame(rows, columns=["case", "condition", "method", "target", "metric", "value"])
    return Study(record, table, pd.DataFrame(columns=FAILURE_COLUMNS), AnalysisSettings(**settings))


SCANS = [
    ("a", "stress", "defect", 9, 9),
    ("b", "stress", "defect", 2, 0),
    ("b", "stress", "defect", 10, 2),
    ("c", "stress", "defect", 8, np.nan),
    ("d", "stress", "normal", 1, 2),
    ("e", "stress", "normal", 7, 3),
    ("a", "rest", "defect", 0, 0),
]


def test_subjects_are_the_unit_and_strata_stay_apart():
    rows = {(row.endpoint.stratum, row.method): row for row in accuracies(make_study(SCANS))}
    reference, new = rows["stress", "reference"], rows["stress", "new"]
    assert (reference.defects, reference.auc.value) == (3, pytest.approx(5 / 6))
    assert (reference.normalcy[:2], reference.sensitivity[:2]) == ((1, 2), (3, 3))
    assert (new.missing, new.auc.value, new.difference.value) == (1, 0.5, -0.25)
    assert (rows["rest", "new"].auc, rows["rest", "new"].normalcy) == (None, None)


def test_thresholds_can_be_set_and_a_withheld_arm_is_not_tested():
    *_, reference, new = accuracies(make_study(SCANS, "Out of its domain.", abnormal_from={"tpd": 8}))
    assert (reference.normalcy[:2], reference.sensitivity[:2]) == ((2, 2), (2, 3))
    assert (new.auc.value, new.difference, new.p) == (0.5, None, None)
