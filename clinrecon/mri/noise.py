"""Noise in k-space."""

from math import log, sqrt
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


def noise_level(kspace: Tensor, mask: Tensor) -> Tensor:
    """Each slice's noise deviation, as (slice, 1, 1), for (slice, coil, row, column) k-space and a 2-D mask.

    It is a rough figure, read from the median power of the outermost tenth of the sampled points. Noise is as
    strong there as halfway out and anatomy is not, so the figure is discounted by the fall in power between them.
    """
    rows, columns = (((torch.arange(side, device=mask.device) - side // 2) / side).square() for side in mask.shape)
    sampled = mask.flatten().nonzero()[:, 0]
    radius, count = (rows[:, None] + columns).flatten()[sampled].sqrt(), max(1, len(sampled) // 10)
    edge = radius.topk(count, sorted=False)
    halfway = (radius - edge.values.median() / 2).abs().topk(count, largest=False, sorted=False)
    outer, inner = (
        kspace.flatten(2)[..., sampled[ring.indices]].abs().flatten(1).median(1).values for ring in (edge, halfway)
    )
    return (outer * (outer / inner.clamp_min(1e-30)).clamp_max(1).square() / sqrt(log(2)))[:, None, None]
