"""From adjusted p-values to a word."""

from clinrecon.core.text import counted
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.study import Study

INCONCLUSIVE = "inconclusive"
NOT_TESTED = "not tested"
WITHHELD = "withheld"
IDENTICAL = "identical"
REPLICATION = "replication only"
ACCEPTED = ("non-inferior", "equivalent", "meets threshold")
REJECTED = ("inferior", "not equivalent", "misses threshold")


def margin_alpha(comparison: Comparison, alpha: float) -> float:
    """The level of each one-sided test against the margin."""
    return alpha if comparison.better == "neither" else alpha / 2


def statistical_verdict(row: Comparison, alpha: float) -> str:
    if row.p_adjusted is None or row.estimate is None:
        return NOT_TESTED
    if row.acceptable is None:
        if row.p_adjusted > alpha:
            return IDENTICAL if row.identical else INCONCLUSIVE
        if row.better == "neither":
            return "higher" if row.estimate > 0 else "lower"
        return "better" if (row.estimate > 0) == (row.better == "higher") else "worse"
    assert row.p_margin_adjusted is not None
    assert row.p_beyond_adjusted is not None
    assert row.margin_ci_low is not None
    assert row.margin_ci_high is not None
    kind = 2 if row.threshold is not None else int(row.better == "neither")
    (lower, upper), level = row.acceptable, margin_alpha(row, alpha)
    # A rank test drops values that lie on the limit, so the interval has to agree as well.
    touches = row.margin_ci_low == lower > -float("inf") or row.margin_ci_high == upper < float("inf")
    if row.p_margin_adjusted <= level and not touches:
        return ACCEPTED[kind]
    if row.p_beyond_adjusted <= level and (row.margin_ci_high < lower or row.margin_ci_low > upper):
        return REJECTED[kind]
    return INCONCLUSIVE


def judge(row: Comparison, study: Study) -> Comparison:
    """``row`` with its verdict, and a note wherever the verdict is not the one its interval suggests."""
    alpha, scores, worst = study.settings.alpha, study.scores[row.endpoint], study.metrics[row.metric].worst
    if row.role == "replication":
        return row.but(verdict=REPLICATION).noting("An unpaired test of paired data, for comparison only.")
    if reason := study.withheld(row.endpoint, *row.arms):
        return row.but(verdict=WITHHELD).noting(reason)
    verdict = statistical_verdict(row, alpha)
    unadjusted = row.but(p_margin_adjusted=row.p_margin, p_beyond_adjusted=row.p_beyond)
    if verdict != statistical_verdict(unadjusted, alpha):
        row = row.noting(
            "The sequence had stopped at a milder condition."
            if row.role == "sweep"
            else "The interval alone would decide, but not once the other secondary comparisons are allowed for."
        )
    for arm, favourable in zip(row.arms, [(*ACCEPTED, "better", IDENTICAL), (*REJECTED, "worse")], strict=False):
        scored, unscored = scores.failures(arm)
        if scored:
            row = row.noting(f"{arm} failed on {counted(scored, 'case')}, scored as {worst:g}.")
        if unscored:
            row = row.noting(f"{arm} failed on {counted(unscored, 'case')}, so no verdict can favour it.")
            verdict = INCONCLUSIVE if verdict in favourable else verdict
    if verdict in ACCEPTED and row.threshold is None and (scores.sample(row.reference).values == worst).all():
        row = row.noting(
            f"{row.reference} itself has the worst possible score throughout, so there is nothing to lose."
        )
        verdict = INCONCLUSIVE
    return row.but(verdict=verdict)
