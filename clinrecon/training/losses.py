"""Loss terms."""

import torch
from torch import Tensor

_EPSILON_SQUARED = 1e-9


def charbonnier(difference: Tensor) -> Tensor:
    """The mean of sqrt(d^2 + 1e-9), as in the SwinMR authors' code."""
    return (difference.square() + _EPSILON_SQUARED).sqrt().mean()


def frequency_charbonnier(difference: Tensor) -> Tensor:
    """The Charbonnier loss over the real and imaginary parts of each image's unnormalised 2-D transform.

    This is the paper's equation 24. The authors' code also transforms along the batch.
    """
    return charbonnier(torch.view_as_real(torch.fft.fft2(difference)))
