"""Patient space: reading an image at any point, and the axes of the heart."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from clinrecon.core.volume import Array, Volume

TYPICAL_AXIS = np.array([-0.60, 0.72, -0.35]) / np.linalg.norm([-0.60, 0.72, -0.35])
"""From base to apex: 40 degrees to the left of anterior and 20 degrees down."""


@dataclass(frozen=True, eq=False)
class Field:
    """An image as a function of position, zero outside its grid. Call it with points of shape (..., 3)."""

    coefficients: Array
    to_voxels: Array
    order: int

    @classmethod
    def exact(cls, image: Volume) -> Self:
        """Cubic splines, which add next to no blur: for measuring."""
        coefficients = ndimage.spline_filter(image.data[0], output=np.float32, mode="mirror")
        return cls(coefficients, np.linalg.inv(image.affine), 3)

    @classmethod
    def smoothed(cls, image: Volume, sigma_mm: float) -> Self:
        """Blurred, never negative, and linear between voxels: for searching."""
        data = np.maximum(image.data[0], 0, dtype=np.float32)
        return cls(ndimage.gaussian_filter(data, sigma_mm / image.spacing), np.linalg.inv(image.affine), 1)

    def __call__(self, points: Array) -> Array:
        voxels = np.moveaxis(apply_affine(self.to_voxels, points), -1, 0)
        return ndimage.map_coordinates(self.coefficients, voxels, float, self.order, prefilter=False)

    def covers(self, points: Array) -> Array:
        """Whether each point lies within the grid."""
        voxels = apply_affine(self.to_voxels, points)
        return ((voxels >= 0) & (voxels <= np.subtract(self.coefficients.shape, 1))).all(axis=-1)


def unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def heart_axes(axis: Array) -> Array:
    """Rows: unit vectors toward the lateral wall, the anterior wall and the apex.

    As in clinical reorientation, the line from septum to lateral wall stays in the transaxial plane. Seen
    from the apex, lateral is to the right and anterior is up.
    """
    apical = unit(axis)
    lateral = unit(np.array([-apical[1], apical[0], 0.0]))
    return np.array([lateral, np.cross(apical, lateral), apical])


def degrees_between(first: Array, second: Array) -> float:
    return float(np.degrees(np.arccos(np.clip(unit(first) @ unit(second), -1, 1))))
