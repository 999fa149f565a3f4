"""Agreement between two arms on a quantity: Bland-Altman limits and intraclass correlations."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, fdtri, stdtr, stdtrit

from clinrecon.core.volume import Array
from clinrecon.stats.ranks import settled
from clinrecon.stats.scores import group_means

Interval = tuple[float, float]

_Z = 1.96


@dataclass(frozen=True)
class BlandAltman:
    """Bias and 95% limits of agreement for one scan, with their intervals (Bland and Altman 1999).

    ``slope`` is that of the difference on the mean of the two arms; ``None`` where either is constant.
    """

    bias: float
    bias_interval: Interval
    sd: float
    limits: Interval
    limit_intervals: tuple[Interval, Interval]
    slope: float | None
    slope_p: float | None


def within_variance(values: Array, subjects: Array) -> float:
    """The pooled variance of repeats about their subject's mean; 0 without repeats. Subjects count from 0."""
    means = group_means(values[:, None], subjects)[:, 0]
    return float(((values - means[subjects]) ** 2).sum()) / max(len(values) - len(means), 1)


def bland_altman(first: Array, second: Array, subjects: Array | None = None, level: float = 0.95) -> BlandAltman:
    """Agreement of ``first`` with ``second`` over at least three subjects.

    Args:
        subjects: For repeat scans, each one's subject, counted from 0. Subjects weigh equally, and the
            variance that averaging removes is put back, so that the limits hold for a single scan.
    """
    subjects = np.arange(len(first)) if subjects is None else subjects
    differences, means = group_means(np.column_stack([first - second, (first + second) / 2]), subjects).T
    n, bias, between = len(differences), float(differences.mean()), float(differences.var(ddof=1))
    within = (1 - float(np.mean(1 / np.bincount(subjects)))) * within_variance(first - second, subjects)
    sd, t = math.sqrt(between + within), float(stdtrit(n - 1, (1 + level) / 2))
    sd_variance = (between**2 / (n - 1) + within**2 / max(len(first) - n, 1)) / (2 * sd**2) if sd else 0.0
    half, limit_half = t * math.sqrt(between / n), t * math.sqrt(between / n + _Z**2 * sd_variance)
    lower, upper = bias - _Z * sd, bias + _Z * sd
    slope = slope_p = None
    if np.ptp(settled(means)) and np.ptp(settled(differences)):
        r = float(np.corrcoef(means, differences)[0, 1])
        slope = r * math.sqrt(between / means.var(ddof=1))
        slope_p = 2 * float(stdtr(n - 2, -abs(r) * math.sqrt((n - 2) / max(1 - r**2, 1e-300))))
    intervals = (lower - limit_half, lower + limit_half), (upper - limit_half, upper + limit_half)
    return BlandAltman(bias, (bias - half, bias + half), sd, (lower, upper), intervals, slope, slope_p)


@dataclass(frozen=True)
class Icc:
    value: float
    interval: Interval
    f: float
    p: float


def icc(values: Array, form: int = 2, *, average: bool = False, level: float = 0.95) -> Icc | None:
    """An intraclass correlation of Shrout and Fleiss (1979); ``None`` if the subjects do not differ.

    Args:
        values: Axes (subject, arm), complete.
        form: 1 is one-way, 2 is absolute agreement and 3 is consistency.
        average: For the mean of the arms, and not for a single one.
    """
    n, k = values.shape
    rows, columns, grand = values.mean(axis=1), values.mean(axis=0), values.mean()
    if not np.ptp(settled(rows)):
        return None
    subjects, arms = k * rows.var(ddof=1), n * columns.var(ddof=1)
    residuals = values - rows[:, None] - (0 if form == 1 else columns - grand)
    df = (n if form == 1 else n - 1) * (k - 1)
    error = max((residuals**2).sum() / df, 1e-24 * subjects)
    spread, df_interval = (k - 1) * error, df
    if form == 2:
        spread += k * (arms - error) / n
        single = (subjects - error) / (subjects + spread)
        a, b = k * single * arms, (n * (1 + (k - 1) * single) - k * single) * error
        df_interval = max((a + b) ** 2 / (a**2 / (k - 1) + b**2 / df), 1)

    def at(quantile: float) -> float:
        single = (subjects / quantile - error) / (subjects / quantile + spread)
        return float(k * single / (1 + (k - 1) * single) if average else single)

    low, high = (at(fdtri(n - 1, df_interval, share)) for share in ((1 + level) / 2, (1 - level) / 2))
    return Icc(at(1), (low, high), float(subjects / error), float(fdtrc(n - 1, df, subjects / error)))
