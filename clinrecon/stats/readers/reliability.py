"""How well readers agree with each other, with themselves, and with their own reading of the reference."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from clinrecon.core.volume import Array
from clinrecon.stats.choices import Weighting
from clinrecon.stats.readers.agreement import (
    Coefficient,
    category_counts,
    cohen_kappa,
    fleiss_kappa,
    gwet_ac,
    krippendorff_alpha,
    weight_matrix,
)
from clinrecon.stats.readers.readings import Arm, Grid

_MOST_CATEGORIES = 101


class Twice(NamedTuple):
    """Agreement between two readings of the same cases. ``exact`` is the share of equal answers."""

    pairs: int
    exact: float
    kappa: Coefficient | None
    gwet: Coefficient | None


class Among(NamedTuple):
    """Agreement among all readers of one arm."""

    readers: int
    fleiss: Coefficient | None
    gwet: Coefficient | None
    krippendorff: Coefficient | None


class Reliability:
    """The agreement on one question. A finer scale than 101 steps is rounded to as many."""

    def __init__(self, grid: Grid, weighting: Weighting) -> None:
        levels = np.array(grid.question.levels)
        if len(levels) > _MOST_CATEGORIES:
            levels = np.linspace(levels[0], levels[-1], _MOST_CATEGORIES)
        self.grid, self.levels = grid, levels if len(levels) > 1 else np.append(levels, levels + 1)
        self.weights = weight_matrix(self.levels, weighting)

    def _positions(self, ratings: Array) -> Array:
        """The number of each rating's category, or -1 for none."""
        return np.where(np.isnan(ratings), -1, np.searchsorted((self.levels[1:] + self.levels[:-1]) / 2, ratings))

    def _counts(self, positions: Array) -> Array:
        return category_counts(positions, np.arange(len(self.levels)))

    def twice(self, first: Array, second: Array) -> Twice | None:
        """Two arrays of readings whose last axis is the case; ``None`` if they share none."""
        both = ~np.isnan(first + second)
        if not both.any():
            return None
        subjects = np.broadcast_to(self.grid.subjects, both.shape)[both]
        positions = self._positions(np.stack([first[both], second[both]]))
        return Twice(
            len(subjects),
            float((positions[0] == positions[1]).mean()),
            cohen_kappa(positions[0], positions[1], self.weights, subjects),
            gwet_ac(self._counts(positions), self.weights, subjects),
        )

    def among(self, arm: Arm) -> Among:
        positions = self._positions(self.grid.first[arm])
        given = self._counts(positions), self.weights, self.grid.subjects
        readers = int((positions >= 0).any(axis=1).sum())
        return Among(readers, fleiss_kappa(*given), gwet_ac(*given), krippendorff_alpha(*given))

    def pairwise(self, arm: Arm) -> Iterator[tuple[str, str, Twice]]:
        """Each pair of readers, by their codes."""
        for (one, first), (other, second) in combinations(zip(self.grid.readers, self.grid.first[arm], strict=True), 2):
            if result := self.twice(first, second):
                yield one, other, result

    def within(self) -> Iterator[tuple[str, Twice]]:
        """Each reader's hidden repeats against their first readings, over all arms, and then everyone's together."""
        first, again = (np.stack(list(each.values()), axis=1) for each in (self.grid.first, self.grid.again))
        results = [(code, self.twice(*both)) for code, *both in zip(self.grid.readers, first, again, strict=True)]
        if sum(result is not None for _, result in results) > 1:
            results.append(("All", self.twice(first, again)))
        return ((code, result) for code, result in results if result)
