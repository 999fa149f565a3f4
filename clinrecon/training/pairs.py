"""Few-view scans beside the images that a network should make of them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from clinrecon.cohorts.projections import ProjectionData
from clinrecon.core.hashing import derive_seed
from clinrecon.core.volume import Volume
from clinrecon.spect.acquisition import Camera, SpectCondition, reconstruct_together
from clinrecon.spect.views import heart_level, projection_views


def image_pair(image: Tensor, wanted: Tensor) -> dict[str, Tensor]:
    """``image`` and ``target`` as (1, slice, row, column), both divided by the given image's level."""
    level = heart_level(image[0])
    # Half precision must not round a faint voxel to the zero that marks the blank rim.
    faint = torch.finfo(torch.half).tiny
    return {"image": (image / level).clamp_min(faint).where(image > 0, 0).half(), "target": (wanted / level).half()}


def projection_pairs(
    cases: Sequence[ProjectionData], condition: SpectCondition, camera: Camera
) -> list[tuple[dict[str, Tensor], Volume]]:
    """Each whole scan cut down to ``condition``: its pair with ``back`` and ``counts``, and the whole scan's image."""
    whole = [SpectCondition().acquire(case.projections(), camera, seed=0) for case in cases]
    seeds = [derive_seed("thinning", float(scan.projections.counts.sum())) for scan in whole]
    cut = [condition.acquire(scan.projections, camera, seed=seed) for scan, seed in zip(whole, seeds, strict=True)]
    targets, images = reconstruct_together(whole, camera.plain), reconstruct_together(cut, camera.plain)
    pairs = []
    for image, target, (back, counts) in zip(images, targets, projection_views(cut), strict=True):
        pair = image_pair(torch.as_tensor(image.slices), torch.as_tensor(target.slices))
        pairs.append((pair | {"back": back, "counts": counts}, target))
    return pairs
