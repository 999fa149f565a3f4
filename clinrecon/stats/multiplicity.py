"""P-values adjusted within a family.

statsmodels gives the same values, but collects garbage on every call, which costs a tenth of a second.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import false_discovery_control

from clinrecon.stats.choices import Correction


def adjust(p_values: Sequence[float], correction: Correction = "holm") -> list[float]:
    """The adjusted p-values, in the order given. Leave out tests that gave none."""
    p = np.array(p_values, float)
    if correction == "none" or len(p) < 2:
        return p.tolist()
    if correction in ("bh", "by"):
        return false_discovery_control(p, method=correction).tolist()
    order = np.argsort(p)
    steps = p[order] * np.arange(len(p), 0, -1)
    if correction == "holm":
        p[order] = np.maximum.accumulate(steps)
    elif correction == "hochberg":
        p[order] = np.minimum.accumulate(steps[::-1])[::-1]
    else:
        p *= len(p)
    return np.minimum(p, 1).tolist()
