"""How fast can we scan?"""

import numpy as np

from clinrecon.report.context import Context
from clinrecon.report.figures.plots import Series, curves
from clinrecon.report.figures.style import shortened
from clinrecon.report.model import Cell, Figure, Items, Section, Table, cells
from clinrecon.report.sections.verdict import accepted_range, axis_name, line
from clinrecon.report.statement import speed, sweep_summary
from clinrecon.report.wording import TIMES, p_cell, percent, tone
from clinrecon.stats.sweep import sampling_fraction, sequences, sweep_order


def sweep(context: Context) -> Section:
    study, order = context.study, sweep_order(context.study)
    results = [result for result in sequences(context.analysis.main, order) if result.steps]
    if not results:
        return Section("")
    like, series, rows = results[0].steps[0], [], []
    for result in results:
        last, points = order.index(result.fastest.condition) if result.fastest else -1, []
        for row in result.steps:
            step, drawn = order.index(row.condition), line(context, row, "", "")
            points.append([step, drawn.estimate, drawn.low, drawn.high, step <= last])
            outcome = Cell(row.verdict, tone=tone(row)) if step <= last + 1 else Cell("not reached", tone="open")
            effect = context.effect_cell(row, at_margin=True)
            rows.append(cells(row.method, speed(context, row.condition), row.n, effect, p_cell(row.p_margin), outcome))
        series.append(Series(result.method, study.methods.index(result.method), np.array(points, float)))
    ticks = [
        shortened(name, 12) + (f"\n{1 / fraction:.1f}{TIMES}" if (fraction := sampling_fraction(study, name)) else "")
        for name in order
    ]
    acceptable = accepted_range(like)
    assert acceptable is not None
    svg = curves(series, ticks, acceptable, ("Condition and acceleration", axis_name(context, like)))
    level = percent(like.margin_ci_level or 1 - context.settings.alpha)
    drawn_as = f"Estimates with {level} intervals. Filled markers passed; the shaded range is acceptable."
    rule = (
        "Conditions are tested in this order, and testing stops at the first that does not pass. That holds the "
        "error rate for each method at the level of one test; it does not allow for picking the best method."
    )
    columns = ["Method", "Condition", "n", f"Estimate ({level} CI)", "p, margin", "Outcome"]
    blocks = (
        Items(sweep_summary(context, results)),
        Figure("sweep", f"{context.endpoint(like.endpoint)} as sampling falls", drawn_as, svg),
        Table("sweep", "Fixed-sequence tests", rule, columns, rows, labels=2),
    )
    return Section("How fast can we scan?", blocks)
