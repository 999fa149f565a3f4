"""Signed distances and random fields in RAS millimetres. Distances are negative inside a shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from clinrecon.core.volume import Array

Points = tuple[Array, Array, Array]
REACH_MM = (84.0, 102.0, 84.0)
"""No brain extends further from the origin along x, y or z."""


@dataclass(frozen=True)
class Grid:
    """The coordinates of columns, rows and slices. Arrays on it have axes (slice, row, column)."""

    x: Array
    y: Array
    z: Array

    @property
    def points(self) -> Points:
        return self.x[None, None, :], self.y[None, :, None], self.z[:, None, None]

    def noise(self, rng: np.random.Generator, scale: float) -> Array:
        """A smooth Gaussian field of unit variance, with features about ``3 * scale`` mm across.

        It is a function of position: any grid samples the same field from the same state of ``rng``.
        """
        weights = []
        for coordinates, reach in zip((self.x, self.y, self.z), REACH_MM, strict=True):
            knots = np.arange(-reach - scale, reach + 2 * scale, scale)
            distance = (coordinates[:, None] - knots) / scale
            weight = np.exp(-(distance**2)) * (np.abs(distance) < 4)
            weights.append((weight / np.linalg.norm(weight, axis=1, keepdims=True)).astype(np.float32))
        columns, rows, slices = weights
        lattice = rng.standard_normal([weight.shape[1] for weight in weights[::-1]], np.float32)
        return rows @ np.tensordot(slices, lattice, 1) @ columns.T


def length(*components: Array) -> Array:
    return np.sqrt(np.asarray(sum(component * component for component in components)))


def ellipsoid(points: Points, centre: Sequence[float], radii: Sequence[float]) -> Array:
    """Distance from an ellipsoid, exact at its surface and approximate elsewhere."""
    scaled = [(p - c) / r for p, c, r in zip(points, centre, radii, strict=True)]
    radius = length(*scaled)
    slope = length(*(s / r for s, r in zip(scaled, radii, strict=True)))
    return (radius + 1e-6) * (radius - 1) / (slope + 1e-6 / min(radii))


def tube(points: Points, path: Sequence[Sequence[float]], width: float = 1.0) -> Array:
    """Distance from a tube through (x, y, z, radius) knots, with the radii multiplied by ``width``."""
    distance = np.float32(np.inf)
    for start, end in pairwise(path):
        offsets = [p - s for p, s in zip(points, start, strict=False)]
        axis = [e - s for e, s in zip(end[:3], start, strict=False)]
        span = sum(a * a for a in axis)
        along = np.clip(sum(o * (a / span) for o, a in zip(offsets, axis, strict=True)), 0, 1)
        gap = length(*(o - along * a for o, a in zip(offsets, axis, strict=True)))
        distance = np.minimum(distance, gap - width * (start[3] + along * (end[3] - start[3])))
    return np.asarray(distance)


def blend(first: Array, second: Array, rounding: float) -> Array:
    """The smaller of two distances, with the crease between them rounded over ``rounding`` mm."""
    overlap = np.maximum(rounding - np.abs(first - second), 0)
    return np.minimum(first, second) - overlap * overlap / (4 * rounding)


def inside(distance: Array, edge: float = 1.5) -> Array:
    """The share of a voxel within a shape whose border is ``edge`` mm wide."""
    return np.clip(0.5 - distance / edge, 0, 1)
