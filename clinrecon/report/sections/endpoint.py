"""The primary endpoint in depth: each subject, other tests, subgroups, and the size of a confirmatory study."""

import math
from collections.abc import Iterator

from clinrecon.report.claims import limit
from clinrecon.report.context import Context
from clinrecon.report.figures.plots import Series, paired
from clinrecon.report.model import Block, Cell, Figure, Section, Table, Text, cells
from clinrecon.report.sections.verdict import draw_forest, line
from clinrecon.report.wording import TESTS, number, p_cell, p_phrase, percent, sentence, tone
from clinrecon.stats.analysis import other_tests
from clinrecon.stats.comparison import PAIRED_FORM, Comparison
from clinrecon.stats.power import sd_upper_limit, subjects_needed
from clinrecon.stats.subgroups import break_down, subject_levels
from clinrecon.stats.verdicts import WITHHELD, margin_alpha

_MOST_PANELS = 8
_FEW = 12


def endpoint(context: Context) -> Section:
    rows, lead, focus = context.analysis.focused, context.leading, context.analysis.focus
    if focus is None:
        return Section("")
    blocks = [*_paired(context, rows)]
    if context.analysis.primary:
        blocks += _tests(context, context.analysis.primary)
    if lead:
        blocks += _sample_size(context, lead)
    for index, attribute in enumerate(context.settings.subgroups, 1):
        blocks += _subgroups(context, [lead] if lead else rows[:4], attribute, f"subgroups_{index}")
    declared = context.settings.primary
    title = "Primary endpoint" if declared and context.study.measured(declared.metric) == focus.metric else "In detail"
    return Section(f"{title}: {context.endpoint(focus)}", blocks)


def _paired(context: Context, rows: list[Comparison]) -> Iterator[Block]:
    study, lead = context.study, context.leading
    samples = {row: study.scores[row.endpoint].sample(*row.arms) for row in rows if row.threshold is None}
    usable = [row for row, sample in samples.items() if sample and sample.finite]
    chosen = sorted(usable, key=lambda row: (row is not lead, lead and row.condition != lead.condition))
    shown = [row for row in usable if row in chosen[:_MOST_PANELS]]
    if shown:
        series = [
            Series(context.arm(row.condition, row.method), study.methods.index(row.method), samples[row].values)
            for row in shown
        ]
        svg = paired(series, [row.reference for row in shown], context.endpoint(shown[0].endpoint, unit=True))
        part = f" {len(shown)} of {len(usable)} comparisons are drawn." if len(shown) < len(usable) else ""
        yield Figure("paired", "Each subject", f"A line joins one subject's two values.{part}", svg)


def _tests(context: Context, primary: Comparison) -> Iterator[Block]:
    if primary.p is None or primary.constant or primary.verdict == WITHHELD:
        return
    level = percent(primary.margin_ci_level or 1 - context.settings.alpha)
    margin = ["p, margin"] if primary.acceptable else []
    rows = [
        cells(
            sentence(TESTS[row.test])[:-1] + (" (declared)" if row is primary else ""),
            context.effect_cell(row, at_margin=True),
            p_cell(row.p),
            *[p_cell(row.p_margin)] * len(margin),
            Cell(row.verdict, tone=tone(row)),
        )
        for row in [primary, *other_tests(context.study, primary)]
    ]
    caption = (
        f"For {context.subject_of(primary)}. Only the declared test counts. Rank tests estimate a typical "
        "subject's difference, and give little weight to a few large losses."
    )
    columns = ["Test", f"Estimate ({level} CI)", "p, difference", *margin, "Verdict"]
    yield Table("primary_tests", "Does the verdict depend on the test?", caption, columns, rows)


def _sample_size(context: Context, row: Comparison) -> Iterator[Block]:
    if row.cohen_dz is None or row.n < 3 or row.test in PAIRED_FORM or row.verdict == WITHHELD:
        return
    differences = context.study.scores[row.endpoint].sample(*row.arms).differences - (row.threshold or 0)
    mean, sd, alpha = float(differences.mean()), float(differences.std(ddof=1)), context.settings.alpha
    acceptable = row.acceptable or ((0, math.inf) if mean > 0 else (-math.inf, 0))
    level = margin_alpha(row, alpha) if row.acceptable else alpha / 2
    usual, high, cautious = (
        subjects_needed(mean, spread, acceptable, alpha=level, power=power)
        for spread, power in ((sd, 0.8), (sd, 0.9), (sd_upper_limit(sd, row.n), 0.9))
    )
    aim = f"pass {limit(context, row)}" if row.acceptable else "detect the difference"
    decimals = context.decimals[row.metric] + 1
    observed = f"mean {number(mean + (row.threshold or 0), decimals)}, SD {number(sd, decimals)}"
    text = f"If the truth is as observed ({observed}), no study of feasible size could be expected to {aim}."
    if usual and high and cautious:
        text = (
            f"If the truth is as observed ({observed}), a t-test needs {usual} subjects to {aim} with 80% power, "
            f"and {high} with 90%. With the SD at its upper 80% confidence limit, 90% power needs {cautious}."
        )
        if usual < _FEW:
            text += f" Plan for at least {_FEW}: a smaller study says little about rare large losses."
    yield Text(text, "A confirmatory study")


def _subgroups(context: Context, rows: list[Comparison], attribute: str, name: str) -> Iterator[Block]:
    levels = subject_levels(context.study, attribute)
    if not levels:
        yield Text(f"'{attribute}' does not divide the subjects into a few groups.", "Subgroups")
        return
    lines, tests = [], []
    for row in rows:
        result = break_down(context.study, row, levels)
        arm = f"{context.contrast(row)}: " if len(rows) > 1 else ""
        lines += [line(context, part, arm + level, f"n = {part.n}") for level, part in result.levels.items()]
        if result.p_interaction is not None:
            tests.append(arm + p_phrase(result.p_interaction))
    caption = "Exploratory: subgroups get no verdict and no adjustment."
    if tests:
        caption += f" Kruskal-Wallis test of the same result in every subgroup: {'; '.join(tests)}."
    if any(each.estimate is not None for each in lines):
        title = f"By {attribute}" + (f", for {context.subject_of(rows[0])}" if len(rows) == 1 else "")
        yield Figure(name, title, caption, draw_forest(context, rows[0], lines))
        columns = ["Subgroup", "Subjects", "Estimate (CI)"]
        table = [cells(each.label, each.verdict.removeprefix("n = "), each.numbers) for each in lines]
        yield Table(name, title, caption, columns, table, folded=True)
