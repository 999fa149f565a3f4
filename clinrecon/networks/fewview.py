"""Applying the cardiac networks to scans on any grid and of any intensity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from nibabel.orientations import apply_orientation, axcodes2ornt, io_orientation, ornt_transform
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume
from clinrecon.networks.inference import predict
from clinrecon.spect.views import heart_level

_LEAST_MM = 80


@dataclass(frozen=True)
class Lattice:
    """The voxels that a network works on for ``image``: its own box, with axes to the right, front and head, cut into
    cubes of about ``voxel_mm``."""

    image: Volume
    voxel_mm: float

    @cached_property
    def _orientation(self) -> Array:
        return io_orientation(self.image.affine)

    @cached_property
    def _order(self) -> Array:
        """The image's axes that become slices, rows and columns."""
        return np.argsort(self._orientation[:, 0])[::-1]

    def enter(self, volume: Volume) -> Tensor:
        """A volume on the image's grid as (channel, slice, row, column)."""
        extent = (np.array(self.image.shape) * self.image.spacing)[self._order]
        if extent.min() < _LEAST_MM:
            cause = f"the image spans only {extent.min():.0f} mm along one axis, too little to hold a heart"
            raise InputError(cause, "Give the whole transaxial volume.")
        turned = np.stack([apply_orientation(channel, self._orientation).T for channel in volume.data])
        return _resized(torch.as_tensor(turned), np.round(extent / self.voxel_mm).astype(int))

    def leave(self, slices: Tensor) -> Array:
        """One (slice, row, column) volume on the image's own grid."""
        turned = _resized(slices[None], np.array(self.image.shape)[self._order])[0].numpy().T
        return apply_orientation(turned, ornt_transform(axcodes2ornt("RAS"), self._orientation))


def restore(
    module: nn.Module, image: Volume, voxel_mm: float, views: tuple[Tensor, ...] = (), *, channel: int = 0
) -> Volume:
    """A network's non-negative result for one scan, on the scan's grid and scale. ``views`` are its further inputs.

    Only the network's change is resampled, so an image of another voxel size is not blurred. It runs in
    float32: checking a reduced precision would take the whole volume again.
    """
    lattice = Lattice(image, voxel_mm)
    given = lattice.enter(image)
    level = heart_level(given[0])
    made = predict(module, (given[None] / level, *(each[None] for each in views)), "fp32")[0, channel]
    restored = image.data[0] + lattice.leave(made * level - given[0])
    return Volume.stack({image.channels[0]: np.maximum(restored, 0) * (image.data[0] > 0)}, image.affine)


def _resized(volume: Tensor, shape: Array) -> Tensor:
    same = volume.shape[1:] == tuple(shape)
    return volume if same else F.interpolate(volume[None], shape.tolist(), mode="trilinear")[0]
