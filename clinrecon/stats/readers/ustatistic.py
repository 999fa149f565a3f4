"""The unbiased U-statistic variance of a difference in AUC, as the FDA's iMRMC gives it (Gallas et al. 2009)."""

import math
from itertools import combinations

import numpy as np

from clinrecon.core.volume import Array


def u_variance(ratings: Array, truth: Array) -> tuple[float, float]:
    """The variance of the first arm's mean AUC minus the second's, which can be negative, and its degrees of freedom.

    Args:
        ratings: Axes (arm, reader, case), complete, with one case per subject and two or more of everything.
        truth: 1 or 0 for each case.
    """
    diseased, normal = ratings[..., truth == 1, None], ratings[..., None, truth == 0]
    wins = (diseased > normal).view(np.int8) - (diseased < normal).view(np.int8)
    gain = wins[0] - wins[1]
    squares: dict[tuple[int, ...], float] = {(): float(gain.sum()) ** 2 / gain.size}
    variance = doubt = 0.0
    # An analysis of variance of the pairs' outcomes, by reader, diseased case and normal case.
    for kept in (axes for count in (1, 2, 3) for axes in combinations(range(3), count)):
        sums = gain.sum(axis=tuple({0, 1, 2} - set(kept)), dtype=float)
        lower = sum(value for axes, value in squares.items() if set(axes) < set(kept))
        squares[kept] = float((sums**2).sum()) * sums.size / gain.size - lower
        df = math.prod(size - 1 for size in sums.shape)
        part = squares[kept] / df / gain.size / 4
        variance += part if len(kept) % 2 else -part
        doubt += part**2 / df if len(kept) == 1 else 0
    return variance, max(variance**2 / doubt if doubt else 0, min(gain.shape) - 1)
