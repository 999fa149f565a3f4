"""What a network is shown of a few-view scan, each part on a scale taken from itself."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from clinrecon.spect.acquisition import SpectAcquisition
from clinrecon.spect.mlem import back_project

_HEART_QUANTILE = 0.99


def heart_level(slices: Tensor) -> float:
    """About the myocardium's value in a (slice, row, column) volume: a high quantile of its middle half along each
    axis, which the gut and the artefacts at the edge mostly miss. It is 1 for an empty volume."""
    middle = slices[tuple(slice(side // 4, side - side // 4) for side in slices.shape)]
    return float(np.quantile(middle.numpy(), _HEART_QUANTILE)) or float(slices.max()) or 1.0


def projection_views(scans: Sequence[SpectAcquisition]) -> list[tuple[Tensor, Tensor]]:
    """Each scan's back-projection (1, slice, row, column), divided by the sensitivity and blank where images are,
    and its counts (view, row, column)."""
    matrix = scans[0].matrix
    shown = matrix.scanner.grid.volume(matrix.shown).slices
    camera = scans[0].camera
    volumes = back_project(
        [scan.projections for scan in scans], matrix, normalise=True, device=camera.device, alike=camera.alike
    )
    back = [torch.as_tensor(volume.slices * shown) for volume in volumes]
    counts = [torch.as_tensor(scan.projections.counts).flatten(0, 1) for scan in scans]
    return [(b / heart_level(b[0]), c / heart_level(c)) for b, c in zip(back, counts, strict=True)]
