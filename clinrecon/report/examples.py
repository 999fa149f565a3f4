"""Which cases and arms to picture. They are chosen by rule, never by eye."""

from dataclasses import dataclass

import numpy as np

from clinrecon.core.record import CaseRecord
from clinrecon.core.text import counted
from clinrecon.report.context import Context

MOST_ARMS = 6


@dataclass(frozen=True)
class Example:
    title: str
    case: CaseRecord
    rule: str


def shown_arms(context: Context) -> list[tuple[str, str]]:
    """(condition, method) for up to six arms in the study's order, those nearest the leading one for choice."""
    study, lead = context.study, context.leading
    arms = [(condition, method) for condition in study.conditions for method in study.methods[1:]]
    if context.for_reading and context.readers:
        known = {arm[:2] for grid in context.readers.readings.grids for arm in grid.first}
    else:
        known = {(each.condition, method) for each, scores in study.scores.items() for method in scores.methods}
    arms = [arm for arm in arms if arm in known or (not known and study.on_trial(arm[1]))]
    condition, method = (lead.condition, lead.method) if lead else arms[-1] if arms else ("", "")
    nearest = sorted(arms, key=lambda arm: (arm[0] != condition, arm[1] != method))[:MOST_ARMS]
    return [arm for arm in arms if arm in nearest]


def case_losses(context: Context) -> dict[str, float]:
    """How badly each case fared on the endpoint in focus: in the leading arm, or else over all arms."""
    study, lead = context.study, context.leading
    losses: dict[str, list[float]] = {}
    for endpoint, scores in study.scores.items():
        if endpoint._replace(condition="") != context.analysis.focus or (lead and lead.endpoint != endpoint):
            continue
        baseline = [name for name in scores.methods if name == context.record.reference]
        better = study.metrics[endpoint.metric].better
        for arms in [lead.arms] if lead else [(name, *baseline) for name in scores.methods if name not in baseline]:
            sample = scores.sample(*arms)
            failed = scores.cases[scores.failed[:, scores.methods.index(arms[0])]]
            first, *second = np.clip(sample.case_values, -1e100, 1e100).T
            for code, change in zip(sample.cases, first - sum(second), strict=True):
                if code not in failed:
                    loss = {"higher": -change, "lower": change, "neither": abs(change)}[better]
                    losses.setdefault(code, []).append(loss)
    return {code: float(np.mean(values)) for code, values in losses.items()}


def reader_losses(context: Context) -> tuple[dict[str, float], str]:
    """How far below the reference readers rated each case's other arms on the first scale of quality, and its name."""
    if (results := context.readers) is None:
        return {}, ""
    table = results.readings.table
    for name, question in results.readings.questions.items():
        if question.kind == "rating" and question.better == "higher":
            rows = table[(table["question"] == name) & ~table["repeat"]]
            usual = rows["modality"] == results.reference
            reference, others = (rows[each].groupby("case")["rating"].mean() for each in (usual, ~usual))
            return {str(code): loss for code, loss in (reference - others).dropna().items()}, f"readers' mean {name}"
    return {}, ""


def ranked_by(context: Context) -> tuple[dict[str, float], str]:
    """Each case's loss on the endpoint in focus or, without one, in the readers' eyes; and what that loss is in."""
    focus, lead = context.analysis.focus, context.leading
    losses, name = (case_losses(context), context.endpoint(focus)) if focus else reader_losses(context)
    return losses, f"{name} for {context.subject_of(lead)}" if lead else f"{name} averaged over the arms"


def choose_examples(context: Context) -> list[Example]:
    """The median and the worst case among those whose images were kept."""
    kept = [case for case in context.record.cases if case.images_kept and not case.excluded]
    losses, measure = ranked_by(context)
    ranked = sorted((case for case in kept if case.code in losses), key=lambda case: losses[case.code])
    if len(ranked) < 2:
        rule = "Too few cases have both images and scores to rank them, so the first is shown."
        return [Example("Example case", case, rule) for case in (ranked or kept)[:1]]
    among = "all " if len(ranked) == len(losses) else "the "
    among += counted(len(ranked), "case") + ("" if len(ranked) == len(losses) else " whose images were kept")
    rule = f"result in {measure}, among {among}."
    return [
        Example("Median case", ranked[(len(ranked) - 1) // 2], f"The median {rule}"),
        Example("Worst case", ranked[-1], f"The worst {rule}"),
    ]
