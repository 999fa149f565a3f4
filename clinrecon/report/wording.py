"""Numbers and names as the report prints them."""

import math
from collections.abc import Iterable

from clinrecon.report.model import Cell, Tone
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.verdicts import ACCEPTED, REJECTED

NONE = "\u2013"
MINUS = "\u2212"
TIMES = "\u00d7"
DOT = " \u00b7 "

TESTS = {
    "paired_t": "paired t-test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "bootstrap": "studentised bootstrap",
    "welch": "Welch's t-test",
    "mann_whitney": "Mann-Whitney test",
}
CORRECTIONS = {
    "holm": "Holm's method",
    "bonferroni": "Bonferroni's method",
    "hochberg": "Hochberg's method",
    "bh": "the Benjamini-Hochberg false discovery rate",
    "by": "the Benjamini-Yekutieli false discovery rate",
}
RANK_TESTS = ("wilcoxon", "mann_whitney")


def number(value: float | None, decimals: int, *, signed: bool = False) -> str:
    if value is None or math.isnan(value):
        return NONE
    text = "\u221e" if math.isinf(value) else f"{abs(value):.{decimals}f}"
    if not text.strip("0."):
        return text
    return (MINUS if value < 0 else "+" if signed else "") + text


def interval(low: float | None, high: float | None, decimals: int, *, signed: bool = True) -> str:
    if low is None or high is None:
        return NONE
    if math.isinf(low) and math.isinf(high):
        return "unbounded"
    return f"{number(low, decimals, signed=signed)} to {number(high, decimals, signed=signed)}"


def estimate_and_interval(row: Comparison, decimals: int, *, at_margin: bool = False) -> tuple[str, str]:
    """The estimate and its interval; against a threshold, as the method's own values.

    Decimals are added until the interval's ends differ visibly from zero, the margin and the estimate.

    Args:
        at_margin: Give the interval that matches the test against the margin, if there is one.
    """
    ends = row.ends if at_margin else (row.ci_low, row.ci_high)
    limits = [0.0, row.estimate or 0.0, *filter(math.isfinite, row.acceptable or ())]
    gaps = [abs(end - limit) for end in ends if end is not None for limit in limits if end != limit]
    decimals += sum(min(gaps, default=1) < 0.5 * 10 ** -(decimals + extra) for extra in range(2))
    values = (row.estimate, *ends)
    estimate, low, high = (None if value is None else value + (row.threshold or 0) for value in values)
    signed = row.threshold is None
    return number(estimate, decimals, signed=signed), interval(low, high, decimals, signed=signed)


def p_value(p: float | None) -> str:
    """Three decimals, or four where three would round to a usual significance level."""
    if p is None:
        return NONE
    if p < 0.001:
        return "<0.001"
    return f"{p:.4f}" if round(p, 3) in (0.01, 0.025, 0.05) else f"{p:.3f}"


def p_phrase(p: float | None) -> str:
    text = p_value(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def p_cell(p: float | None) -> Cell:
    return Cell(p_value(p), order=p)


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def listed(names: Iterable[str], most: int | None = None) -> str:
    """'a, b and c', with the names past ``most`` only counted."""
    items = list(names)
    if most is not None and len(items) > most:
        items = [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(text: str) -> str:
    text = text.strip()
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")


def tone(row: Comparison) -> Tone:
    if row.verdict in (*ACCEPTED, "better"):
        return "good"
    return "bad" if row.verdict in (*REJECTED, "worse") else "open"


def stars(p: float | None, alpha: float, mark: str = "*") -> str:
    """One mark at ``alpha`` and two at a fifth of it, which by default are the papers' 0.05 and 0.01."""
    return "" if p is None else mark * ((p <= alpha) + (p <= alpha / 5))
