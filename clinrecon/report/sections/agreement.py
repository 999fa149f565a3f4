"""Bland-Altman limits and intraclass correlation, for quantities with no better direction."""

from clinrecon.report.context import Context
from clinrecon.report.figures.plots import Series, bland_altman_plots
from clinrecon.report.model import Block, Cell, Figure, Section, Table, cells
from clinrecon.report.wording import NONE, interval, number, p_phrase
from clinrecon.stats.agreement import BlandAltman, bland_altman, icc
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.scores import Sample

_MOST_PANELS = 6
_MOST_FIGURES = 3
_LONGEST_ON_PAPER = 24


def agreeing(context: Context) -> dict[Comparison, Sample]:
    """The comparisons for which agreement means something and can be estimated."""
    rows = [row for row in context.analysis.main if row.better == "neither" and row.threshold is None]
    rows = [row for row in rows if context.study.on_trial(row.method)]
    samples = {row: context.study.scores[row.endpoint].sample(*row.arms) for row in rows}
    return {row: sample for row, sample in samples.items() if len(sample) >= 3 and sample.finite}


def agreement(context: Context) -> Section:
    samples, focus, level = agreeing(context), context.analysis.focus, 1 - context.settings.alpha
    results = {
        row: bland_altman(each.case_values[:, 0], each.case_values[:, 1], each.case_subjects, level)
        for row, each in samples.items()
    }
    metrics = sorted(dict.fromkeys(row.metric for row in results), key=lambda name: not focus or name != focus.metric)
    blocks: list[Block] = []
    for index, metric in enumerate(metrics):
        rows = [row for row in results if row.metric == metric]
        if index < _MOST_FIGURES:
            blocks.append(_figure(context, rows, samples, results))
        caption = (
            f"Each method minus {rows[0].reference}, with the {context.ci} below. Limits hold for one scan. "
            "ICC(2,1) measures absolute agreement. A slope other than 0 means that the bias changes with the value."
        )
        columns = ["Target", "Arm", "Bias", "Lower limit", "Upper limit", "Slope", "ICC(2,1)"]
        body = [_row(context, row, samples[row], results[row]) for row in rows]
        skip = not any(row[0].text for row in body)
        folded = len(body) > _LONGEST_ON_PAPER or index >= _MOST_FIGURES
        title = f"Agreement in {context.quantity(metric)}"
        blocks.append(
            Table(f"agreement_{metric}", title, caption, columns[skip:], [row[skip:] for row in body], 2 - skip, folded)
        )
    return Section("Agreement", blocks)


def _figure(
    context: Context, rows: list[Comparison], samples: dict[Comparison, Sample], results: dict[Comparison, BlandAltman]
) -> Figure:
    """One target of a metric: that in focus, or else the first."""
    focus, lead = context.analysis.focus, context.leading
    like = next((row for row in rows if focus and row.target == focus.target), rows[0])
    drawn = [row for row in rows if (row.target, row.stratum) == (like.target, like.stratum)]
    if len(drawn) > _MOST_PANELS:
        drawn = sorted(drawn, key=lambda row: not lead or row.condition != lead.condition)[:_MOST_PANELS]
    order, unit = context.study.methods.index, context.study.metrics[like.metric].unit
    series = [Series(context.contrast(row), order(row.method), samples[row].case_values) for row in drawn]
    svg = bland_altman_plots(series, [results[row] for row in drawn], f" ({unit})" if unit else "")
    caption = (
        f"A marker per case. The solid line is the bias, with its {context.ci} shaded; dashes are the 95% limits "
        "of agreement."
    )
    return Figure(
        f"bland_altman_{like.metric}", f"Bland-Altman plots of {context.endpoint(like.endpoint)}", caption, svg
    )


def _row(context: Context, row: Comparison, sample: Sample, result: BlandAltman) -> list[Cell]:
    decimals = context.decimals[row.metric]
    estimates = zip((result.bias, *result.limits), (result.bias_interval, *result.limit_intervals), strict=True)
    correlation = icc(sample.values, level=1 - context.settings.alpha)
    return cells(
        context.part(row.endpoint),
        context.contrast(row),
        *(
            Cell(number(value, decimals, signed=True), interval(*ends, decimals), order=value)
            for value, ends in estimates
        ),
        NONE
        if result.slope is None
        else Cell(number(result.slope, 2, signed=True), p_phrase(result.slope_p), order=result.slope),
        NONE
        if correlation is None
        else Cell(number(correlation.value, 3), interval(*correlation.interval, 3, signed=False)),
    )
