"""How many subjects a confirmatory study needs."""

import math
from bisect import bisect_left

from scipy.special import chdtri, nctdtr, stdtrit

MOST_SUBJECTS = 100_000


def miss_rate(shift: float, df: float, alpha: float) -> float:
    """The chance that a one-sided t-test at ``alpha`` misses a true difference of ``shift`` standard errors."""
    critical = stdtrit(df, 1 - alpha)
    # Far beyond the critical value the chance is nil, and SciPy's series does not converge.
    chance = float(nctdtr(df, shift, critical)) if shift < 4 * critical + 8 else 0.0
    return 0.0 if math.isnan(chance) else chance


def subjects_needed(
    difference: float, sd: float, acceptable: tuple[float, float], *, alpha: float, power: float
) -> int | None:
    """The fewest subjects with which paired t-tests place the true ``difference`` within ``acceptable``.

    Each finite end of that range is one one-sided test at ``alpha``. With two, their chances of failing are
    added, which never overstates the power. ``None`` means that no feasible number would do.
    """
    distances = [gap for gap in (difference - acceptable[0], acceptable[1] - difference) if math.isfinite(gap)]
    if min(distances) <= 0:
        return None

    def enough(n: int) -> bool:
        return sum(miss_rate(gap / sd * math.sqrt(n), n - 1, alpha) for gap in distances) <= 1 - power

    sizes = range(2, MOST_SUBJECTS + 1)
    position = bisect_left(sizes, True, key=enough)
    return sizes[position] if position < len(sizes) else None


def sd_upper_limit(sd: float, n: int, confidence: float = 0.8) -> float:
    """A one-sided upper confidence limit for a standard deviation estimated from ``n`` subjects."""
    return sd * math.sqrt((n - 1) / chdtri(n - 1, confidence))
