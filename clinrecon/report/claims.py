"""One comparison in plain language: its verdict, and the evidence for it."""

import math

from clinrecon.core.text import counted
from clinrecon.report.context import Context
from clinrecon.report.wording import RANK_TESTS, TESTS, number, p_phrase, percent
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.verdicts import ACCEPTED, IDENTICAL, INCONCLUSIVE, NOT_TESTED, WITHHELD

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


def placed(row: Comparison) -> str:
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


def evidence(context: Context, row: Comparison) -> list[str]:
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
    place = placed(row)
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
