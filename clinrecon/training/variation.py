"""Random changes that carry skull-stripped magnitude slices towards what a scanner measures."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from clinrecon.mri.fourier import resize_centred
from clinrecon.mri.phase import add_phase

_LAYERS = 14


def vary_anatomy(image: Tensor, rng: np.random.Generator) -> Tensor:
    """A (row, column) slice that peaks at 1, with another size and contrast, and often a scalp and a noise floor."""
    size = image.shape
    if rng.random() < 0.5:
        image = resize_centred(_resize(image, [round(side * rng.uniform(0.7, 1.25)) for side in size]), size)
    image = image.clamp_min(0) ** rng.uniform(0.7, 1.5)
    if rng.random() < 0.7:
        image = image * rng.uniform(0.4, 1) + _scalp(image > 0.02, rng)
    if rng.random() < 0.7:
        noise = torch.from_numpy(rng.standard_normal((2, *size), np.float32)) * 0.02 * rng.random() ** 2
        image = torch.hypot(image + noise[0], noise[1])
    return image / image.max().clamp_min(1e-6)


def rough_phase(image: Tensor, rng: np.random.Generator) -> Tensor:
    """The real slice with a phase that is steep, changes over a few pixels and follows the tissue."""
    angle = add_phase(torch.ones_like(image), rng).angle() * int(rng.integers(1, 4))
    angle += _field(image.shape, int(rng.integers(8, 48)), rng) * rng.uniform(0, 0.6) + image * rng.normal(0, 0.7)
    return torch.polar(image, angle)


def _scalp(brain: Tensor, rng: np.random.Generator) -> Tensor:
    """Uneven bright and dark layers that follow the brain's outline."""
    size, spread = brain.shape, int(rng.integers(5, 10))
    coarse = F.avg_pool2d(brain[None].float(), spread, ceil_mode=True)
    for _ in range(2):
        coarse = F.avg_pool2d(coarse, 3, 1, 1)
    nearness = _resize(coarse[0], size).clamp_min(0).sqrt() * (1 + 0.1 * _field(size, 24, rng))
    layers = np.r_[0, 0, rng.random(_LAYERS) ** 1.5]
    profile = np.interp(nearness.numpy(), np.r_[0, 0.08, np.sort(rng.uniform(0.1, 1.1, _LAYERS))], layers)
    texture = (1 + 0.25 * _field(size, 16, rng) + 0.12 * _field(size, 90, rng)).clamp_min(0)
    softened = _resize(torch.from_numpy(profile).float() * ~brain, [2 * side // 3 for side in size])
    return _resize(softened, size).abs() * texture * ~brain


def _field(size: torch.Size, cells: int, rng: np.random.Generator) -> Tensor:
    return _resize(torch.from_numpy(rng.standard_normal((cells, cells), np.float32)), size)


def _resize(image: Tensor, size: list[int] | torch.Size) -> Tensor:
    return F.interpolate(image[None, None], size, mode="bicubic", antialias=True)[0, 0]
