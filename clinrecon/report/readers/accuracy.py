"""Diagnostic accuracy: each arm's AUC, sensitivity and specificity, the ROC curves, and the model behind the test."""

from collections.abc import Iterator

from clinrecon.report.figures.plots import Series
from clinrecon.report.figures.readers import roc_curves
from clinrecon.report.figures.style import shortened
from clinrecon.report.model import Block, Cell, Figure, Table, cells
from clinrecon.report.readers.names import LONGEST_ON_PAPER, arm_name, ci, contrast_name, topic
from clinrecon.report.sections.diagnosis import estimate_cell
from clinrecon.report.wording import MINUS, NONE, interval, number, p_cell
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.figures import Figures, Merit, figures, merits
from clinrecon.stats.readers.inference import arm_estimate, orh, other_models
from clinrecon.stats.readers.merit import mean_curve, roc_curve
from clinrecon.stats.readers.orh import components
from clinrecon.stats.readers.readings import Arm, Grid

_SHARES: tuple[Merit, ...] = ("auc", "sensitivity", "specificity")
_MOST_PANELS = 9


def accuracy(results: ReaderResults) -> Iterator[Block]:
    arms = {
        (grid, arm): [figures(grid, merit, ratings) if merit in merits(grid) else None for merit in _SHARES]
        for grid in results.readings.grids
        for arm, ratings in grid.first.items()
    }
    if arms := {key: found for key, found in arms.items() if any(found)}:
        yield _by_arm(results, arms)
        yield from _curves(results, {key: found[0] for key, found in arms.items() if found[0]})
        yield _by_reader(results, arms)
        yield from _models(results)


def _by_arm(results: ReaderResults, arms: dict[tuple[Grid, Arm], list[Figures | None]]) -> Table:
    level, body = 1 - results.settings.alpha, []
    for (grid, arm), found in arms.items():
        threshold, widest = grid.question.threshold, next(filter(None, found))
        counts = [len(set(widest.subjects[widest.truth == each])) for each in (1, 0)]
        name = Cell(topic(results, grid), "" if threshold is None else f"called from {threshold:g}")
        estimates = [estimate_cell(arm_estimate(each, 0, level) if each else None) for each in found]
        body.append(cells(name, arm_name(results, arm), len(widest.readers), *counts, *estimates))
    columns = ["Question", "Arm", "Readers", "Diseased", "Normal", "AUC", "Sensitivity", "Specificity"]
    caption = (
        f"The mean over readers on all that was read of each arm, with the {ci(results)} below. Counts are subjects."
    )
    return Table("readers_accuracy", "Readers' accuracy", caption, columns, body, labels=2)


def _curves(results: ReaderResults, alone: dict[tuple[Grid, Arm], Figures]) -> Iterator[Block]:
    def drawn(arm: Arm, found: Figures, side: int) -> tuple[Series, list]:
        curves = [roc_curve(row, found.truth, found.subjects) for row in found.values[side]]
        label = f"{shortened(arm_name(results, arm._replace(condition='')), 16)}, AUC {found.panels[side].mean:.3f}"
        return Series(label, results.methods.index(arm.method), mean_curve(curves)), curves

    grid = {
        contrast_name(results, each): [drawn(arm, each.figures, side) for side, arm in enumerate(each.arms)]
        for each in results.of("auc")
        if each.figures
    } or {
        f"{topic(results, key[0])}: {arm_name(results, key[1])}": [drawn(key[1], found, 0)]
        for key, found in alone.items()
    }
    caption = "Thin lines are readers. A thick line is their average along diagonals, whose area is the mean AUC."
    for start in range(0, len(grid), _MOST_PANELS):
        yield Figure("readers_roc", "ROC curves", caption, roc_curves(dict(list(grid.items())[start:][:_MOST_PANELS])))


def _by_reader(results: ReaderResults, arms: dict[tuple[Grid, Arm], list[Figures | None]]) -> Table:
    body = []
    for (grid, arm), found in arms.items():
        values = [dict(zip(each.readers, each.panels[0].values, strict=True)) if each else {} for each in found]
        for reader in (reader for reader in grid.readers if any(reader in each for each in values)):
            row = [Cell(number(each.get(reader), 3), order=each.get(reader)) for each in values]
            body.append(cells(topic(results, grid), arm_name(results, arm), reader, *row))
    columns = ["Question", "Arm", "Reader", "AUC", "Sensitivity", "Specificity"]
    folded = len(body) > LONGEST_ON_PAPER
    return Table("readers_accuracy_by_reader", "Accuracy of each reader", "", columns, body, labels=3, folded=folded)


def _models(results: ReaderResults) -> Iterator[Block]:
    tests, parts = [], []
    for each in results.of("auc"):
        if (found := each.figures) is None or found.fixed:
            continue
        name = contrast_name(results, each)
        for model, test in {"Readers and cases random": orh(found.difference), **other_models(found)}.items():
            row: list[object] = ["no variance", NONE, NONE, NONE]
            if test:
                span = interval(*test.interval(1 - results.settings.alpha), 4)
                row = [span, number(test.statistic**2, 3), number(test.df, 2), p_cell(test.p)]
            tests.append(cells(name, model, *row))
        parts.append(cells(name, *(f"{1e4 * value:.3f}".replace("-", MINUS) for value in components(*found.panels))))
    if tests:
        caption = (
            "The verdict rests on the first model, with jackknife covariances, and widened where a note says so. "
            "A result with readers or cases fixed holds for those alone. "
            "F has one degree of freedom in its numerator; p is not adjusted."
        )
        columns, folded = ["Arm", "Model", ci(results), "F", "df", "p"], len(tests) > LONGEST_ON_PAPER
        yield Table("readers_models", "The difference in AUC under other models", caption, columns, tests, 2, folded)
        caption = "In units of 0.0001, for planning with other software. An estimate below zero suggests none."
        columns = ["Arm", "Reader", "Reader by arm", "Error", "Cov1", "Cov2", "Cov3"]
        yield Table("readers_components", "Variance components of the AUC", caption, columns, parts, folded=folded)
