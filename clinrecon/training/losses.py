"""Loss terms."""

import torch
from torch import Tensor

_EPSILON_SQUARED = 1e-9


def charbonnier(difference: Tensor) -> Tensor:
    """The mean of sqrt(d^2 + 1e-9), as in the SwinMR authors' code. A complex value counts as its two parts."""
    difference = torch.view_as_real(difference) if difference.is_complex() else difference
    return (difference.square() + _EPSILON_SQUARED).sqrt().mean()


def frequency_charbonnier(difference: Tensor) -> Tensor:
    """The Charbonnier loss over the real and imaginary parts of each image's unnormalised 2-D transform.

    This is the paper's equation 24. The authors' code also transforms along the batch.
    """
    return charbonnier(torch.fft.fft2(difference))


def example_rms(values: Tensor, *, floor: float = 1e-4) -> Tensor:
    """The root mean square of each example of a real or complex batch, held smoothly above ``floor``."""
    return ((values * values.conj()).real.flatten(1).mean(1) + floor**2).sqrt()


def relative_error(output: Tensor, target: Tensor) -> Tensor:
    """The mean ratio of the error's norm to the target's. A floor of 3% of the peak keeps empty crops finite."""
    return (example_rms(output - target) / example_rms(target, floor=0.03)).mean()


def spectrum_error(output: Tensor, target: Tensor) -> Tensor:
    """The mean squared difference between the moduli of the unnormalised 2-D transforms, as in DAGAN."""
    return (torch.fft.fft2(output).abs() - torch.fft.fft2(target).abs()).square().mean()
