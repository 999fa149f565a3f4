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
    measured = set(zip(study.rows["condition"], study.rows["method"], strict=True))
    arms = [arm for arm in arms if arm in measured]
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


def choose_examples(context: Context) -> list[Example]:
    """The median and the worst case among those whose images were kept."""
    kept = [case for case in context.record.cases if case.images_kept and not case.excluded]
    losses, focus, lead = case_losses(context), context.analysis.focus, context.leading
    ranked = sorted((case for case in kept if case.code in losses), key=lambda case: losses[case.code])
    if focus is None or len(ranked) < 2:
        rule = "Too few cases have both images and scores to rank them, so the first is shown."
        return [Example("Example case", case, rule) for case in (ranked or kept)[:1]]
    arm = f"for {context.subject_of(lead)}" if lead else "averaged over the arms"
    among = "all " if len(ranked) == len(losses) else "the "
    among += counted(len(ranked), "case") + ("" if len(ranked) == len(losses) else " whose images were kept")
    rule = f"result in {context.endpoint(focus)} {arm}, among {among}."
    return [
        Example("Median case", ranked[(len(ranked) - 1) // 2], f"The median {rule}"),
        Example("Worst case", ranked[-1], f"The worst {rule}"),
    ]
