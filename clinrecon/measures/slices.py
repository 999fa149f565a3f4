"""Choosing the slices of a volume that hold anatomy."""

import numpy as np

from clinrecon.core.volume import Array

_TISSUE_FROM = 0.15
_LEAST_AREA = 0.4


def tissue_threshold(slices: Array) -> float:
    """The value that parts tissue from background in (slice, row, column) magnitudes."""
    return _TISSUE_FROM * float(np.percentile(slices[:, ::3, ::3], 99))


def filled_slices(slices: Array, most: int) -> Array:
    """Up to ``most`` indices, spread evenly over the slices with at least 40% of the fullest one's tissue."""
    areas = np.count_nonzero(slices > tissue_threshold(slices), axis=(1, 2))
    filled = np.flatnonzero(areas >= max(_LEAST_AREA * areas.max(), 1))
    count = min(most, len(filled))
    return filled[((np.arange(count) + 0.5) * len(filled) / max(count, 1)).astype(int)]
