"""Defect and normal cases apart, and how well each arm tells them apart."""

from collections.abc import Iterator

import numpy as np

from clinrecon.report.context import Context
from clinrecon.report.model import Block, Cell, Section, Table, Text, cells
from clinrecon.report.wording import NONE, interval, number, p_cell
from clinrecon.stats.diagnosis import Accuracy, Estimate, Rate, accuracies, subject_attribute
from clinrecon.stats.scores import Endpoint

_SUMMARISED = (
    ("mbp", "LV"),
    ("fwhm_mm", "LV"),
    ("fwhm_mm", "RV"),
    ("net_fwhm_mm", "RV"),
    ("defect_size", "LV"),
    ("defect_extent", "LV"),
    ("low_uptake_extent", "LV"),
)
_LONGEST_ON_PAPER = 40
METHOD = (
    "AUC is the share of pairs of a defect and a normal subject in which the defect scores higher, ties counting "
    "half. Its interval is DeLong's on the logit scale or, where the groups do not overlap, the exact one for as "
    "many pairs as the smaller group has subjects. Differences are paired (DeLong et al., Biometrics 1988;44:837), "
    "and their p-values are adjusted as one family. The normalcy rate is the share of normal subjects under the "
    "threshold, and sensitivity the share of defects that reach it; both have Clopper-Pearson intervals. Where "
    "limits come from the study's own normal cases, the intervals take them as fixed."
)


def diagnosis(context: Context) -> Section:
    rows, blocks = accuracies(context.study), list(_groups(context))
    if rows:
        blocks.append(Text(METHOD, "Diagnostic accuracy"))
    for stratum in sorted({row.endpoint.stratum for row in rows}, reverse=True):
        blocks.append(_accuracy(context, stratum, [row for row in rows if row.endpoint.stratum == stratum]))
    return Section("Defect and normal cases", blocks)


def _named(name: str, title: str, stratum: str) -> tuple[str, str]:
    return "_".join([name, *stratum.split()]), ", ".join(filter(None, [title, stratum]))


def _groups(context: Context) -> Iterator[Block]:
    study = context.study
    for stratum in sorted(context.strata, reverse=True):
        diagnoses = subject_attribute(study, "diagnosis", stratum)
        measured = {endpoint[:3] for endpoint in study.scores}
        columns = [Endpoint(*each, stratum) for each in _SUMMARISED if (*each, stratum) in measured]
        body = []
        for group in ("defect", "normal"):
            members = [code for code, each in diagnoses.items() if each == group]
            for condition, method in arms_in_order(context):
                row = [mean_cell(context, part._replace(condition=condition), method, members) for part in columns]
                if any(cell.text != NONE for cell in row):
                    body.append(cells(f"{group} ({len(members)})", context.arm(condition, method), *row))
        if body:
            heads = ["Subjects", "Arm", *(_heading(context, part) for part in columns)]
            caption = "Mean (SD) over subjects. A larger value need not be a truer one."
            yield Table(*_named("by_diagnosis", "Measures by diagnosis", stratum), caption, heads, body, labels=2)


def arms_in_order(context: Context) -> list[tuple[str, str]]:
    """Each (condition, method), with the reference once."""
    conditions, (reference, *methods) = context.study.conditions, context.study.methods
    return [(conditions[0], reference), *((condition, method) for condition in conditions for method in methods)]


def _heading(context: Context, part: Endpoint) -> str:
    short = {"mbp": "MBP", "fwhm_mm": f"{part.target} FWHM (mm)", "net_fwhm_mm": f"{part.target} net FWHM (mm)"}
    return short.get(part.metric) or context.quantity(part.metric)


def mean_cell(context: Context, endpoint: Endpoint, method: str, members: list[str] | None = None) -> Cell:
    """Mean (SD) over the subjects with those codes, or over all."""
    scores = context.study.scores.get(endpoint)
    if scores is None or method not in scores.methods:
        return Cell(NONE)
    sample, decimals = scores.sample(method), context.decimals[endpoint.metric]
    if not len(values := sample.values[slice(None) if members is None else np.isin(sample.subjects, members), 0]):
        return Cell(NONE)
    spread = f" ({number(values.std(ddof=1), decimals)})" if len(values) > 1 else ""
    detail = f"n = {len(values)}" if len(values) < (scores.subject_count if members is None else len(members)) else ""
    return Cell(number(values.mean(), decimals) + spread, detail, order=float(values.mean()))


def _accuracy(context: Context, stratum: str, rows: list[Accuracy]) -> Table:
    study = context.study
    rows = [row for row in rows if row.method != study.methods[0] or row.endpoint.condition == study.conditions[0]]
    compared = any(row.difference for row in rows)
    body = [
        cells(
            Cell(
                study.metrics[row.endpoint.metric].label, f"threshold {row.threshold:g}{context.unit(row.endpoint[0])}"
            ),
            Cell(context.arm(row.endpoint.condition, row.method), f"{row.missing} without a value" * bool(row.missing)),
            estimate_cell(row.auc),
            *[estimate_cell(row.difference, signed=True), p_cell(row.p_adjusted)] * compared,
            _rate(row.normalcy),
            _rate(row.sensitivity),
        )
        for row in rows
    ]
    columns = ["Measure", "Arm", "AUC", *["Minus reference", "Adjusted p"] * compared, "Normalcy rate", "Sensitivity"]
    caption = (
        f"Whole ventricle, one value per subject, with the {context.ci} below. AUC needs two subjects of each kind."
    )
    if compared:
        caption += " A difference without an interval has no variance. One that is not significant is no equivalence."
    name, title = _named("diagnostic_accuracy", "Diagnostic accuracy", stratum)
    return Table(name, title, caption, columns, body, labels=2, folded=len(body) > _LONGEST_ON_PAPER)


def estimate_cell(estimate: Estimate | None, *, signed: bool = False) -> Cell:
    if estimate is None:
        return Cell(NONE)
    ends = "" if estimate.low is None else interval(estimate.low, estimate.high, 3, signed=signed)
    return Cell(number(estimate.value, 3, signed=signed), ends, order=estimate.value)


def _rate(rate: Rate | None) -> Cell:
    if rate is None:
        return Cell(NONE)
    share, low, high = rate.estimate
    return Cell(f"{share:.0%} ({rate.hits}/{rate.total})", f"{low:.0%} to {high:.0%}", order=share)
