"""Raw k-space as an acquisition: which points were sampled, and whether that was all of them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from clinrecon.core.errors import InputError
from clinrecon.io.kspace import RawKspace
from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.fourier import fft2c, ifft2c, power, resize_centred

_CHANCE_ZEROS = 0.01
"""The share of sampled points that may be zero by chance, as in data stored as integers."""


def as_acquisition(raw: RawKspace, where: Path) -> Acquisition:
    """The measurements, with the oversampling of the readout removed where every sampled line is whole."""
    kspace = torch.from_numpy(raw.kspace)
    mask = _sampled(kspace, where)
    if fully_sampled(mask):
        mask = _hull(mask)
    size = raw.size or (mask.shape[0], mask.shape[1])
    if size[0] < len(mask) and torch.equal(mask, mask.any(1, keepdim=True) & mask.any(0)) and _spans(mask.any(1)):
        grid = (size[0], mask.shape[1])
        mask = mask.any(0).expand(grid).clone()
        kspace = torch.stack([fft2c(resize_centred(ifft2c(one), grid)) for one in kspace])
    return Acquisition(kspace.mul_(mask)[None], mask, size, raw.affine, ("image",))


def fully_sampled(mask: Tensor) -> bool:
    """Whether the sampled points have no gaps and span more than half of each axis.

    Partial Fourier, zero padding and elliptical scanning all leave out edges only, and count as fully sampled.
    """
    wide = _spans(mask.any(0)) and _spans(mask.any(1))
    return wide and bool(mask.sum() >= (1 - _CHANCE_ZEROS) * _hull(mask).sum())


def _sampled(kspace: Tensor, where: Path) -> Tensor:
    """The (row, column) points that hold more than rounding error, which every slice with signal must share."""
    masks = []
    for one in kspace:
        if peak := float(torch.view_as_real(one).abs().max()):
            level = power(one / peak).sum(0)
            above, clear = level > 1e-10 * level.mean(), level > 1e-8 * level.mean()
            # Rounding error lies far below all else. An object without noise may fade smoothly to that level.
            masks.append(above if clear.sum() >= 0.98 * above.sum() else (one != 0).any(0))
    mask = torch.from_numpy(np.any(masks, 0))
    if min(each.sum() for each in masks) < (1 - 5 * _CHANCE_ZEROS) * mask.sum():
        raise InputError("the slices were sampled at different points", "Store each pattern in its own file.", where)
    return mask


def _between(mask: Tensor, axis: int) -> Tensor:
    """The points from the first sampled one to the last along ``axis``."""
    return (mask.cumsum(axis) > 0) & (mask.flip(axis).cumsum(axis) > 0).flip(axis)


def _spans(line: Tensor) -> bool:
    return torch.equal(line, _between(line, 0)) and 2 * int(line.sum()) > len(line)


def _hull(mask: Tensor) -> Tensor:
    return _between(mask, 0) | _between(mask, 1)
