"""The readers and subjects that a further study needs, from a pilot (Hillis, Obuchowski and Berbaum 2011)."""

import math
from bisect import bisect_left

from clinrecon.stats.power import miss_rate
from clinrecon.stats.readers.orh import Panel

MOST_SUBJECTS = 5000


def power(pilot: Panel, readers: int, growth: float, gap: float, alpha: float) -> float:
    """The chance that a one-sided test at ``alpha`` tells the true difference from a value that is ``gap`` away.

    Args:
        pilot: The difference between two arms, from at least two readers.
        growth: The subjects of the new study over those of the pilot, with the same share of disease.
    """
    own, shared = pilot.covariances()
    interaction, shared = max(pilot.spread - own + max(shared, 0), 0), max(shared, 0)
    between = max(interaction + (own - shared) / growth, 1e-12 * own) / readers
    total = between + shared / growth
    df = min((readers - 1) * (total / between) ** 2, 1e6)
    return 1 - miss_rate(gap / math.sqrt(total), df, alpha)


def subjects_needed(pilot: Panel, readers: int, gap: float, *, alpha: float, wanted: float) -> int | None:
    """The fewest subjects, from 20, that give ``readers`` the ``wanted`` power; ``None`` if no feasible number does.

    With few readers the power can fall again as subjects are added, since the degrees of freedom fall with the
    subjects' share of the variance. So the search goes up in small steps before it narrows down.
    """

    def enough(n: int) -> bool:
        return power(pilot, readers, n / pilot.deviations.shape[1], gap, alpha) >= wanted

    low = high = 20
    while not enough(high):
        if high == MOST_SUBJECTS:
            return None
        low, high = high, min(math.ceil(1.2 * high), MOST_SUBJECTS)
    return low + bisect_left(range(low, high), True, key=enough)
