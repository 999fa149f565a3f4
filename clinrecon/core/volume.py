"""The image type that every stage passes on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

GRID_TOLERANCE_MM = 0.01
INT16_MAX = 32767
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
"""From the patient axes of DICOM and ISMRMRD to a ``Volume``'s, and back."""


@dataclass(frozen=True, eq=False)
class Volume:
    """Named channels on one voxel grid: the contrasts of a scan (float32) or its regions (bool, may overlap).

    Attributes:
        data: Axes (channel, i, j, k). Slices lie along k. Code is fastest when i varies quickest in memory,
            as in a NIfTI file; ``stack`` and ``with_slices`` lay it out so.
        affine: 4x4, from voxel indices (i, j, k) to RAS+ millimetres.
        channels: One name per channel.
    """

    data: Array
    affine: Array
    channels: tuple[str, ...] = ("image",)

    def __post_init__(self) -> None:
        if self.data.ndim != 4 or len(self.data) != len(self.channels):
            raise ValueError(f"data of shape {self.data.shape} is not (channel, i, j, k) for {self.channels}")

    @classmethod
    def stack(cls, arrays: Mapping[str, Array], affine: Array) -> Self:
        """A volume from one (i, j, k) array per channel name."""
        first = next(iter(arrays.values()))
        slices = np.empty((len(arrays), *first.shape[::-1]), np.result_type(*arrays.values()))
        for target, array in zip(slices, arrays.values(), strict=True):
            target[...] = array.T
        return cls(slices.transpose(0, 3, 2, 1), np.asarray(affine, float), tuple(arrays))

    def __getitem__(self, channel: str) -> Array:
        return self.data[self.channels.index(channel)]

    @property
    def shape(self) -> tuple[int, ...]:
        """Voxels along (i, j, k)."""
        return self.data.shape[1:]

    @property
    def spacing(self) -> Array:
        """Voxel size along (i, j, k), in millimetres."""
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    @property
    def slices(self) -> Array:
        """A view with axes (channel, slice, row, column): columns run along i and rows along j."""
        return self.data.transpose(0, 3, 2, 1)

    def with_slices(self, slices: Array) -> Self:
        """The same grid and channels, holding a (channel, slice, row, column) array."""
        return replace(self, data=slices.transpose(0, 3, 2, 1))

    def select(self, channels: Sequence[str]) -> Self:
        """The named channels, in that order."""
        if tuple(channels) == self.channels:
            return self
        return self.stack({name: self[name] for name in channels}, self.affine)

    def same_grid(self, other: "Volume") -> bool:
        """Whether every voxel of the two lies at the same place in the patient."""
        corners = np.array([(*corner, 1) for corner in np.ndindex(2, 2, 2)]) * (*self.shape, 1)
        gap = np.abs(corners @ (self.affine - other.affine).T).max()
        return self.shape == other.shape and bool(gap < GRID_TOLERANCE_MM)
