"""The width of an image's strongest in-plane edges."""

import numpy as np
from scipy.ndimage import binary_fill_holes, distance_transform_edt, gaussian_filter, map_coordinates

from clinrecon.core.volume import Array

_SLICES = 24
_EDGES_PER_SLICE = 100
_FEWEST_EDGES = 20
_SAMPLES_PER_SIDE = 48
_SMOOTHING_MM = 1.5


def rise_distances(slices: Array, pixel: Array, reach: float) -> Array:
    """The 20% to 80% rise distances, in mm, of profiles across edges in up to 24 evenly spread slices.

    A step blurred by a Gaussian rises over 1.683 sigma. Edges are found in a smoothed copy, so that noise
    does not choose them, and measured in the image itself.

    The outline counts only in an object without inner edges, since skull stripping makes it perfectly sharp.

    Args:
        slices: Axes (slice, row, column).
        pixel: Millimetres between rows and between columns.
        reach: Millimetres of profile on each side of an edge.
    """
    signal = np.abs(slices).mean(axis=(1, 2))
    filled = np.flatnonzero(signal >= 0.25 * signal.max())
    chosen = filled[:: -(-len(filled) // _SLICES)]
    for outline in (False, True):
        rises = np.concatenate([_rises(_profiles(slices[k], pixel, reach, outline)) for k in chosen])
        if len(rises) >= _FEWEST_EDGES:
            break
    return rises * reach / _SAMPLES_PER_SIDE


def _profiles(image: Array, pixel: Array, reach: float, outline: bool) -> Array:
    """Rising profiles through the gradient's ridges above a quarter of its peak, with axes (edge, sample)."""
    smooth = gaussian_filter(image, _SMOOTHING_MM / pixel)
    gradient = np.array(np.gradient(smooth, *pixel))
    strength = np.hypot(*gradient)
    strong = strength > 0.25 * strength.max()
    if not outline:
        strong &= distance_transform_edt(binary_fill_holes(smooth > smooth.mean()), pixel) > reach
    centres = np.array(np.nonzero(strong))
    normals = gradient[:, strong] / strength[strong] / pixel[:, None]
    beside = [map_coordinates(strength, centres + side * pixel.min() * normals, order=1) for side in (-1, 1)]
    ridge = np.flatnonzero(strength[strong] >= np.maximum(*beside))
    ridge = ridge[:: len(ridge) // _EDGES_PER_SLICE + 1]
    offsets = np.linspace(-reach, reach, 2 * _SAMPLES_PER_SIDE + 1)
    points = centres[:, ridge, None] + normals[:, ridge, None] * offsets
    return map_coordinates(image, points, order=3, mode="nearest")


def _rises(profiles: Array) -> Array:
    """Samples from 20% to 80%, between the mean levels of a profile's two outer quarters."""
    quarter = _SAMPLES_PER_SIDE // 2
    low, high = profiles[:, :quarter].mean(axis=1), profiles[:, -quarter:].mean(axis=1)
    rises = []
    for profile in (profiles - low[:, None])[high > low] / (high - low)[high > low, None]:
        upward = np.flatnonzero((profile[:-1] < 0.5) & (profile[1:] >= 0.5))
        middle = upward[np.abs(upward - _SAMPLES_PER_SIDE).argmin()]
        below, above = np.flatnonzero(profile[: middle + 1] < 0.2), np.flatnonzero(profile[middle:] > 0.8)
        if len(below) and len(above):
            start, end = below[-1], middle + above[0]
            foot = start + (0.2 - profile[start]) / (profile[start + 1] - profile[start])
            rises.append(end - (profile[end] - 0.8) / (profile[end] - profile[end - 1]) - foot)
    return np.array(rises)
