"""The SENSE model of an acquisition, and its regularised least-squares solution. Both are differentiable."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from clinrecon.mri.fourier import fft2c, ifft2c


@dataclass(frozen=True, eq=False)
class Encoding:
    """Complex (slice, row, column) images to masked, centred (slice, coil, row, column) k-space.

    Attributes:
        mask: (row, column), or (slice, 1, row, column) to give each slice its own.
        maps: (slice, coil, row, column) sensitivities with a root sum of squares of at most 1, or None for one coil.
    """

    mask: Tensor
    maps: Tensor | None = None

    def forward(self, images: Tensor) -> Tensor:
        return fft2c(self._expand(images)) * self.mask

    def adjoint(self, kspace: Tensor) -> Tensor:
        return self._combine(ifft2c(kspace * self.mask))

    def normal(self, images: Tensor) -> Tensor:
        """The adjoint of the forward model. It is a circular convolution of each coil's image, so needs no shifts."""
        mask, axes = self._filter
        return self._combine(torch.fft.ifftn(torch.fft.fftn(self._expand(images), dim=axes) * mask, dim=axes))

    def solve(self, right: Tensor, weight: Tensor | float, steps: int, *, start: Tensor | None = None) -> Tensor:
        """The images x with ``normal(x) + weight * x = right``, after ``steps`` conjugate-gradient steps.

        Each slice is solved apart. ``weight`` is positive: one number, or (slice, 1, 1). With one coil the system
        is diagonal in k-space, and is solved exactly.
        """
        if self.maps is None:
            mask, axes = self._filter
            gain = 1 / (mask.real.squeeze(1) if mask.ndim == 4 else mask.real).add(weight)
            return torch.fft.ifftn(torch.fft.fftn(right, dim=axes) * gain, dim=axes)
        images = torch.zeros_like(right) if start is None else start
        residual = direction = right if start is None else right - self.normal(start) - weight * start
        size = _dot(residual, residual)
        floor = 1e-14 * _dot(right, right).detach() + 1e-30  # A solved or empty slice takes no further step.
        for _ in range(steps):
            applied = self.normal(direction) + weight * direction
            length = size / (_dot(direction, applied) + floor)
            images, residual = images + length * direction, residual - length * applied
            size, previous = _dot(residual, residual), size
            direction = residual + size / (previous + floor) * direction
        return images

    @cached_property
    def _filter(self) -> tuple[Tensor, tuple[int, ...]]:
        """The mask with its origin first, and the axes to transform: whole columns need only one."""
        mask = torch.fft.ifftshift(self.mask, (-2, -1)).to(torch.complex64)
        return (mask[..., :1, :], (-1,)) if bool((mask == mask[..., :1, :]).all()) else (mask, (-2, -1))

    @cached_property
    def _conjugate(self) -> Tensor | None:
        return None if self.maps is None else self.maps.conj().resolve_conj()

    def _expand(self, images: Tensor) -> Tensor:
        return images.unsqueeze(-3) if self.maps is None else images.unsqueeze(-3) * self.maps

    def _combine(self, coils: Tensor) -> Tensor:
        return coils.squeeze(-3) if self._conjugate is None else (coils * self._conjugate).sum(-3)


def _dot(first: Tensor, second: Tensor) -> Tensor:
    """The real part of each slice's inner product, as (slice, 1, 1)."""
    return (torch.view_as_real(first) * torch.view_as_real(second)).sum((-3, -2, -1))[..., None, None]
