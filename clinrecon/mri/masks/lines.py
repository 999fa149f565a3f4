"""Masks of whole columns. Each keeps exactly ``round(fraction * columns)``, an unbroken centre among them."""

from collections.abc import Callable

import numpy as np

from clinrecon.core.volume import Array

# fastMRI's calibration band: 8% of the lines at four-fold acceleration, 4% at eight-fold.
_CALIBRATION_SHARE = 0.32


def gaussian1d(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """A Gaussian density on a uniform floor, as fitted to the SwinMR authors' masks."""
    width = (0.24 - 0.2 * fraction) * fraction * shape[1]

    def choose(offsets: Array, count: int) -> Array:
        density = 0.03 + 0.45 * fraction + np.exp(-0.5 * (offsets / width) ** 2)
        return rng.choice(offsets, count, replace=False, p=density / density.sum())

    return _lines(shape, fraction, max(0.36, 0.46 - 0.3 * fraction), choose)


def equispaced(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """Evenly spaced lines from a random offset, outside a calibration band."""

    def choose(offsets: Array, count: int) -> Array:
        return offsets[((np.arange(count) + rng.random()) * len(offsets) / count).astype(int)]

    return _lines(shape, fraction, _CALIBRATION_SHARE, choose)


def random(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """Uniformly random lines outside a calibration band."""
    return _lines(shape, fraction, _CALIBRATION_SHARE, lambda offsets, n: rng.choice(offsets, n, replace=False))


def _lines(
    shape: tuple[int, int], fraction: float, centre_share: float, choose: Callable[[Array, int], Array]
) -> Array:
    columns = shape[1]
    total = max(1, round(fraction * columns))
    centre = max(1, round(centre_share * total))
    offsets = np.arange(columns) - columns // 2
    kept = (offsets >= -(centre // 2)) & (offsets < centre - centre // 2)
    if total > centre:
        kept[choose(offsets[~kept], total - centre) + columns // 2] = True
    return np.tile(kept, (shape[0], 1))
