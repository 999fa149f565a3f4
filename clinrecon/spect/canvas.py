"""The fine grid on which a torso is drawn. Arrays have axes (k, j, i); positions are RAS+ millimetres."""

import numpy as np
from numpy.typing import ArrayLike

from clinrecon.core.volume import Array, Volume
from clinrecon.spect.scanner import Grid

Box = tuple[slice, ...]

_FINENESS = 2
_LOW_MM, _HIGH_MM = np.array([-140, -170, -210]), np.array([240, 140, 160])
"""The part of a torso that the pinholes see, around a heart near the origin."""


class Canvas:
    """The reconstruction grid with its voxels halved, extended to hold the torso.

    Attributes:
        activity: Uptake, with healthy myocardium at 1.
        attenuation: Per millimetre.
    """

    def __init__(self, grid: Grid) -> None:
        half = np.array(grid.shape) * grid.voxel_mm / 2
        before = np.ceil(np.maximum(-_LOW_MM - half, 0) / grid.voxel_mm).astype(int)
        after = np.ceil(np.maximum(_HIGH_MM - half, 0) / grid.voxel_mm).astype(int)
        self.voxel_mm = grid.voxel_mm / _FINENESS
        self._origin = -half - before * grid.voxel_mm + self.voxel_mm / 2
        self._field = _box(before * _FINENESS, (before + grid.shape) * _FINENESS)
        self._shape = (before + grid.shape + after) * _FINENESS
        self.activity, self.attenuation = self.blank(), self.blank()

    def blank(self) -> Array:
        return np.zeros(self._shape[::-1], np.float32)

    def around(self, centre: ArrayLike, reach: ArrayLike) -> tuple[Box, tuple[Array, Array, Array]]:
        """The voxels within ``reach`` of ``centre`` along each axis, and their offsets (x, y, z) from it."""
        middle = (np.asarray(centre) - self._origin) / self.voxel_mm
        span = np.asarray(reach) / self.voxel_mm
        low, high = np.clip([np.floor(middle - span), np.ceil(middle + span) + 1], 0, self._shape).astype(int)
        x, y, z = ((np.arange(a, b) - m) * self.voxel_mm for a, b, m in zip(low, high, middle, strict=True))
        z, y, x = np.ix_(*(axis.astype(np.float32) for axis in (z, y, x)))
        return _box(low, high), (x, y, z)

    def paint(self, box: Box, cover: Array, activity: Array | float, attenuation: float) -> None:
        """Replace the share ``cover`` of each voxel in ``box`` by a tissue."""
        for target, value in ((self.activity[box], activity), (self.attenuation[box], attenuation)):
            target += cover * (value - target)

    def fine(self, values: Array) -> Volume:
        """A whole-canvas array as a volume."""
        affine = np.diag([self.voxel_mm] * 3 + [1.0])
        affine[:3, 3] = self._origin
        return Volume(values.T[None], affine)

    def coarse(self, values: Array) -> Array:
        """A whole-canvas array averaged onto the reconstruction grid, with axes (i, j, k)."""
        field = values[self._field]
        corners = np.ndindex(_FINENESS, _FINENESS, _FINENESS)
        return np.mean([field[k::_FINENESS, j::_FINENESS, i::_FINENESS] for k, j, i in corners], axis=0).T


def inside(distance_mm: Array, edge_mm: float) -> Array:
    """1 well inside a surface (at negative distances) and 0 well outside, with a ramp ``edge_mm`` wide."""
    return np.clip(0.5 - distance_mm / edge_mm, 0, 1)


def _box(low: Array, high: Array) -> Box:
    return tuple(map(slice, low[::-1], high[::-1]))
