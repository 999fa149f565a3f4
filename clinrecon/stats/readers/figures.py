"""One figure of merit for one or two arms, on the readings that the arms share."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from clinrecon.core.volume import Array
from clinrecon.stats.readers.interchange import disagreements
from clinrecon.stats.readers.merit import Placements, mean_rating, subject_means, subject_sums
from clinrecon.stats.readers.orh import Panel
from clinrecon.stats.readers.readings import Grid

Merit = Literal["auc", "sensitivity", "specificity", "rating", "preference", "interchangeability"]

_CLASSES = {"auc": (1, 0), "sensitivity": (1,), "specificity": (0,)}


@dataclass(frozen=True, eq=False)
class Figures:
    """Each reader's figure of merit under each arm.

    Attributes:
        readers: The codes of those who read enough.
        values: Axes (arm, reader, case): what the figure was computed from.
        truth: For each of those cases.
        subjects: For each of those cases, numbered from 0.
        independent: The subjects or, for the AUC, those of the smaller class.
        discordant: How many of these set the first arm apart from the last for any reader.
        step: A large difference for one subject: a whole diagnosis, or a point on the scale.
    """

    merit: Merit
    readers: Array
    panels: tuple[Panel, ...]
    values: Array
    truth: Array
    subjects: Array
    independent: int
    discordant: int
    step: float

    @property
    def difference(self) -> Panel:
        return self.panels[0] - self.panels[1]

    @property
    def count(self) -> int:
        """The number of subjects."""
        return int(self.subjects.max()) + 1

    @property
    def fixed(self) -> bool:
        """Whether the readers are too few to show how they vary. The index needs two pairs of them."""
        return len(self.readers) < (3 if self.merit == "interchangeability" else 2)

    def by_order(self) -> "Figures":
        """Two arms' ratings as preferences: 1 where the first is higher, and -1 where it is lower."""
        signs = np.sign(self.values[0] - self.values[1]) * np.array([1, 0])[:, None, None]
        panels = tuple(mean_rating(each, self.subjects) for each in signs)
        return replace(self, merit="preference", panels=panels, values=signs, step=1)


def merits(grid: Grid) -> list[Merit]:
    """The figures of merit that the answers to a question allow."""
    question, called = grid.question, grid.question.threshold is not None
    if question.kind == "preference":
        return ["preference"]
    if question.kind == "rating":
        return ["rating"]
    diseased, normal = ((grid.truth == each).any() for each in (1, 0))
    possible: dict[Merit, bool | np.bool_] = {
        "auc": diseased and normal,
        "sensitivity": diseased and called,
        "specificity": normal and called,
        "rating": question.kind == "score" or not (diseased and normal),
        "interchangeability": len(grid.readers) > 1 and (called or question.discrete),
    }
    return [merit for merit, allowed in possible.items() if allowed]


def eligible(grid: Grid, merit: Merit) -> Array:
    """The cases whose truth suits the figure."""
    return np.isin(grid.truth, _CLASSES[merit]) if merit in _CLASSES else np.ones(len(grid.truth), bool)


def _outcomes(grid: Grid, merit: Merit, ratings: Array) -> Array:
    if merit == "preference":
        return np.sign(ratings)
    if merit not in ("auc", "rating") and (threshold := grid.question.threshold) is not None:
        calls = ratings < threshold if merit == "specificity" else ratings >= threshold
        ratings = np.where(np.isnan(ratings), np.nan, calls)
    return disagreements(ratings) if merit == "interchangeability" else ratings


def figures(grid: Grid, merit: Merit, *arms: Array) -> Figures | None:
    """The figure from each arm's ratings; ``None`` if no reader read enough.

    A reading counts only if that reader read the case under every arm. A reader counts with two subjects or more,
    for the AUC two of each class.
    """
    ratings = np.stack(arms)
    values = _outcomes(grid, merit, np.where(np.isnan(ratings).any(axis=0) | ~eligible(grid, merit), np.nan, ratings))
    read = ~np.isnan(values[0])
    classes = [grid.truth == each for each in (1, 0)] if merit == "auc" else [True]
    kept = np.all([(subject_sums(read & each, grid.subjects) > 0).sum(axis=1) > 1 for each in classes], axis=0)
    if not kept.any():
        return None
    cases = read[kept].any(axis=0)
    values, truth = values[:, kept][..., cases], grid.truth[cases]
    subjects = np.unique(grid.subjects[cases], return_inverse=True)[1]
    if merit == "auc":
        placed = [Placements.of(each, truth, subjects) for each in values]
        panels, member = tuple(each.jackknife() for each in placed), placed[0].member
        shifts = placed[0].wins - placed[-1].wins
    else:
        panels, member = tuple(mean_rating(each, subjects) for each in values), np.ones((1, 1, subjects.max() + 1))
        shifts = np.nan_to_num(subject_means(values[0] - values[-1], subjects))[None]
    independent, discordant = (int(each.any(axis=1).sum(axis=1).min()) for each in (member, shifts.round(10)))
    step = max(float(np.nanmax(values) - np.nanmin(values)) / 4, 1) if merit == "rating" else 1
    return Figures(merit, grid.readers[kept], panels, values, truth, subjects, independent, discordant, step)
