"""The verdict in plain language."""

from clinrecon.core.arm_tables import COST, FID, table_path
from clinrecon.core.text import counted
from clinrecon.report.claims import NOT_SAME, claim, evidence, limit
from clinrecon.report.context import Context
from clinrecon.report.model import Verdict
from clinrecon.report.wording import listed, sentence, tone
from clinrecon.stats.sweep import Sequence, sampling_fraction, sequences, sweep_order
from clinrecon.stats.verdicts import ACCEPTED, INCONCLUSIVE, NOT_TESTED, REJECTED, WITHHELD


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
        return Verdict(claim(context, row), " ".join(filter(None, evidence(context, row))), tone(row))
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
    if context.for_reading and (kept := sum(case.images_kept for case in context.record.cases)):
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
        text = " ".join(filter(None, [*evidence(context, row), *sweep_summary(context, results)]))
        return Verdict(claim(context, row), text, tone(row))
    if results:
        return _swept(context, results)
    return _unjudged(context) if context.settings.primary else _exploratory(context)
