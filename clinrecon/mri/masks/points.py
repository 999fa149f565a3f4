"""Masks of single points. Each keeps exactly ``round(fraction * rows * columns)``, a central disc among them."""

import numpy as np

from clinrecon.core.volume import Array


def gaussian2d(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """A Gaussian density on a uniform floor, as fitted to the SwinMR authors' masks."""
    radius = _radius(shape)
    density = 0.7 * fraction + 2 * np.exp(-0.5 * (radius / 0.22) ** 2)
    # The first arrivals of an exponential race are a weighted draw without replacement.
    arrival = np.where(radius <= 0.45 * fraction, radius - 1, rng.exponential(size=shape) / density)
    return _mask(shape, np.argsort(arrival, axis=None, kind="stable"), fraction)


def poisson(shape: tuple[int, int], fraction: float, rng: np.random.Generator) -> Array:
    """A Poisson disc whose least distance between samples grows with the radius."""
    radius = _radius(shape)
    beyond_centre = np.maximum(radius - 0.2 * np.sqrt(fraction), 0)
    order = np.argsort(np.where(beyond_centre > 0, rng.random(shape), radius - 1), axis=None, kind="stable")
    # Jitter blurs the steps that a grid's few short distances would leave in the density.
    growth = np.where(beyond_centre > 0, 0.6 + beyond_centre, 0) * rng.uniform(0.8, 1.2, shape)
    enough, low, high = order, 0.0, 2 / np.sqrt(fraction)
    for _ in range(8):
        scale = (low + high) / 2
        accepted = _throw_darts(order, scale * growth)
        if len(accepted) >= fraction * radius.size:
            enough, low = accepted, scale
        else:
            high = scale
    return _mask(shape, enough, fraction)


def _throw_darts(order: Array, distance: Array) -> Array:
    """The points of ``order`` that lie outside the exclusion disc of every point accepted before them."""
    reach = int(distance.max()) + 1
    stamp = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1])
    blocked = np.pad(np.zeros(distance.shape, bool), reach)
    accepted = []
    for point in order.tolist():
        row, column = divmod(point, distance.shape[1])
        if not blocked[row + reach, column + reach]:
            accepted.append(point)
            blocked[row : row + len(stamp), column : column + len(stamp)] |= stamp < distance[row, column]
    return np.array(accepted)


def _radius(shape: tuple[int, int]) -> Array:
    """Distance from the centre, 1 at the middle of each edge."""
    rows, columns = ((np.arange(size) - size // 2) / (size / 2) for size in shape)
    return np.hypot(rows[:, None], columns)


def _mask(shape: tuple[int, int], order: Array, fraction: float) -> Array:
    mask = np.zeros(shape, bool)
    mask.flat[order[: max(1, round(fraction * mask.size))]] = True
    return mask
