"""Obuchowski's index of interchangeability (Obuchowski, Subhas and Schoenhagen, Acad Radiol 2014;21:1483)."""

import numpy as np

from clinrecon.core.volume import Array


def disagreements(calls: Array) -> Array:
    """How often two different readers disagree when one of them sees the method, and when both see the reference.

    The index is the first minus the second. Every pair of readers counts, so no share belongs to one reader. Each
    is given their jackknife pseudo-value, whose mean over readers is the share itself and whose spread carries the
    variation between readers. With two readers there is no such spread.

    Args:
        calls: Axes ([method, reference], reader, case), with NaN in both arms where a reader lacks either.

    Returns:
        The same axes, with NaN also for a case that only one reader read.
    """
    read = ~np.isnan(calls[1])
    r = read.sum(axis=0)
    pairs = read[:, None] & read[None] & ~np.eye(len(read), dtype=bool)[..., None]
    differ = (calls[:, :, None] != calls[1]) & pairs
    total = differ.sum(axis=(1, 2))[:, None]
    share = total / np.maximum(r * (r - 1), 1)
    without = (total - differ.sum(axis=1) - differ.sum(axis=2)) / np.maximum((r - 1) * (r - 2), 1)
    pseudo = np.where(r > 2, r * share - (r - 1) * without, share)
    return np.where(read & (r > 1), pseudo, np.nan)
