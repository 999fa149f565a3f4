"""Centred, orthonormal 2-D Fourier transforms over the last two axes.

The origin lies at index ``n // 2`` in both domains, for odd and even ``n``.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

_AXES = (-2, -1)


def fft2c(image: Tensor) -> Tensor:
    """Image to k-space."""
    return torch.fft.fftshift(torch.fft.fft2(torch.fft.ifftshift(image, _AXES), norm="ortho"), _AXES)


def ifft2c(kspace: Tensor) -> Tensor:
    """k-space to image."""
    return torch.fft.fftshift(torch.fft.ifft2(torch.fft.ifftshift(kspace, _AXES), norm="ortho"), _AXES)


def resize_centred(array: Tensor, shape: Sequence[int]) -> Tensor:
    """Zero-pad or crop the last two axes to ``shape``, keeping the origin at ``n // 2``."""
    widths: list[int] = []
    for old, new in zip(array.shape[:-3:-1], shape[::-1], strict=True):
        before = new // 2 - old // 2
        widths += [before, new - old - before]
    return pad(array, widths) if any(widths) else array


def power(array: Tensor) -> Tensor:
    """The squared modulus of a complex array."""
    return torch.addcmul(array.real * array.real, array.imag, array.imag)
