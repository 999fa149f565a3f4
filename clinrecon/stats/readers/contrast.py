"""One comparison of two arms on one figure of merit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clinrecon.core.metrics import Direction
from clinrecon.core.text import counted
from clinrecon.core.volume import Array
from clinrecon.stats.comparison import Comparison, against_margin
from clinrecon.stats.readers.figures import Figures, Merit, eligible, figures
from clinrecon.stats.readers.inference import difference_test
from clinrecon.stats.readers.readings import Arm, Grid


@dataclass(frozen=True, eq=False)
class Contrast:
    """A row of ``comparisons.csv`` with what it was computed from. ``figures`` is ``None`` if too little was read."""

    row: Comparison
    grid: Grid
    arms: tuple[Arm, Arm]
    figures: Figures | None


def pairs(grid: Grid, reference: str) -> Iterator[tuple[Arm, Arm]]:
    if grid.question.kind == "preference":
        return ((arm, Arm(arm.condition, arm.against)) for arm in grid.first)
    return grid.pairs(reference)


def _ratings(grid: Grid, arms: tuple[Arm, Arm]) -> tuple[Array, Array]:
    """A preference is already a difference, so its other arm is nought."""
    first = grid.first[arms[0]]
    return first, 0 * first if arms[0].against else grid.first[arms[1]]


def contrast(grid: Grid, merit: Merit, arms: tuple[Arm, Arm], margin: float | None, alpha: float) -> Contrast:
    ratings, question = _ratings(grid, arms), grid.question
    found = figures(grid, merit, *ratings)
    directions: dict[Merit, Direction] = {"rating": question.better, "interchangeability": "lower"}
    read = ~np.isnan(ratings) & eligible(grid, merit)
    n, everyone = found.count if found else 0, len(np.unique(grid.subjects[read.any(axis=(0, 1))]))
    row = Comparison(
        *(arms[0].condition, question.name, merit, arms[0].method, arms[1].method),
        test="orh_fixed_readers" if found and found.fixed else "orh",
        n=n,
        n_missing=everyone - n,
        stratum=grid.stratum,
        family=f"readers {merit}",
        better=directions.get(merit, "higher"),
        margin=margin,
    )
    if unpaired := int((read[0] != read[1]).sum()):
        row = row.noting(f"Left out for want of the same reader's other reading: {counted(unpaired, 'reading')}.")
    if found is None:
        return Contrast(row.noting("No reader read enough subjects under both arms."), grid, arms, None)
    if short := int(read.any(axis=(0, 2)).sum()) - len(found.readers):
        row = row.noting(f"Left out for having read too few subjects: {counted(short, 'reader')}.")
    if found.fixed:
        row = row.noting(f"With {counted(len(found.readers), 'reader')}, the result says nothing of other readers.")
    test, widened = difference_test(found)
    if widened:
        row = row.noting("Too few subjects vary in this difference, so the interval allows for unseen ones who would.")
    (low, high), same = test.interval(1 - alpha), np.array_equal(found.values[0], found.values[1], equal_nan=True)
    row = row.but(estimate=test.estimate, ci_low=low, ci_high=high, p=test.p, df=test.df)
    row = row.but(statistic=test.df and test.statistic**2, constant=same)
    return Contrast(against_margin(row, test, alpha), grid, arms, found)
