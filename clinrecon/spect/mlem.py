"""MLEM, OSEM and back-projection, batched over cases."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from clinrecon.core.errors import InputError
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Volume
from clinrecon.spect.filters import PostFilter
from clinrecon.spect.matrix import SystemMatrix
from clinrecon.spect.projections import Projections
from clinrecon.spect.projector import BATCH, Subset, projector

_NEGLIGIBLE = 1e-20
"""Voxels that fall under this share of their starting value become zero: subnormal floats are slow."""


class MlemSettings(Settings):
    """Maximum-likelihood expectation maximisation from a uniform image, without attenuation correction."""

    iterations: PositiveInt = 50
    """Passes over all the views."""
    subsets: PositiveInt = 1
    """Ordered subsets of the views: 1 is MLEM, and more is OSEM."""
    post_filter: PostFilter | None = None
    """Smoothing of the result: ``{type: gaussian, fwhm_mm: 8}`` or ``{type: butterworth}``."""
    keep_rim: bool = False
    """Keep the support's rim, where activity from outside piles up to many times the myocardium's."""


def mlem(
    scans: Sequence[Projections],
    matrix: SystemMatrix,
    settings: MlemSettings | None = None,
    *,
    device: str = "cpu",
    alike: bool = False,
) -> list[Volume]:
    """Reconstruct each scan from all of its angles. Pass a cohort in one call: cases share the work.

    ``alike`` gives a scan the same bits in any batch on the CPU, at the cost of speed for fewer than nine scans.

    Returns:
        One image per scan on the scanner's grid, in photons per voxel and angle at full exposure. One-angle,
        four-angle and thinned scans of a patient thus share a scale.
    """
    settings = settings or MlemSettings()
    images = _batched(partial(_iterate, settings.iterations), scans, matrix, settings.subsets, device, alike)
    if not settings.keep_rim:
        shown = matrix.scanner.grid.volume(matrix.shown).slices
        images = [image.with_slices(image.slices * shown) for image in images]
    return [settings.post_filter.apply(image) for image in images] if settings.post_filter else images


def back_project(
    scans: Sequence[Projections],
    matrix: SystemMatrix,
    *,
    normalise: bool = False,
    device: str = "cpu",
    alike: bool = False,
) -> list[Volume]:
    """The transposed matrix times each scan's counts at full exposure.

    With ``normalise``, each voxel is divided by its sensitivity, and so holds the mean count of the pixels that
    see it, without the steep rise toward the pinholes.
    """

    def solve(subsets: list[Subset], counts: Tensor) -> Tensor:
        (views,) = subsets
        return views.back(counts) * (views.scale if normalise else 1)

    return _batched(solve, scans, matrix, 1, device, alike)


def _iterate(iterations: int, subsets: list[Subset], counts: Tensor) -> Tensor:
    # Start from the uniform image that gives the measured total, and work in units of its level.
    sensitivity = torch.stack([subset.sensitivity for subset in subsets]).sum(dim=0)
    level = (counts.double().sum(dim=0) / sensitivity.double().sum()).float()
    counts = torch.where(level > 0, counts / level, 0)
    steps = [(subset, counts[subset.pixels], (subset.scale == 0).float()) for subset in subsets]
    image = (sensitivity > 0).float().repeat(1, counts.shape[1])
    for _ in range(iterations):
        for subset, measured, unseen in steps:
            expected = subset.forward(image)
            ratio = (measured / expected).nan_to_num_(nan=0, posinf=0)  # No voxel can explain those pixels.
            # A voxel that this subset does not see keeps its value.
            image *= subset.back(ratio).mul_(subset.scale).add_(unseen)
            torch.threshold_(image, _NEGLIGIBLE, 0)
    return image * level


def _batched(
    solve: Callable[[list[Subset], Tensor], Tensor],
    scans: Sequence[Projections],
    matrix: SystemMatrix,
    subsets: int,
    device: str,
    alike: bool,
) -> list[Volume]:
    """Apply ``solve``, from (pixel, case) to (voxel, case), to batches of scans with equal numbers of angles."""
    for scan in scans:
        _check(scan, matrix, subsets)
    grid, operator = matrix.scanner.grid, projector(matrix, subsets, device, alike)
    images: dict[int, Volume] = {}
    for angles in sorted({scan.angles for scan in scans}):
        views = operator.subsets(angles)
        cases = [index for index, scan in enumerate(scans) if scan.angles == angles]
        for start in range(0, len(cases), BATCH):
            batch = cases[start : start + BATCH]
            counts = np.stack([scans[case].counts.ravel() / scans[case].exposure for case in batch], axis=1)
            solved = solve(views, torch.as_tensor(counts, dtype=torch.float32, device=device))
            for case, values in zip(batch, solved.T.cpu().numpy(), strict=True):
                whole = np.zeros(grid.size, np.float32)
                whole[operator.voxels] = values
                images[case] = grid.volume(whole)
    return [images[case] for case in range(len(scans))]


def _check(scan: Projections, matrix: SystemMatrix, subsets: int) -> None:
    scanner = matrix.scanner
    if scan.scanner_digest != scanner.digest or scan.counts.shape[1:] != scanner.projection_shape:
        cause = "the projections and the system matrix belong to different scanner geometries"
        raise InputError(cause, "Use one scanner file for both.")
    if scan.angles > len(matrix.angles):
        cause = f"the projections hold {scan.angles} angles and the system matrix only {len(matrix.angles)}"
        raise InputError(cause, "Supply a matrix with every angle, or use fewer angles.")
    if subsets > (views := scan.angles * len(scanner.pinholes)):
        raise InputError(f"{views} views cannot be split into {subsets} subsets", "Use fewer subsets.")
