"""Applying an image-to-image network to zero-filled slices of any intensity."""

import torch
from torch import Tensor, nn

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
