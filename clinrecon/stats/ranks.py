"""Rank tests that stay exact with ties, and their Hodges-Lehmann estimates and intervals.

SciPy's exact tests assume that there are no ties. Here the null distribution is counted from the mid-ranks
themselves, doubled to make them whole numbers.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from clinrecon.core.volume import Array
from clinrecon.stats.inference import Inference

EXACT_PAIRS = 100
EXACT_TOTAL = 100
_DIGITS = 10


class _Outcome(NamedTuple):
    statistic: float
    above: float
    below: float
    either: float


def settled(values: Array) -> Array:
    """``values`` to ten digits of the largest, so that subtraction in floating point breaks no tie."""
    largest = float(np.abs(values).max(initial=0))
    return np.round(values, _DIGITS - math.ceil(math.log10(largest))) if largest else values


def _doubled_ranks(values: Array) -> Array:
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (2 * np.cumsum(sizes) - sizes + 1)[group]


@lru_cache(maxsize=256)
def _signed_sums(ranks: tuple[int, ...]) -> Array:
    """The probability of each sum of a random subset of ``ranks``."""
    counts = np.zeros(sum(ranks) + 1)
    counts[0], reach = 1, 1
    for rank in ranks:
        counts[rank : rank + reach] += counts[:reach]
        reach += rank
    return counts / counts.sum()


@lru_cache(maxsize=256)
def _drawn_sums(ranks: tuple[int, ...], drawn: int) -> Array:
    """The probability of each sum of ``drawn`` of the ascending ``ranks``, taken without replacement."""
    counts = np.zeros((drawn + 1, sum(ranks) + 1))
    counts[0, 0], reach = 1, 1
    for seen, rank in enumerate(ranks):
        low, high = max(0, drawn - len(ranks) + seen), min(seen + 1, drawn)
        counts[low + 1 : high + 1, rank : rank + reach] += counts[low:high, :reach]
        reach = sum(ranks[max(0, seen + 1 - drawn) : seen + 1]) + 1
    return counts[drawn] / counts[drawn].sum()


def _probabilities(total: int, mean: float, null: Array | float) -> tuple[float, float, float]:
    """Upper, lower and two-sided p of a doubled rank sum. ``null`` is its distribution or else its variance."""
    if isinstance(null, np.ndarray):
        far = np.abs(np.arange(len(null)) - mean) >= abs(total - mean)
        sums = null[total:].sum(), null[: total + 1].sum(), null[far].sum()
    else:
        above, below = ndtr(np.array([mean - total + 1, total - mean + 1]) / math.sqrt(null or 1e-30))
        sums = above, below, 2 * min(above, below)
    return min(1.0, float(sums[0])), min(1.0, float(sums[1])), min(1.0, float(sums[2]))


def _inverted(test: Callable[[float], _Outcome], shifts: Array, smallest_p: float) -> Inference:
    """The inference from a test whose result changes only at ``shifts``; their median is the estimate."""
    estimate, steps = float(np.median(shifts)), np.unique(settled(shifts))
    beyond = 1e-3 * max(-steps[0], steps[-1]) or 1.0
    bounds, test = np.concatenate([[-math.inf], steps, [math.inf]]), cache(test)
    gaps, outermost = range(len(steps) + 1), (steps[0] - beyond, steps[-1] + beyond)

    def within(gap: int) -> _Outcome:
        return test(float(np.clip((bounds[gap] + bounds[gap + 1]) / 2, *outermost)))

    def interval(level: float) -> tuple[float, float]:
        tail = (1 - level) / 2
        first = bisect_left(gaps, True, key=lambda gap: within(gap).above > tail)
        after = bisect_left(gaps, True, key=lambda gap: within(gap).below <= tail)
        return float(bounds[first]), float(bounds[after])

    def tails(shift: float) -> tuple[float, float]:
        return test(shift).above, test(shift).below

    null = test(0.0)
    return Inference(estimate, null.statistic, null.either, tails, interval, None, smallest_p)


def wilcoxon(differences: Array, *, exact: bool | None = None) -> Inference:
    """Wilcoxon's signed-rank test, with zeros left out. The statistic is the sum of the positive ranks.

    Args:
        exact: By default, exact up to 100 subjects, and normal with tie and continuity corrections beyond.
    """
    exact = len(differences) <= EXACT_PAIRS if exact is None else exact

    def test(shift: float) -> _Outcome:
        moved = settled(np.append(differences - shift, shift))[:-1]
        moved = moved[moved != 0]
        ranks = _doubled_ranks(np.abs(moved))
        total = int(ranks[moved > 0].sum())
        null = _signed_sums(tuple(np.sort(ranks).tolist())) if exact else float((ranks**2.0).sum() / 4)
        return _Outcome(total / 2, *_probabilities(total, ranks.sum() / 2, null))

    averages = np.concatenate([(each + differences[index:]) / 2 for index, each in enumerate(differences)])
    smallest_p = min(1.0, 2.0 ** (1 - int(np.count_nonzero(differences))))
    return _inverted(test, averages, smallest_p)


def mann_whitney(first: Array, second: Array, *, exact: bool | None = None) -> Inference:
    """The Mann-Whitney test of ``first`` minus ``second``, two independent groups. The statistic is U.

    Args:
        exact: By default, exact up to 100 subjects in all, and otherwise as for ``wilcoxon``.
    """
    n, m = len(first), len(second)
    exact = n + m <= EXACT_TOTAL if exact is None else exact

    def test(shift: float) -> _Outcome:
        ranks = _doubled_ranks(settled(np.concatenate([first - shift, second])))
        total = int(ranks[:n].sum())
        variance = float(ranks.var(ddof=1) * n * m / (n + m))
        null = _drawn_sums(tuple(np.sort(ranks).tolist()), n) if exact else variance
        return _Outcome((total - n * (n + 1)) / 2, *_probabilities(total, n * (n + m + 1), null))

    return _inverted(test, np.subtract.outer(first, second).ravel(), 2 / math.comb(n + m, n))
