"""Radial and spiral trajectories drawn on the Cartesian grid, as in the SwinMR paper: no NUFFT is involved."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from clinrecon.core.volume import Array


def radial(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """Evenly rotated spokes through the centre, as many as come nearest to ``fraction``."""
    offset = rng.random()
    along = np.arange(-max(shape), max(shape) + 1) / max(shape) * 2

    def draw(spokes: int) -> Array:
        direction = np.exp(1j * np.pi * (np.arange(spokes) + offset) / spokes)
        unit_step = direction / np.maximum(abs(direction.real), abs(direction.imag))
        return _draw(shape, np.outer(unit_step, along))

    return _nearest(draw, range(1, 4 * max(shape)), fraction)


def spiral(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """One arm out to the corners, its spacing growing with the radius, wound to come nearest to ``fraction``."""
    start = rng.random()

    def draw(tenths_of_turns: int) -> Array:
        turns = tenths_of_turns / 10
        progress = np.linspace(0, 1, int(3 * turns * max(shape)) + 2) ** 0.3
        radius = np.sqrt(2) * (0.08 * progress + 0.92 * progress**4)
        return _draw(shape, radius * np.exp(2j * np.pi * (turns * progress + start)))

    return _nearest(draw, range(1, 20 * max(shape)), fraction)


def _draw(shape: tuple[int, int], points: Array) -> Array:
    """Mark the pixels nearest to complex ``points``, whose parts are -1 and 1 at the edges."""
    rows = np.rint(points.imag * shape[0] / 2).astype(int) + shape[0] // 2
    columns = np.rint(points.real * shape[1] / 2).astype(int) + shape[1] // 2
    inside = (rows >= 0) & (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
    mask = np.zeros(shape, bool)
    mask[rows[inside], columns[inside]] = True
    return mask


def _nearest(draw: Callable[[int], Array], sizes: range, fraction: float) -> Array:
    first = bisect_left(sizes, fraction, key=lambda size: draw(size).mean())
    return min(map(draw, sizes[max(first - 1, 0) : first + 1]), key=lambda mask: abs(mask.mean() - fraction))
