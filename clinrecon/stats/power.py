"""How many subjects a confirmatory study needs."""

import math
from bisect import bisect_left

from scipy.special import chdtri, stdtrit
from scipy.stats import nct

MOST_SUBJECTS = 100_000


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
        critical = stdtrit(n - 1, 1 - alpha)
        shifts = [gap / sd * math.sqrt(n) for gap in distances]
        # Far beyond the critical value the chance of failing is nil, and SciPy's series does not converge.
        return sum(nct.cdf(critical, n - 1, shift) for shift in shifts if shift < 4 * critical + 8) <= 1 - power

    sizes = range(2, MOST_SUBJECTS + 1)
    position = bisect_left(sizes, True, key=enough)
    return sizes[position] if position < len(sizes) else None


def sd_upper_limit(sd: float, n: int, confidence: float = 0.8) -> float:
    """A one-sided upper confidence limit for a standard deviation estimated from ``n`` subjects."""
    return sd * math.sqrt((n - 1) / chdtri(n - 1, confidence))
