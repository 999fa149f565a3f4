"""Simulated receive coils, for cohorts that hold only images."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor


def simulate_coils(size: Sequence[int], coils: int, rng: np.random.Generator) -> Tensor:
    """Complex (coil, row, column) sensitivities whose root sum of squares is 1.

    The coils stand in a ring about the field of view. Each falls off as a Gaussian and has a linear phase, and
    ``rng`` varies their places, reach, gain and phase. This is a geometric stand-in, not a field calculation.
    """
    angles = 2 * np.pi * (rng.random() + (np.arange(coils) + rng.uniform(-0.25, 0.25, coils)) / coils)
    centres = rng.uniform(0.9, 1.3, coils) * np.stack([np.sin(angles), np.cos(angles)])
    reach = rng.uniform(0.6, 0.9) * rng.uniform(0.9, 1.1, (coils, 1))
    slopes = rng.uniform(0.5, 1.5) * np.stack([np.cos(angles), -np.sin(angles)]) + rng.normal(0, 0.4, (2, coils))
    gains = rng.uniform(0.7, 1.3, (coils, 1)) * np.exp(2j * np.pi * rng.random((coils, 1)))
    offsets = [np.linspace(-1, 1, side) - centre[:, None] for side, centre in zip(size, centres, strict=True)]
    down, across = (np.exp(1j * s[:, None] * d - (d / reach) ** 2 / 2) for d, s in zip(offsets, slopes, strict=True))
    rows, columns = (torch.tensor(profile, dtype=torch.complex64) for profile in (gains * down, across))
    total = rows.abs().square().T @ columns.abs().square()
    return (rows[:, :, None] * columns[:, None]).mul_(total.rsqrt())
