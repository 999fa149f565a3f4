"""Noise in k-space."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from clinrecon.mri.fourier import power

NoiseModel = Literal["equation27", "swinmr_code"]


def add_noise(
    kspace: Tensor, mask: Tensor, level: float, rng: np.random.Generator, *, model: NoiseModel = "equation27"
) -> Tensor:
    """Add Gaussian noise to masked (slice, coil, row, column) k-space, in proportion to each slice's signal.

    With ``equation27`` the noise is complex, falls on the sampled points, and is the share ``level`` of the total
    power: N / (S + N) in the SwinMR paper. ``swinmr_code`` repeats the authors' code, whose noise is real, covers
    the whole grid and has about 17 times less power.
    """
    ratio, axes = level / (1 - level), (-3, -2, -1)
    normal = torch.from_numpy(rng.standard_normal((*kspace.shape, 2), np.float32)).to(kspace.device)
    if model == "swinmr_code":
        return kspace + (0.1 * ratio * kspace.square().mean(axes, keepdim=True)).sqrt() * normal[..., 0]
    variance = ratio * power(kspace).mean(axes, keepdim=True) / mask.float().mean()
    return kspace + (variance / 2).sqrt() * mask * torch.view_as_complex(normal)
