"""Several methods at once: Friedman's test, and how stable their ranking is."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import friedmanchisquare, rankdata

from clinrecon.core.volume import Array
from clinrecon.stats.inference import resampled_means
from clinrecon.stats.ranks import settled

RESAMPLES = 1000


@dataclass(frozen=True)
class Friedman:
    """``mean_ranks`` has one entry per method, with 1 for the lowest value."""

    statistic: float
    df: int
    p: float
    kendall_w: float
    mean_ranks: Array


def friedman(values: Array) -> Friedman:
    """Friedman's test, corrected for ties, on a complete (subject, method) array of three methods or more."""
    values = settled(values)
    n, k = values.shape
    statistic, p = friedmanchisquare(*values.T) if np.ptp(values, axis=1).any() else (0.0, 1.0)
    ranks = rankdata(values, axis=1).mean(axis=0)
    return Friedman(float(statistic), k - 1, float(p), float(statistic) / (n * (k - 1)), ranks)


@dataclass(frozen=True)
class Ranking:
    """Methods ranked by their mean. Rank 1 is the best, and tied methods share the better rank.

    Attributes:
        shares: Axes (method, rank): how often each method took each rank over bootstrap samples of subjects.
    """

    ranks: Array
    shares: Array


def rank_stability(values: Array, *, higher_is_better: bool) -> Ranking:
    """The ranking of a complete (subject, method) array, and its bootstrap distribution."""
    losses = -values if higher_is_better else values
    observed = rankdata(settled(losses.mean(axis=0)), method="min")
    resampled = rankdata(settled(resampled_means(losses, RESAMPLES)), method="min", axis=1)
    shares = (resampled[:, :, None] == np.arange(1, values.shape[1] + 1)).mean(axis=0)
    return Ranking(observed.astype(int), shares)
