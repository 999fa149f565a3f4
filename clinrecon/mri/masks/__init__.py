"""Sampling masks: boolean (row, column) arrays with the centre of k-space at ``n // 2``.

A generator takes the shape, the fraction to sample and a random generator. One-dimensional masks keep columns.
"""

from collections.abc import Callable

import numpy as np

from clinrecon.core.registry import Registry
from clinrecon.core.volume import Array

MaskGenerator = Callable[[tuple[int, int], float, np.random.Generator], Array]

MASKS: Registry[MaskGenerator] = Registry(
    "mask",
    {
        "gaussian1d": "clinrecon.mri.masks.lines:gaussian1d",
        "equispaced": "clinrecon.mri.masks.lines:equispaced",
        "random": "clinrecon.mri.masks.lines:random",
        "gaussian2d": "clinrecon.mri.masks.points:gaussian2d",
        "poisson": "clinrecon.mri.masks.points:poisson",
        "radial": "clinrecon.mri.masks.curves:radial",
        "spiral": "clinrecon.mri.masks.curves:spiral",
    },
)


def make_mask(name: str, shape: tuple[int, int], fraction: float, *, seed: int = 0) -> Array:
    """The named mask for a slice of ``shape`` (rows, columns), sampling ``fraction`` of k-space."""
    if fraction >= 1:
        return np.ones(shape, bool)
    return MASKS[name](shape, fraction, np.random.default_rng(seed))
