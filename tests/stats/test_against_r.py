"""Published data sets, against the values that R gives."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from clinrecon.stats.agreement import bland_altman, icc, within_variance
from clinrecon.stats.inference import paired_t, welch
from clinrecon.stats.multiplicity import adjust
from clinrecon.stats.ranking import friedman
from clinrecon.stats.ranks import mann_whitney, wilcoxon
from tests.tabular import analysed

pytestmark = pytest.mark.real_data


def close(values):
    return pytest.approx(values, rel=1e-8)


@pytest.fixture(scope="module")
def entry(data):
    """An entry's values, and its data with a row per subject and a column per arm."""
    entries = json.loads((data / "stats" / "expected.json").read_text())

    def load(name, *, replicate=1):
        table = pd.read_csv(data / "stats" / entries[name]["data"])
        if "replicate" in table:
            table = table[table["replicate"] == replicate]
        groups = table.groupby(table.columns[1], sort=False)[table.columns[-1]]
        return entries[name]["values"], {arm: values.to_numpy(float) for arm, values in groups}

    return load


def test_t_tests(entry):
    r, sleep = entry("paired_t_sleep")
    row = analysed({"reference": sleep[1], "new": sleep[2]}).comparisons[0]
    assert [row.statistic, row.df, row.p, row.estimate] == close([r[k] for k in ("statistic", "df", "p", "estimate")])
    assert [row.ci_low, row.ci_high, row.cohen_dz] == close([*r["ci"], r["cohen_dz"]])

    r, result = entry("welch_t_sleep")[0], welch(sleep[2], sleep[1])
    assert [result.statistic, result.df, result.p] == close([r["statistic"], r["df"], r["p"]])
    assert [result.estimate, *result.interval(0.95)] == close([np.subtract(*r["estimate"]), *r["ci"]])


def test_wilcoxon_with_a_zero_and_a_tie(entry):
    r, sleep = entry("wilcoxon_sleep_zero_and_tie")
    result = wilcoxon(sleep[2] - sleep[1])
    assert [result.statistic, result.p] == close([r["V"], r["p_exact"]])
    assert wilcoxon(sleep[2] - sleep[1], exact=False).p == close(r["p_normal_cc"])


def test_rank_tests_with_their_intervals(entry):
    paired, visits = entry("wilcoxon_depression_no_ties")
    unpaired, groups = entry("mann_whitney_no_ties")
    results = wilcoxon(visits["first"] - visits["second"]), mann_whitney(groups["term"], groups["early"])
    for r, result in zip((paired, unpaired), results, strict=True):
        assert [result.statistic, result.p, result.estimate] == close([r["statistic"], r["p"], r["estimate"]])
        assert [*result.interval(0.95), result.tails(0)[0]] == close([*r["ci"], r["p_greater"]])


def test_subtraction_breaks_no_tie(entry):
    r, shoes = entry("paired_shoes")
    differences = shoes["B"] - shoes["A"]
    t, ranks = paired_t(differences), wilcoxon(differences)
    assert [t.statistic, t.p, *t.interval(0.95)] == close([r["t"]["statistic"], r["t"]["p"], *r["t"]["ci"]])
    assert [ranks.statistic, ranks.p] == close([r["wilcoxon_V"], r["wilcoxon_p_exact"]])
    assert wilcoxon(differences, exact=False).p == close(r["wilcoxon_p_normal_cc"])
    assert mann_whitney(shoes["B"], shoes["A"], exact=False).p == close(r["mann_whitney_p_normal_cc"])


def test_mann_whitney_with_ties(entry):
    r, teeth = entry("mann_whitney_ties")
    result = mann_whitney(teeth["OJ"], teeth["VC"])
    assert [result.statistic, result.p] == close([r["U"], r["p_exact"]])
    assert mann_whitney(teeth["OJ"], teeth["VC"], exact=False).p == close(r["p_normal_cc"])


def test_friedman_and_pairwise_holm(entry):
    r, times = entry("friedman_ties")
    result = friedman(np.column_stack(list(times.values())))
    assert [result.statistic, result.df, result.p] == close([r["statistic"], r["df"], r["p"]])
    assert [result.kendall_w, *result.mean_ranks] == close([r["kendall_w"], *map(r["mean_ranks"].get, times)])

    r = entry("holm_pairwise_paired_t")[0]
    contrasts = [{"method": first, "against": second} for first, second in combinations(times, 2)]
    rows = {f"{row.method} - {row.reference}": row for row in analysed(times, contrasts=contrasts).comparisons}
    assert [rows[pair].p for pair in r["pairs"]] == close(r["p"])
    assert [rows[pair].p_adjusted for pair in r["pairs"]] == close(r["holm"])


@pytest.mark.parametrize("correction", ["holm", "bonferroni", "hochberg", "BH", "BY"])
def test_adjustments(entry, data, correction):
    p = pd.read_csv(data / "stats" / "p_values.csv")["p"].tolist()
    assert adjust(p[::-1], correction.lower())[::-1] == close(entry("p_adjust")[0][correction])


def test_bland_altman(entry):
    (r, first), (_, second) = entry("bland_altman_pefr"), entry("bland_altman_pefr", replicate=2)
    result = bland_altman(first["wright"], first["mini"])
    assert [result.bias, result.sd, *result.bias_interval] == close([r["bias"], r["sd"], *r["bias_ci"]])
    assert list(result.limits) == close(r["loa_1.96"])
    assert list(np.ravel(result.limit_intervals)) == close(r["lower_loa_ci_1999"] + r["upper_loa_ci_1999"])
    assert [result.slope, result.slope_p] == close([r["proportional_slope"], r["proportional_p"]])
    for meter in ("wright", "mini"):
        variance = within_variance(np.append(first[meter], second[meter]), np.tile(np.arange(17), 2))
        assert variance**0.5 == close(r[f"within_sd_{meter}"])


@pytest.mark.parametrize(
    ("name", "method", "reference", "equivalence", "non_inferiority"),
    [
        ("tost_equivalent", "wright", "mini", "equivalent", "inconclusive"),
        ("tost_inconclusive", "wright", "mini", "inconclusive", "inconclusive"),
        ("tost_different_and_equivalent", "B", "A", "equivalent", "non-inferior"),
        ("tost_noninferior_not_equivalent", 2, 1, "not equivalent", "non-inferior"),
    ],
)
def test_margins(entry, name, method, reference, equivalence, non_inferiority):
    r, arms = entry(name)
    values, primary = {"reference": arms[reference], "new": arms[method]}, {"metric": "x", "margin": r["margin"]}
    neither, higher, lower = (
        analysed(values, "x", primary=primary, metrics={"x": {"better": better}}).primary
        for better in ("neither", "higher", "lower")
    )
    assert [neither.p_margin, higher.p_margin, lower.p_margin] == close([r["p_tost"], r["p_lower"], r["p_upper"]])
    assert [neither.margin_ci_low, neither.margin_ci_high, neither.p] == close([*r["ci90"], r["p_difference"]])
    assert (neither.verdict, higher.verdict) == (equivalence, non_inferiority)


@pytest.mark.parametrize("name", ["ICC1", "ICC2", "ICC3", "ICC1k", "ICC2k", "ICC3k"])
def test_intraclass_correlations(entry, name):
    values, judges = entry("icc_shrout_fleiss")
    r, result = values[name], icc(np.column_stack(list(judges.values())), int(name[3]), average="k" in name)
    assert [result.value, result.f, result.p, *result.interval] == close([r["icc"], r["F"], r["p"], *r["ci"]])
