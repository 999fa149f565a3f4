"""What every test returns, and the tests of means."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import stdtr, stdtrit

from clinrecon.core.volume import Array

RESAMPLES = 9999
_BLOCK = 2**16


@dataclass(frozen=True)
class Inference:
    """A test of one difference, and the interval that the same test gives.

    Attributes:
        p: Two-sided, against no difference.
        tails: For a hypothetical difference, the one-sided p-values for the true one lying (above, below) it.
        interval: The two-sided interval at a level such as 0.95; infinite where the test cannot reach it.
        smallest_p: The least two-sided p-value that this many subjects allow.
    """

    estimate: float
    statistic: float
    p: float
    tails: Callable[[float], tuple[float, float]]
    interval: Callable[[float], tuple[float, float]]
    df: float | None = None
    smallest_p: float = 0.0


def student(estimate: float, error: float, df: float) -> Inference:
    def tails(shift: float) -> tuple[float, float]:
        t = (estimate - shift) / error
        return float(stdtr(df, -t)), float(stdtr(df, t))

    def interval(level: float) -> tuple[float, float]:
        half = float(stdtrit(df, (1 + level) / 2)) * error
        return estimate - half, estimate + half

    return Inference(estimate, estimate / error, 2 * min(tails(0)), tails, interval, df)


def standard_error(values: Array) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values))


def paired_t(differences: Array) -> Inference:
    """Student's test on one difference per subject. The differences must vary."""
    return student(float(differences.mean()), standard_error(differences), len(differences) - 1)


def welch(first: Array, second: Array) -> Inference:
    """Welch's test of ``first`` minus ``second``, two independent groups of which at least one varies."""
    a, b = standard_error(first) ** 2, standard_error(second) ** 2
    df = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return student(float(first.mean() - second.mean()), math.sqrt(a + b), df)


@lru_cache(maxsize=2)
def _draws(subjects: int, resamples: int) -> list[Array]:
    """How often each subject is in each bootstrap sample, in blocks with axes (resample, subject). Always the same."""
    random, blocks, step = np.random.default_rng(0), [], max(_BLOCK // subjects, 1)
    for start in range(0, resamples, step):
        draws = random.integers(subjects, size=(min(step, resamples - start), subjects))
        cells = (draws + subjects * np.arange(len(draws))[:, None]).ravel()
        blocks.append(np.bincount(cells, minlength=draws.size).reshape(draws.shape).astype(np.uint8))
    return blocks


def resampled_means(values: Array, resamples: int = RESAMPLES) -> Array:
    """The mean of each column in each bootstrap sample: from axes (subject, column) to (resample, column)."""
    return np.concatenate([block.astype(float) @ values for block in _draws(len(values), resamples)]) / len(values)


def bootstrap(differences: Array) -> Inference:
    """The studentised bootstrap of the mean difference, resampling subjects. The differences must vary."""
    n, estimate, error = len(differences), float(differences.mean()), standard_error(differences)
    scaled = np.sort(differences - estimate) / error
    mean, square = resampled_means(np.column_stack([scaled, scaled**2])).T
    variance = np.where(square - mean**2 > 1e-12 * square, square - mean**2, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        pivots = np.sort(np.where(mean == 0, 0, mean / np.sqrt(variance / (n - 1))))

    def tails(shift: float) -> tuple[float, float]:
        t = (estimate - shift) / error
        return (1 + int((pivots >= t).sum())) / (RESAMPLES + 1), (1 + int((pivots <= t).sum())) / (RESAMPLES + 1)

    def interval(level: float) -> tuple[float, float]:
        rank = math.floor((1 - level) / 2 * (RESAMPLES + 1) + 1e-9)
        if rank == 0:
            return -math.inf, math.inf
        return estimate - float(pivots[-rank]) * error, estimate - float(pivots[rank - 1]) * error

    p = min(1.0, 2 * min(tails(0)))
    return Inference(estimate, estimate / error, p, tails, interval, smallest_p=2 / (RESAMPLES + 1))
