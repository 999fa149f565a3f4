"""Agreement between readers, within each reader, and across arms."""

from collections.abc import Iterator

import numpy as np

from clinrecon.report.model import Block, Cell, Table, cells
from clinrecon.report.readers.names import LONGEST_ON_PAPER, arm_name, ci, effect_cell, short_cell, topic
from clinrecon.report.wording import NONE, interval, number
from clinrecon.stats.readers.agreement import Coefficient
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.inference import orh
from clinrecon.stats.readers.readings import Grid
from clinrecon.stats.readers.reliability import Reliability, Twice


def agreement(results: ReaderResults) -> Iterator[Block]:
    weights = results.settings.weights
    questions = {grid: Reliability(grid, weights) for grid in results.readings.grids}
    gwet = "Gwet's AC1" if weights == "unweighted" else "Gwet's AC2"
    basis = f"{weights.capitalize()}{' weights' * (weights != 'unweighted')}, with the {ci(results)} below."
    basis += " A dash marks too few readings, or no variation in them."
    twice = ["Pairs", "Same answer", "Cohen's kappa", gwet]
    among, pairs, within = [], [], []
    for grid, each in questions.items():
        name = topic(results, grid)
        for arm in grid.first:
            if (found := each.among(arm)).readers > 1:
                both = list(each.pairwise(arm))
                kappas = [result.kappa.value for *_, result in both if result.kappa]
                mean = Cell(number(float(np.mean(kappas)), 2), order=float(np.mean(kappas))) if kappas else NONE
                label = [name, arm_name(results, arm)]
                among.append(cells(*label, found.readers, *(_cell(results, one) for one in found[1:]), mean))
                pairs += [cells(*label, f"{one}, {other}", *_twice(results, result)) for one, other, result in both]
        within += [cells(name, reader, *_twice(results, result)) for reader, result in each.within()]
    if among:
        columns = ["Question", "Arm", "Readers", "Fleiss' kappa", gwet, "Krippendorff's alpha", "Mean Cohen's kappa"]
        yield Table("readers_agreement", "Agreement between readers", basis, columns, among, labels=2)
        columns = ["Question", "Arm", "Readers", *twice]
        yield Table("readers_pairs", "Agreement of each pair of readers", basis, columns, pairs, labels=3, folded=True)
    if within:
        title, columns = "Agreement of readers with themselves", ["Question", "Reader", *twice]
        caption = f"Repeats against first readings, over all arms. {basis}"
        if folded := len(within) > LONGEST_ON_PAPER:
            pooled = [row for row in within if row[1].text == "All"]
            yield from [Table("readers_repeats_pooled", title, caption, columns, pooled, labels=2)] * bool(pooled)
        yield Table("readers_repeats", title, caption, columns, within, labels=2, folded=folded)
    yield from _interchange(results, questions)


def _cell(results: ReaderResults, coefficient: Coefficient | None) -> Cell:
    return short_cell(coefficient.estimate(1 - results.settings.alpha) if coefficient else None)


def _twice(results: ReaderResults, result: Twice) -> list[Cell]:
    same = Cell(f"{result.exact:.0%}", order=result.exact)
    return cells(result.pairs, same, _cell(results, result.kappa), _cell(results, result.gwet))


def _interchange(results: ReaderResults, questions: dict[Grid, Reliability]) -> Iterator[Block]:
    body = []
    for each in results.of("interchangeability"):
        if each.figures:
            grid, threshold = each.grid, each.grid.question.threshold
            name = Cell(topic(results, grid), "same answer" if threshold is None else f"called from {threshold:g}")
            shares = [number(1 - panel.mean, 3) for panel in each.figures.panels[::-1]]
            own = questions[grid].twice(*(grid.first[arm] for arm in each.arms))
            kappa = _cell(results, own and own.kappa)
            given = orh(each.figures.difference.pooled(), fixed=True)
            span = interval(*given.interval(1 - results.settings.alpha), 3) if given else NONE
            body.append(cells(name, arm_name(results, each.arms[0]), *shares, effect_cell(each.row), span, kappa))
    if body:
        caption = (
            "How often two readers agree when both see the reference, and when one sees the arm. The index is the "
            f"first minus the second, with its {ci(results)}: the extra disagreement that the arm brings. Beside "
            "it is the interval that takes the readers as given, on which no verdict rests. The kappa "
            "compares each reader's ratings of the arm with their own of the reference."
        )
        columns = [
            "Question",
            "Arm",
            "Reference twice",
            "Arm and reference",
            "Index",
            "These readers only",
            "Own kappa",
        ]
        yield Table("readers_interchangeability", "Interchangeability", caption, columns, body, labels=2)
