"""Denoising steps for compressed sensing. Images are real tensors with axes (real or imaginary, slice, row, column).

Thresholds have axes (slice, 1, 1), act on the modulus of complex values, and edges wrap around as in the FFT.
"""

import torch
from torch import Tensor

_AXES = (-2, -1)
_LEVELS = 3
_DUAL_STEPS = 4


def shrink_wavelets(images: Tensor, threshold: Tensor) -> Tensor:
    """Soft-threshold the Haar details of every shift of the images, and average the results (cycle spinning)."""
    return images - _removed(images, threshold, 0)


def _removed(images: Tensor, threshold: Tensor, level: int) -> Tensor:
    """What thresholding takes away, at this level and coarser ones. The bands are twice the orthonormal ones."""
    bands = _split(_split(images[None], 2**level, -2), 2**level, -1)
    details = bands[1:]
    details *= _within(torch.addcmul(details[:, :1].square(), details[:, 1:], details[:, 1:]), 2 * threshold)
    bands[0] = _removed(bands[0], 2 * threshold, level + 1) if level + 1 < _LEVELS else 0
    return _merge(_merge(bands, 2**level, -1), 2**level, -2)[0].div_(16)


def _split(bands: Tensor, shift: int, axis: int) -> Tensor:
    """Sums and then differences of neighbours, stacked on the first axis."""
    moved, result = bands.roll(shift, axis), bands.new_empty((2, *bands.shape))
    torch.add(bands, moved, out=result[0])
    torch.sub(bands, moved, out=result[1])
    return result.flatten(0, 1)


def _merge(bands: Tensor, shift: int, axis: int) -> Tensor:
    """The adjoint of ``_split``."""
    sums, differences = bands.chunk(2)
    return (sums - differences).roll(-shift, axis).add_(sums).add_(differences)


class ShrinkVariation:
    """Isotropic total-variation denoising by projected steps on its dual problem (Chambolle 2005).

    Each call takes a few steps from where the last one ended, so calls converge as the images settle.
    """

    def __init__(self) -> None:
        self._dual: Tensor | None = None

    def __call__(self, images: Tensor, threshold: Tensor) -> Tensor:
        if self._dual is None:
            self._dual = images.new_zeros((2, *images.shape))
        for _ in range(_DUAL_STEPS):
            estimate = self._estimate(images, self._dual)
            for dual, axis in zip(self._dual, _AXES, strict=True):
                dual.add_(estimate.roll(-1, axis).sub_(estimate), alpha=1 / 8)
            self._dual *= _within(self._dual.square().sum((0, 1)), threshold)
        return self._estimate(images, self._dual)

    @staticmethod
    def _estimate(images: Tensor, dual: Tensor) -> Tensor:
        return (images + dual[0]).add_(dual[1]).sub_(dual[0].roll(1, -2)).sub_(dual[1].roll(1, -1))


def _within(squares: Tensor, limit: Tensor) -> Tensor:
    """The factor that brings vectors with these squared lengths within ``limit``. ``squares`` is overwritten."""
    return squares.clamp_min_(limit.square()).rsqrt_().mul_(limit)
