"""Applying a reconstruction network to slices of any intensity."""

import torch
from torch import Tensor, nn

from clinrecon.mri.acquisition import zero_fill
from clinrecon.networks.inference import Precision, predict


def slice_scale(slices: Tensor) -> Tensor:
    """Each (..., row, column) slice's maximum. Networks see slices divided by it, not by the truth's."""
    return slices.amax((-2, -1), keepdim=True)


def refine(module: nn.Module, slices: Tensor, precision: Precision = "auto") -> Tensor:
    """The network's non-negative result for (slice, row, column) magnitudes. Slices with no signal stay empty."""
    scale = slice_scale(slices)
    result, filled = torch.zeros_like(slices), scale.flatten() > 0
    if filled.any():
        batch = slices[filled].div_(scale[filled])[:, None]
        result[filled] = predict(module, batch, precision)[:, 0].clamp_min_(0).mul_(scale[filled])
    return result


def from_kspace(
    module: nn.Module, kspace: Tensor, mask: Tensor, maps: Tensor | None = None, precision: Precision = "auto"
) -> Tensor:
    """As ``refine``, for a network that takes (slice, coil, row, column) k-space, its mask and any coil maps."""
    scale = torch.cat([slice_scale(zero_fill(part)) for part in kspace.split(4)])
    result, filled = kspace.real.new_zeros((len(kspace), *mask.shape)), scale.flatten() > 0
    if filled.any():
        scaled, coils = kspace[filled].div_(scale[filled, None]), [] if maps is None else [maps[filled]]
        batch = (scaled, mask.expand(len(scaled), 1, -1, -1), *coils)
        result[filled] = predict(module, batch, precision)[:, 0].clamp_min_(0).mul_(scale[filled])
    return result
