"""Reconstruction without learning: CG-SENSE, and compressed sensing with wavelets or total variation.

Each solver takes masked (slice, coil, row, column) k-space and gives complex (slice, row, column) images.
Regularisation is relative to each slice's own ``noise_level``, so the data's scale never matters.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.encoding import Encoding
from clinrecon.mri.fourier import power
from clinrecon.mri.lanes import side_by_side
from clinrecon.mri.noise import noise_level
from clinrecon.mri.shrinkage import ShrinkVariation, shrink_wavelets

_FALL = 0.9
"""The share of the iterations over which the threshold falls."""
_TINY = 1e-30
_POINTS_AT_ONCE = {"cpu": 2**17}
"""A CPU is quickest on what fits its cache. Other devices take 2**24."""


def reconstruct(acquired: Acquisition, solver: Callable[[Tensor, Encoding], Tensor], device: torch.device) -> Volume:
    """The magnitudes that ``solver`` gives for every slice. Slices with no signal stay empty."""
    kspace, mask = acquired.kspace.flatten(0, 1), acquired.mask.to(device)
    maps = None if acquired.maps is None else acquired.maps.flatten(0, 1)
    result = torch.zeros(len(kspace), *mask.shape)
    filled = [index for index, one in enumerate(kspace) if torch.view_as_real(one).any()]
    batch = max(1, _POINTS_AT_ONCE.get(device.type, 2**24) // kspace[0].numel())
    parts = [filled[start : start + batch] for start in range(0, len(filled), batch)]

    def solve(part: list[int]) -> Tensor:
        encoding = Encoding(mask, None if maps is None else maps[part].to(device))
        return solver(kspace[part].to(device), encoding).abs().cpu()

    for part, images in zip(parts, side_by_side(solve, parts, shared=device.type == "cpu"), strict=True):
        result[part] = images
    return acquired.volume(result.unflatten(0, acquired.kspace.shape[:2]))


def sense(kspace: Tensor, encoding: Encoding, *, regularisation: float, iterations: int) -> Tensor:
    """Least squares with a Tikhonov weight of ``regularisation`` times the ratio of noise to signal power, times that
    of missing to sampled points: mild acceleration amplifies little noise, and a large weight leaves ghosts.

    The result is scaled to undo the penalty's shrinking of what was sampled, so one coil gives zero filling.
    """
    if encoding.maps is None:
        return encoding.adjoint(kspace)
    plain, peak, noise = _normalised(kspace, encoding)
    missing = 1 / encoding.mask.float().mean((-2, -1)).reshape(-1, 1, 1) - 1
    weight = regularisation * missing * noise.square() / power(plain).mean((1, 2), keepdim=True).clamp_min(1e-8)
    return encoding.solve(plain, weight, iterations) * ((1 + weight) * peak)


def l1_wavelet(kspace: Tensor, encoding: Encoding, *, regularisation: float, iterations: int) -> Tensor:
    """Compressed sensing with shift-invariant Haar wavelets, thresholded at ``regularisation`` times the noise."""
    return _fista(kspace, encoding, shrink_wavelets, regularisation, iterations, start=0.1, damping=0)


def total_variation(kspace: Tensor, encoding: Encoding, *, regularisation: float, iterations: int) -> Tensor:
    """Half the squared misfit plus ``regularisation`` times the noise times the isotropic total variation."""
    return _fista(kspace, encoding, ShrinkVariation(), regularisation, iterations, start=0.04, damping=80)


def _normalised(kspace: Tensor, encoding: Encoding) -> tuple[Tensor, Tensor, Tensor]:
    """The adjoint images divided by their peaks, those peaks, and the noise on the same scale."""
    plain = encoding.adjoint(kspace)
    peak = plain.abs().amax((1, 2), keepdim=True).clamp_min(_TINY)
    return plain / peak, peak, noise_level(kspace, encoding.mask).div_(peak).clamp(1e-4, 1e4)


def _fista(
    kspace: Tensor,
    encoding: Encoding,
    shrink: Callable[[Tensor, Tensor], Tensor],
    strength: float,
    iterations: int,
    *,
    start: float,
    damping: float,
) -> Tensor:
    """Accelerated proximal gradient steps.

    Args:
        start: The threshold falls from this share of the image's peak, which saves most of the steps.
        damping: Limits the momentum at high thresholds, where it would build up the errors of an inexact ``shrink``.
    """
    plain, peak, noise = _normalised(kspace, encoding)
    last = strength * noise
    first = last.clamp_min(start)
    images = ahead = plain
    for step in range(iterations):
        threshold = first * (last / first) ** min(1, (step + 1) / (_FALL * iterations))
        parts = torch.view_as_real((ahead - encoding.normal(ahead)).add_(plain)).movedim(-1, 0).contiguous()
        images, previous = torch.complex(*shrink(parts, threshold)), images
        ahead = torch.addcmul(
            images, images - previous, (1 / (1 + damping * threshold)).clamp_max_((step + 1) / (step + 4))
        )
    return images * peak
