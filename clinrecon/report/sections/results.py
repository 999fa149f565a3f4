"""Every metric: a table in the style of the papers, the distributions, and the list of all comparisons."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from clinrecon.report.context import Context
from clinrecon.report.figures.plots import Series, distributions
from clinrecon.report.model import Block, Cell, Figure, Section, Table, Text, cells
from clinrecon.report.wording import DOT, NONE, TESTS, listed, number, p_cell, percent, stars, tone
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.scores import Endpoint

_COLUMNS = 4
_MOST_PANELS = 9
_LONGEST_ON_PAPER = 30
_DAGGER = "\u2020"


def results(context: Context) -> Section:
    study, focus = context.study, context.analysis.focus
    if focus is None:
        return Section("")
    alpha, rows = context.settings.alpha, context.analysis.comparisons
    key = (
        f"With each value is its difference from the comparator, with the {context.ci}. Stars mark the "
        f"{'adjusted ' * (context.settings.correction != 'none')}p-value: "
        f"* at most {alpha:g}, ** at most {alpha / 5:g}."
    )
    if replicated := [TESTS[test] for test in dict.fromkeys(row.test for row in rows if row.role == "replication")]:
        key += (
            f" Daggers ({_DAGGER}) mark the same levels for the unadjusted {listed(replicated)}. That is a replication "
            "of published practice: it ignores the pairing, and its silence is no evidence of sameness."
        )
    blocks: list[Block] = [Text(key)] if rows else []
    for metric in sorted(study.metrics, key=lambda name: name != focus.metric):
        blocks += _MetricTables(context, metric)
    return Section("All measures", [*blocks, *_distributions(context), *_comparisons(context)])


def _parts(context: Context, endpoints: Iterable[Endpoint]) -> list[Endpoint]:
    """The endpoints without their conditions, stratum by stratum, from the one in focus on."""
    focus = context.analysis.focus
    parts = dict.fromkeys(endpoint._replace(condition="") for endpoint in endpoints)
    return sorted(parts, key=lambda part: (focus is not None and part.stratum != focus.stratum, part.stratum))


class _MetricTables:
    """A row per arm and a column per target, in as many tables as the targets need."""

    def __init__(self, context: Context, metric: str) -> None:
        self.context, self.metric = context, context.study.metrics[metric]
        self.scores = {key: scores for key, scores in context.study.scores.items() if key.metric == metric}
        self.rows = [row for row in context.analysis.comparisons if row.metric == metric]
        self.quartiles = self.metric.worst is not None

    @cached_property
    def comparator(self) -> str | None:
        """The reference, or where it has no values, the first method."""
        others = {row.reference for row in self.rows}
        return next((method for method in self.context.study.methods if method in others), None)

    def __iter__(self) -> Iterator[Table]:
        context, study = self.context, self.context.study
        parts = _parts(context, self.scores)
        summary = "Median/mean [Q1, Q3]" if self.quartiles else "Mean (SD)"
        direction = "" if self.metric.better == "neither" else f"; {self.metric.better} is better"
        caption = f"{summary} over subjects{direction}." + (
            f" Compared with {self.comparator}." if self.comparator else ""
        )
        arms = [(condition, study.methods[0]) for condition in study.conditions]
        arms += [(condition, method) for condition in study.conditions for method in study.methods[1:]]
        on_paper = 2 * _COLUMNS * (len({part.target for part in parts}) <= 2 * _COLUMNS)
        for start in range(0, len(parts), _COLUMNS):
            shown = parts[start : start + _COLUMNS]
            body = {arm: [self._cell(part._replace(condition=arm[0]), arm[1]) for part in shown] for arm in arms}
            same = len({tuple(body[arm]) for arm in arms[: len(study.conditions)]}) == 1
            rows = [
                cells(context.arm(*arm) if same or arm[1] != study.methods[0] else DOT.join(arm), *row)
                for arm, row in body.items()
                if any(cell.text != NONE for cell in row) and not (same and arm in arms[1 : len(study.conditions)])
            ]
            name = self.metric.name + (f"_{start // _COLUMNS + 1}" if start else "")
            columns = ["Arm", *(context.part(part) or self.metric.label for part in shown)]
            if len(parts) == 1 and self.comparator:
                columns.append(f"Difference ({context.ci})")
                rows = [[arm, replace(cell, detail=""), Cell(cell.detail)] for arm, cell in rows]
            yield Table(name, context.quantity(self.metric.name), caption, columns, rows, folded=start >= on_paper)

    def _cell(self, endpoint: Endpoint, method: str) -> Cell:
        scores = self.scores.get(endpoint)
        if scores is None or method not in scores.methods or not (sample := scores.sample(method)):
            return Cell(NONE)
        values, decimals = sample.values[:, 0], self.context.decimals[endpoint.metric]
        if not sample.finite:
            return Cell(f"infinite in {np.isinf(values).sum()} of {len(values)}")
        text = number(values.mean(), decimals)
        if len(values) > 1 and self.quartiles:
            lower, median, upper = (number(each, decimals) for each in np.quantile(values, [0.25, 0.5, 0.75]))
            text = f"{median}/{text} [{lower}, {upper}]"
        elif len(values) > 1:
            text += f" ({number(values.std(ddof=1), decimals)})"
        detail, alpha = [], self.context.settings.alpha
        for row in self.rows:
            if (row.method, row.reference) == (method, self.comparator) and row.endpoint == endpoint:
                if row.role == "replication":
                    text += stars(row.p, alpha, _DAGGER)
                else:
                    text += stars(row.p_adjusted, alpha)
                    detail += [self.context.effect_text(row)] * (row.estimate is not None)
        if len(values) < scores.subject_count:
            detail.append(f"n = {len(values)}")
        return Cell(text, ", ".join(detail), order=float(values.mean()))


def _distributions(context: Context) -> Iterator[Figure]:
    """In the stratum in focus: every target of the metric in focus, then the first target of each other metric."""
    study, focus = context.study, context.analysis.focus
    assert focus is not None
    parts = [part for part in _parts(context, study.scores) if part.stratum == focus.stratum]
    firsts = {part.metric: part for part in reversed(parts)} | {p.metric: p for p in parts if p[1:] == focus[1:]}
    chosen = [part for part in parts if part.metric == focus.metric][:6]
    chosen += [firsts[metric] for metric in study.metrics if metric != focus.metric and metric in firsts]
    most = _MOST_PANELS if len(study.methods) < 5 else 6
    grid: dict[str, dict[str, list[Series]]] = {}
    for endpoint, scores in sorted(study.scores.items(), key=lambda item: item[0].metric != focus.metric):
        if (part := endpoint._replace(condition="")) in chosen[:most]:
            for method in scores.methods:
                if (sample := scores.sample(method)) and sample.finite:
                    title = f"{'' if part.target == 'image' else part.target} {context.quantity(part.metric)}".strip()
                    group = grid.setdefault(title, {}).setdefault(endpoint.condition, [])
                    group.append(Series(method, study.methods.index(method), sample.values[:, 0]))
    if grid:
        names = {each.method: each.title for groups in grid.values() for group in groups.values() for each in group}
        caption = (
            "Boxes span the quartiles, with a bar at the median. Markers are subjects; those that a whisker "
            "covers, the central 95% of a large study, are not drawn."
        )
        title = ", ".join(filter(None, ["Distributions", context.part(focus._replace(target=""))]))
        yield Figure("distributions", title, caption, distributions(grid, dict(sorted(names.items()))))


def _comparisons(context: Context) -> Iterator[Table]:
    everything = context.analysis.comparisons
    focused = set(context.analysis.focused)
    limited = [row for row in everything if row.acceptable and row not in focused]
    if limited and len(everything) > _LONGEST_ON_PAPER:
        yield _listing(
            context, "secondary_margins", "Secondary endpoints with a margin", limited, 2 * _LONGEST_ON_PAPER
        )
    if everything:
        yield _listing(context, "all_comparisons", "All comparisons", everything, _LONGEST_ON_PAPER)


def _listing(context: Context, name: str, title: str, rows: list[Comparison], longest: int) -> Table:
    margins, notes = any(row.acceptable for row in rows), list(dict.fromkeys(row.note for row in rows if row.note))
    body = []
    for row in rows:
        replication = TESTS[row.test] if row.role == "replication" else ""
        limit = (
            f"margin {row.margin:g}" if row.margin else "" if row.threshold is None else f"threshold {row.threshold:g}"
        )
        body.append(
            cells(
                Cell(context.endpoint(row.endpoint, unit=True), replication),
                context.contrast(row),
                row.n,
                context.effect_cell(row),
                p_cell(row.p),
                p_cell(row.p_adjusted),
                *[Cell(p_cell(row.p_margin_adjusted).text, limit, order=row.p_margin_adjusted)] * margins,
                Cell(row.verdict, f"note {notes.index(row.note) + 1}" if row.note else "", tone(row)),
            )
        )
    columns = ["Endpoint", "Arm", "n", f"Estimate ({context.ci})", "p", "Adjusted p"]
    columns += ["Adjusted p, margin"] * margins + ["Verdict"]
    caption = " ".join(["n counts subjects.", *(f"Note {index}: {note}" for index, note in enumerate(notes, 1))])
    if any(row.acceptable and row.better == "neither" for row in rows):
        level = percent(1 - 2 * context.settings.alpha)
        caption += f" Equivalence rests on the narrower {level} interval, which comparisons.csv gives."
    return Table(name, title, caption, columns, body, labels=2, folded=len(rows) > longest)
