"""Synthetic phase, which breaks the conjugate symmetry of k-space made from a magnitude image."""

import numpy as np
import torch
from torch import Tensor

_ORDERS = 10


def add_phase(slices: Tensor, rng: np.random.Generator) -> Tensor:
    """Give each real (..., row, column) slice its own smooth random phase.

    The phase is a uniform offset plus a cosine series whose terms fall with the square of their frequency. It
    varies by about 1 radian (standard deviation) over a slice.
    """
    orders = np.arange(_ORDERS)
    terms = rng.standard_normal((*slices.shape[:-2], _ORDERS, _ORDERS)) * 2.4 / (2 + orders[:, None] ** 2 + orders**2)
    terms[..., 0, 0] = rng.uniform(-np.pi, np.pi, slices.shape[:-2])
    rows, columns = (
        torch.tensor(np.cos(np.pi * np.outer(np.linspace(0, 1, size), orders))).to(slices) for size in slices.shape[-2:]
    )
    phase = rows @ torch.tensor(terms).to(slices) @ columns.T
    return torch.complex(slices * phase.cos(), slices * phase.sin())
