"""The verdict in plain language."""

import math

from clinrecon.core.arm_tables import COST, FID, table_path
from clinrecon.core.text import counted
from clinrecon.report.context import Context
from clinrecon.report.model import Verdict
from clinrecon.report.wording import RANK_TESTS, TESTS, listed, number, p_phrase, percent, sentence, tone
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.sweep import Sequence, sampling_fraction, sequences, sweep_order
from clinrecon.stats.verdicts import ACCEPTED, IDENTICAL, INCONCLUSIVE, NOT_TESTED, REJECTED, WITHHELD

CLAIMS = {
    "non-inferior": "{arm} is non-inferior to {other} on {endpoint}",
    "inferior": "{arm} is inferior to {other} on {endpoint}",
    "equivalent": "{arm} is equivalent to {other} on {endpoint}",
    "not equivalent": "{arm} is not equivalent to {other} on {endpoint}",
    "meets threshold": "{arm} meets the threshold for {endpoint}",
    "misses threshold": "{arm} misses the threshold for {endpoint}",
    "better": "{arm} is better than {other} on {endpoint}",
    "worse": "{arm} is worse than {other} on {endpoint}",
    "higher": "{arm} gives a higher {endpoint} than {other}",
    "lower": "{arm} gives a lower {endpoint} than {other}",
    IDENTICAL: "{arm} and {other} give identical {endpoint}",
    WITHHELD: "No verdict on {arm}",
    NOT_TESTED: "No verdict: {arm} could not be tested on {endpoint}",
}
NOT_SAME = "A difference that is not significant does not show that two arms are the same."


def _other(context: Context, row: Comparison) -> str:
    return "the reference" if row.reference == "reference" else row.reference


def claim(context: Context, row: Comparison) -> str:
    """The verdict on one comparison, as a clause."""
    aim = "differs from {other} on"
    if row.threshold is not None:
        aim = "meets the threshold for"
    elif row.margin:
        aim = "is equivalent to {other} on" if row.better == "neither" else "is non-inferior to {other} on"
    template = CLAIMS.get(row.verdict, "Inconclusive: the study does not show that {arm} " + aim + " {endpoint}")
    return template.format(
        arm=context.subject_of(row), other=_other(context, row), endpoint=context.endpoint(row.endpoint)
    )


def limit(context: Context, row: Comparison) -> str:
    """Such as 'the margin of 0.02'."""
    if row.threshold is not None:
        return f"the threshold of {row.threshold:g}{context.unit(row.metric)}"
    sign = "\u00b1" if row.better == "neither" else ""
    return f"the margin of {sign}{row.margin:g}{context.unit(row.metric)}"


def _place(row: Comparison) -> str:
    """Where the interval lies with respect to the margin or threshold."""
    assert row.acceptable is not None
    (lower, upper), low, high = row.acceptable, row.margin_ci_low or 0, row.margin_ci_high or 0
    if high < lower or low > upper:
        return "lies wholly beyond"
    if low <= lower > -math.inf or high >= upper < math.inf:
        return "crosses"
    return "lies within" if row.better == "neither" else "lies on the acceptable side of"


def _means(context: Context, row: Comparison) -> str:
    """Both arms' own levels, since a small difference is no comfort if the reference itself does badly."""
    scores = context.study.scores[row.endpoint]
    pairs = scores.sample(*row.arms)
    arms = pairs.values.T if pairs else [scores.sample(arm).values for arm in row.arms]
    first, second = (number(values.mean(), context.decimals[row.metric]) for values in arms)
    return f"The means were {first} for {row.method} and {second} for {_other(context, row)}."


def _evidence(context: Context, row: Comparison) -> list[str]:
    if row.estimate is None:
        return [row.note]
    estimate, ends = context.effect(row, at_margin=True)
    centre = "typical (Hodges-Lehmann)" if row.test in RANK_TESTS else "mean"
    what = context.endpoint(row.endpoint) if row.threshold is not None else f"difference from {_other(context, row)}"
    text = f"In {counted(row.n, 'subject')}, the {centre} {what} was {estimate}{context.unit(row.metric)}"
    if row.p is None:
        return [f"{text}.", row.note]
    text += f" ({percent(row.margin_ci_level or 1 - context.settings.alpha)} CI {ends})."
    test = "sign test" if row.constant else TESTS[row.test]
    if row.threshold is None:
        text += f" {_means(context, row)}"
    if row.verdict == WITHHELD:
        return [text, "The verdict is withheld.", row.note]
    if row.acceptable is None:
        reminder = f"No margin was declared. {NOT_SAME}" if row.verdict == INCONCLUSIVE else ""
        return [text, f"By the {test}, {p_phrase(row.p_adjusted)}.", row.note, reminder]
    place = _place(row)
    sides = "two one-sided tests" if row.better == "neither" else "one-sided"
    parts = [text, f"This interval {place} {limit(context, row)} ({test}, {sides}, {p_phrase(row.p_margin)})."]
    if place == "crosses":
        parts.append("Both an acceptable and an unacceptable result remain possible.")
    elif row.verdict in ACCEPTED and row.margin and row.p <= context.settings.alpha:
        gain = row.better != "neither" and (row.estimate > 0) == (row.better == "higher")
        parts.append(
            "The method also scores significantly better."
            if gain
            else "The difference is statistically significant, but smaller than the margin."
        )
    return [*parts, row.note]


def speed(context: Context, condition: str) -> str:
    """Such as 'G1D30 (30% sampled, 3.3-fold)'."""
    fraction = sampling_fraction(context.study, condition)
    return f"{condition} ({100 * fraction:.3g}% sampled, {1 / fraction:.1f}-fold)" if fraction else condition


def sweep_summary(context: Context, results: list[Sequence]) -> list[str]:
    """A sentence per method."""
    summary = []
    for result in results:
        if result.fastest:
            state = "meets the threshold" if result.fastest.threshold is not None else f"stays {result.fastest.verdict}"
            summary.append(f"{result.method} {state} down to {speed(context, result.fastest.condition)}.")
        elif result.steps and result.steps[0].verdict == WITHHELD:
            summary.append(f"{result.method} gets no verdict. {result.steps[0].note}")
        else:
            mildest = speed(context, sweep_order(context.study)[0])
            summary.append(f"{result.method} does not pass the first step, {mildest}.")
    return summary


def _swept(context: Context, results: list[Sequence]) -> Verdict:
    order, rows = sweep_order(context.study), context.analysis.focused
    passed = [result.fastest for result in results if result.fastest]
    basis = f"Each method is tested from the mildest condition on, against {limit(context, rows[0])}, until it fails."
    text = " ".join([basis, *sweep_summary(context, results), "The error rate is held for each method apart."])
    endpoint = context.endpoint(rows[0].endpoint)
    if not passed:
        return Verdict(f"No acceleration is shown to preserve {endpoint}", text, "open")
    fastest = max((row.condition for row in passed), key=order.index)
    methods = listed(row.method for row in passed if row.condition == fastest)
    return Verdict(f"{endpoint} is preserved down to {speed(context, fastest)} with {methods}", text, "good")


def _exploratory(context: Context) -> Verdict:
    rows, alpha = context.analysis.main, context.settings.alpha
    limited = [row for row in rows if row.acceptable]
    if len(limited or rows) == 1:
        (row,) = limited or rows
        return Verdict(claim(context, row), " ".join(filter(None, _evidence(context, row))), tone(row))
    tested = [row for row in rows if row.p_adjusted is not None and row.verdict != WITHHELD]
    if not tested:
        reasons = list(dict.fromkeys(row.note for row in rows))[:2] or ["The study has no two arms to compare."]
        return Verdict("No verdict: nothing could be tested", " ".join(reasons), "open")
    different = sum((row.p_adjusted or 0) <= alpha for row in tested)
    headline = (
        f"{different} of {counted(len(tested), 'comparison')} {'shows' if different == 1 else 'show'} a difference"
    )
    text = [f"No primary endpoint and no margin were declared, so nothing is shown to be non-inferior. {NOT_SAME}"]
    if limited:
        passed, failed = (sum(row.verdict in kind for row in limited) for kind in (ACCEPTED, REJECTED))
        text = [f"No primary endpoint was declared, so all margins are tested as a family. {headline}."]
        undecided = len(limited) - passed - failed
        headline = f"Of {len(limited)} comparisons with a margin, {passed} pass, {failed} fail and {undecided} are open"
    decided = [row for row in context.analysis.focused if row.verdict not in (INCONCLUSIVE, NOT_TESTED, WITHHELD)]
    text[:0] = [f"{claim(context, row)}." for row in decided] if len(decided) <= 4 else []
    return Verdict(headline, " ".join(text), "open")


def _unjudged(context: Context) -> Verdict:
    """Why a declared primary endpoint has no comparison."""
    primary, study = context.settings.primary, context.study
    assert primary is not None
    reason = "The arms that it compares have no measurements of it. See the failures listed under Cases."
    if study.measured(primary.metric) != primary.metric and primary.threshold is None:
        reason = (
            "The cases have no labels, so the endpoint is agreement with the reference arm's segmentation. "
            "A margin does not apply to that: declare analysis.primary.threshold."
        )
    elif context.settings.sweep and not sweep_order(study):
        reason = "No condition has a sampling fraction. List the conditions, mildest first, as analysis.sweep."
    elif study.record.notes and study.measured(primary.metric) not in study.metrics:
        reason = "No case has a value for it. See the notes below, and any failures listed under Cases."
    elif not len(study.failures):
        reason = "The arms that it compares do not both have values for it. Check its target, or declare a threshold."
    return Verdict("No verdict on the primary endpoint", sentence(reason), "open")


def _unmeasured(context: Context) -> Verdict:
    """A study in which no case has a value, by design or by failure."""
    record = context.record
    if record.protocol.get("reader_study") is not None and (kept := sum(case.images_kept for case in record.cases)):
        text = f"The images of {counted(kept, 'case')} are ready for reading. See 'clinrecon readers export'."
        return Verdict("No verdict until the images are read", text, "open")
    if any(table_path(context.run, table).is_file() for table in (FID, COST)):
        text = "The results are in the tables below. A verdict needs a measure with a value for each subject."
        return Verdict("No verdict: only whole arms were measured", text, "open")
    return Verdict("No verdict: no case was measured", "Every case failed or was left out.", "open")


def statement(context: Context) -> Verdict:
    """The headline and the paragraph that open the report."""
    row, results = context.analysis.primary, sequences(context.analysis.main, sweep_order(context.study))
    if context.study.measurements.empty:
        return _unmeasured(context)
    if row:
        text = " ".join(filter(None, [*_evidence(context, row), *sweep_summary(context, results)]))
        return Verdict(claim(context, row), text, tone(row))
    if results:
        return _swept(context, results)
    return _unjudged(context) if context.settings.primary else _exploratory(context)
