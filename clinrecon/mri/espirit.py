"""Coil sensitivities from the sampled centre of k-space, by ESPIRiT (Uecker et al. 2014, MRM 71:990)."""

from math import pi

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from clinrecon.mri.fourier import power, resize_centred

_CENTRE = 24
_KERNEL = 6
_GRID = 64
"""Sensitivities are smooth, so they are found on a grid of at most this side and interpolated."""
_SQUARINGS = 5
_BRIGHT = 0.1
"""A pixel with this share of the blurred image's peak is anatomy, whatever its eigenvalue."""


def espirit(kspace: Tensor, mask: Tensor, *, threshold: float = 0.02, crop: float = 0.8) -> Tensor:
    """One set of (slice, coil, row, column) maps for centred k-space with those axes and a (row, column) mask.

    Only the sampled points among the central 24 x 24 are read. The maps have a root sum of squares of 1 over the
    anatomy and are 0 outside it. They carry the image's smooth phase, so the image they give is nearly real.

    Args:
        threshold: Singular values under this share of the largest are taken for noise.
        crop: Pixels whose eigenvalue is lower lie outside the anatomy.
    """
    size = kspace.shape[-2:]
    window = [min(side, _CENTRE) for side in size]
    sampled = resize_centred(mask, window).bool()
    centre = resize_centred(kspace, window) * sampled
    centre = centre / centre.abs().amax((1, 2, 3), keepdim=True).clamp_min(1e-30)
    places = [_places(side, kspace.device) for side in size]
    blurred = _to_image(centre * _taper(sampled), places).movedim(1, -1)
    vectors, values = blurred, torch.ones_like(blurred[..., 0].real)
    if (patches := _patches(centre, sampled)) is not None:
        operator = _to_image(_correlations(patches, threshold), places).permute(0, 3, 4, 1, 2).contiguous()
        vectors, values = _leading(operator, blurred)
    brightness = power(blurred).sum(-1)
    values = values.masked_fill(brightness > _BRIGHT**2 * brightness.amax((1, 2), keepdim=True), 1)
    maps = torch.complex(*(_enlarge(part.movedim(-1, 1), size) for part in (vectors.real, vectors.imag)))
    return maps.mul_(power(maps).sum(1, keepdim=True).add_(1e-30).rsqrt_() * (_enlarge(values[:, None], size) >= crop))


def calibration_size(mask: Tensor) -> tuple[int, int]:
    """Rows and columns of a fully sampled block about the origin, grown a line at a time up to 24 x 24."""
    size, grew = [1, 1], True
    while grew:
        grew = False
        for axis in (0, 1):
            larger = [side + (index == axis) for index, side in enumerate(size)]
            if larger[axis] <= _CENTRE and resize_centred(mask, larger).all():
                size, grew = larger, True
    return size[0], size[1]


def _places(side: int, device: torch.device) -> Tensor:
    """The coarse grid's positions from the first pixel to the last, in fields of view from the origin."""
    return (torch.linspace(0, side - 1, min(side, _GRID), device=device) - side // 2) / side


def _to_image(centred: Tensor, places: list[Tensor]) -> Tensor:
    """The Fourier series with these coefficients (last two axes), evaluated on the coarse grid."""
    rows, columns = (
        torch.exp(2j * pi * torch.outer(place, torch.arange(side).to(place) - side // 2))
        for place, side in zip(places, centred.shape[-2:], strict=True)
    )
    return rows @ (centred @ columns.T)


def _taper(sampled: Tensor) -> Tensor:
    """A triangle over the fully sampled block, which blurs the image without ringing."""
    rows, columns = (
        (1 - (torch.arange(side, device=sampled.device) - side // 2).abs() / ((full + 1) // 2)).clamp_min(0)
        for side, full in zip(sampled.shape, calibration_size(sampled), strict=True)
    )
    return torch.outer(rows, columns)


def _patches(centre: Tensor, sampled: Tensor) -> Tensor | None:
    """Every fully sampled patch, as (slice, patch, coil, row, column), at the largest size that gives enough."""
    for side in range(min(_KERNEL, *sampled.shape), 1, -1):
        whole = sampled.unfold(0, side, 1).unfold(1, side, 1).flatten(2).all(2)
        if whole.sum() >= (side + 2) ** 2:
            return centre.unfold(2, side, 1).unfold(3, side, 1)[:, :, whole].transpose(1, 2)
    return None


def _correlations(patches: Tensor, threshold: float) -> Tensor:
    """The projection onto the patches' signal space as a convolution: (slice, coil, coil, row lag, column lag)."""
    coils, side = patches.shape[2:4]
    matrix = patches.flatten(2).mT
    tall = matrix.shape[1] > matrix.shape[2]
    values, vectors = torch.linalg.eigh(matrix.mH @ matrix if tall else matrix @ matrix.mH)
    signal = values > threshold**2 * values[:, -1:]
    rank = max(1, int(signal.sum(1).max()))
    basis = (vectors * signal[:, None])[..., -rank:]
    if tall:  # The smaller of the two Gram matrices was decomposed.
        basis = matrix @ basis * values[:, None, -rank:].clamp_min(1e-30).rsqrt()
    projection = (basis @ basis.mH).reshape(-1, coils, side, side, coils, side, side)
    steps = torch.arange(side, device=patches.device)
    lags = (steps[:, None, None] - steps[:, None] == torch.arange(1 - side, side).to(steps)).to(projection) / side
    return torch.einsum("scdikjl,ikm,jln->scdmn", projection.permute(0, 1, 4, 2, 5, 3, 6), lags, lags)


def _leading(operator: Tensor, start: Tensor) -> tuple[Tensor, Tensor]:
    """Each Hermitian matrix's leading unit eigenvector, in phase with ``start``, and its eigenvalue."""
    raised = operator + 1e-4 * torch.eye(operator.shape[-1], device=operator.device)
    for _ in range(_SQUARINGS):
        raised = raised @ raised
        torch.view_as_real(raised).div_(raised.diagonal(0, -2, -1).real.sum(-1)[..., None, None, None])
    vectors = raised @ start[..., None]
    vectors = vectors * power(vectors).sum(-2, keepdim=True).add_(1e-30).rsqrt_()
    return vectors[..., 0], (vectors.conj() * (operator @ vectors)).real.sum((-2, -1))


def _enlarge(coarse: Tensor, size: torch.Size) -> Tensor:
    return interpolate(coarse.contiguous(), size, mode="bilinear", align_corners=True)
