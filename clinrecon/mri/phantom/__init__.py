"""A seeded procedural brain with a glioma, in the four contrasts and the orientation of BraTS."""

import numpy as np
from scipy.ndimage import gaussian_filter

from clinrecon.core.volume import Array, Volume
from clinrecon.mri.phantom.anatomy import grow_anatomy
from clinrecon.mri.phantom.contrasts import CHANNELS, paint
from clinrecon.mri.phantom.shapes import REACH_MM, Grid
from clinrecon.mri.phantom.tumour import Site, grow_tumour

__all__ = ["CHANNELS", "DEFAULT_SHAPE", "REGIONS", "brain_phantom"]

REGIONS = ("WT", "TC", "ET")
DEFAULT_SHAPE = (240, 240, 20)
_SLAB_MM = 120.0
_SLICES_AT_ONCE = 10


def brain_phantom(
    seed: int, *, shape: tuple[int, int, int] = DEFAULT_SHAPE, slice_mm: float | None = None
) -> tuple[Volume, Volume]:
    """The image and the labelled regions of one simulated patient. The background is exactly zero.

    Args:
        seed: Decides the patient, who is the same on every grid.
        shape: Voxels from right to left, front to back and bottom to top. The pixel size is chosen so that
            the brain fits, and is 1 mm at 240x240.
        slice_mm: The distance between slices, each of which samples the brain at its centre. By default the
            slices span 120 mm. One of them always passes through the middle of the tumour.
    """
    columns, rows, slices = shape
    pixel, thickness = max(180 / columns, 240 / rows), slice_mm or _SLAB_MM / slices
    rng = np.random.default_rng([seed, 0])
    site = Site.draw(rng)
    through_tumour = np.clip(round((site.centre[2] - 5) / thickness + (slices - 1) / 2), 0, slices - 1)
    x, y = (pixel * ((count - 1) / 2 - np.arange(count, dtype=np.float32)) for count in (columns, rows))
    z = (site.centre[2] + thickness * (np.arange(slices) - through_tumour)).astype(np.float32)
    affine = np.diag([-pixel, -pixel, thickness, 1])
    affine[:3, 3] = x[0], y[0], z[0]

    image = np.zeros((len(CHANNELS), slices, rows, columns), np.float32)
    regions = np.zeros((len(REGIONS), slices, rows, columns), bool)
    i, j, k = (np.flatnonzero(np.abs(axis) <= reach) for axis, reach in zip((x, y, z), REACH_MM, strict=True))
    white, noise = rng.uniform(250, 700, (4, 1, 1, 1)), rng.uniform(0.008, 0.035, (4, 1, 1, 1))
    for start in range(0, len(k), _SLICES_AT_ONCE):
        some = k[start : start + _SLICES_AT_ONCE]
        box = (slice(None), *(slice(index[0], index[-1] + 1) for index in (some, j, i)))
        clean, brain, regions[box] = _slab(seed, Grid(x[i], y[j], z[some]), site, pixel)
        # BraTS images were resampled, which correlates their noise; 1.8 restores its variance.
        grain = 1.8 * gaussian_filter(rng.standard_normal(clean.shape, np.float32), 0.55, axes=(2, 3))
        image[box] = white * np.abs(clean + noise * grain) * brain
    return (
        Volume(image.transpose(0, 3, 2, 1), affine, CHANNELS),
        Volume(regions.transpose(0, 3, 2, 1), affine, REGIONS),
    )


def _slab(seed: int, grid: Grid, site: Site, pixel: float) -> tuple[Array, Array, Array]:
    """The noise-free images, the brain mask and the regions on part of the grid."""
    rng = np.random.default_rng([seed, 1])
    anatomy = grow_anatomy(rng, grid, grid.points, site.displace(grid.points))
    tumour = grow_tumour(rng, grid, site, anatomy)
    regions = np.stack([tumour.whole, tumour.core, tumour.enhancing]) > 0.5
    return paint(rng, grid, anatomy, tumour, pixel), anatomy.brain, regions
