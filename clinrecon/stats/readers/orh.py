"""The Obuchowski-Rockette model with Hillis's degrees of freedom, for any figure of merit.

One arm and the difference of two arms are the same problem: the mean over readers of values whose errors are
correlated, because the readers saw the same subjects.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from clinrecon.core.volume import Array

Model = Literal["random", "fixed_readers", "fixed_cases"]

NIL = 1e-20
"""A variance below this is rounding error."""


@dataclass(frozen=True, eq=False)
class Panel:
    """A figure of merit for each reader, with its sampling error over subjects.

    Attributes:
        values: One per reader.
        deviations: Axes (reader, subject). Its product with its own transpose is the errors' covariance.
    """

    values: Array
    deviations: Array

    @classmethod
    def jackknife(cls, values: Array, without: Array) -> "Panel":
        """From each reader's value, and the same ``without`` each subject in turn."""
        n = without.shape[1]
        return cls(values, (without.mean(axis=1, keepdims=True) - without) * math.sqrt((n - 1) / n))

    def __sub__(self, other: "Panel") -> "Panel":
        return Panel(self.values - other.values, self.deviations - other.deviations)

    def pooled(self) -> "Panel":
        """The readers' mean, as if it were one reader's value."""
        return Panel(self.values.mean(keepdims=True), self.deviations.mean(axis=0, keepdims=True))

    @property
    def readers(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def spread(self) -> float:
        """The variance of the readers' values; 0 for one reader."""
        return float(self.values.var(ddof=1)) if self.readers > 1 else 0.0

    def covariances(self, other: "Panel | None" = None) -> tuple[float, float]:
        """The mean covariance of errors with those of ``other`` or its own: for (one reader, two readers)."""
        matrix, r = self.deviations @ (other or self).deviations.T, self.readers
        same = float(np.trace(matrix))
        return same / r, (float(matrix.sum()) - same) / max(r * (r - 1), 1)


def variance(panel: Panel, model: Model = "random") -> tuple[float, float]:
    """The variance of the mean over readers, and its degrees of freedom (Hillis 2007).

    ``random`` generalises to other readers and other subjects, and like ``fixed_cases`` needs two readers.
    A negative covariance between readers counts as zero.
    """
    r, (own, shared) = panel.readers, panel.covariances()
    between, shared = panel.spread / r, max(shared, 0)
    if model == "fixed_readers":
        return (own + (r - 1) * shared) / r, math.inf
    if model == "fixed_cases":
        return between, r - 1
    return between + shared, (r - 1) * (1 + shared / between) ** 2 if between > NIL else math.inf


class Components(NamedTuple):
    """The model's variances and covariances for two arms. The first two may be estimated below zero.

    ``cov1`` is for one reader and both arms, ``cov2`` for two readers and one arm, and ``cov3`` for two of each.
    """

    reader: float
    interaction: float
    error: float
    cov1: float
    cov2: float
    cov3: float


def components(first: Panel, second: Panel) -> Components:
    error, cov2 = np.mean([first.covariances(), second.covariances()], axis=0).tolist()
    cov1, cov3 = first.covariances(second)
    interaction = (first - second).spread / 2 - error + cov1 + cov2 - cov3
    return Components(
        float(np.cov(first.values, second.values)[0, 1]) - cov1 + cov3, interaction, error, cov1, cov2, cov3
    )
