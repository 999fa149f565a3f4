"""Ratings and preferences: how they are spread, and how often an arm was rated above or below the reference."""

import math
from collections.abc import Iterator

import numpy as np

from clinrecon.report.figures.readers import stacked_bars
from clinrecon.report.model import Block, Cell, Figure, Table, cells
from clinrecon.report.readers.names import arm_name, ci, short_cell, topic
from clinrecon.report.wording import NONE, p_cell, sentence
from clinrecon.stats.diagnosis import Estimate
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.readers.figures import merits
from clinrecon.stats.readers.inference import arm_estimate, difference_test
from clinrecon.stats.readers.merit import level_shares
from clinrecon.stats.readers.readings import Grid, Question

_DIRECTIONS = {"higher": 1, "lower": -1, "neither": 0}


def ratings(results: ReaderResults) -> Iterator[Block]:
    for grid in results.readings.grids:
        if grid.question.discrete:
            yield _bars(results, grid)
    yield from _table(results)


def _level(question: Question, level: float) -> str:
    if question.kind != "preference":
        return f"{level:g} {question.labels.get(level, '')}".strip()
    strength = "much " * (abs(level) == question.levels[-1] and len(question.levels) > 3)
    words = f"{'Method' if level > 0 else 'Reference'} {strength}better"
    return "No preference" if level == 0 else words + f" ({math.ceil(abs(level))})" * (len(question.levels) > 5)


def _bars(results: ReaderResults, grid: Grid) -> Figure:
    question, name = grid.question, topic(results, grid)
    groups = {"": np.ones(len(grid.truth), bool)}
    if "auc" in merits(grid):
        groups = {"Diseased: ": grid.truth == 1, "Normal: ": grid.truth == 0}
    bars = [
        (group + arm_name(results, arm), level_shares(grid.first[arm][:, cases], grid.subjects[cases], question.levels))
        for group, cases in groups.items()
        for arm in sorted(grid.first, key=lambda arm: arm.method != results.reference)
    ]
    levels = [_level(question, each) for each in question.levels]
    svg = stacked_bars(bars, levels, direction=_DIRECTIONS[question.better])
    caption = "First readings, with each reader and subject weighing the same."
    return Figure(f"readers_{name}", sentence(name)[:-1], caption, svg)


def _table(results: ReaderResults) -> Iterator[Block]:
    level, body = 1 - results.settings.alpha, []
    for each in results.of("rating", "preference"):
        if (found := each.figures) is None:
            continue
        signs = np.sign(found.values[0] - found.values[1])
        means = [
            short_cell(arm_estimate(found, side, level)) if each.row.metric == "rating" else NONE for side in (0, 1)
        ]
        shares = [Cell(f"{share:.0%}", order=share) for share in level_shares(signs, found.subjects, (1, 0, -1))]
        test = difference_test(found.by_order())[0]
        estimate = short_cell(Estimate(test.estimate, *test.interval(level)), signed=True)
        body.append(
            cells(topic(results, each.grid), arm_name(results, each.arms[0]), *means, *shares, estimate, p_cell(test.p))
        )
    if body:
        caption = (
            f"Mean ratings with their {ci(results)}, and how often a reader rated the arm higher than the reference, "
            "or preferred it. Net is higher minus lower. It uses only the order of the answers, so it checks a "
            "difference in means that takes their steps as equal; its p is not adjusted."
        )
        columns = ["Question", "Arm", "Mean", "Reference", "Higher", "Same", "Lower", "Net", "p"]
        yield Table("readers_ratings", "Ratings against the reference", caption, columns, body, labels=2)
