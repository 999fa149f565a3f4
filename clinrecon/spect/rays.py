"""Expected projections of a phantom, by tracing rays through its activity and attenuation.

This shares only the pinhole's response with the system matrix, which is built voxel by voxel on a coarser grid.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv2d

from clinrecon.core.volume import Array, Volume
from clinrecon.spect.aperture import efficiency, footprint, shadow
from clinrecon.spect.scanner import Scanner, View

_RAYS = 2
"""Along each side of a pixel."""
_MARGIN = 2
"""Pixels traced beyond each edge of the detector, whose light the aperture spreads onto it."""
_SLAB = 8
"""Consecutive depths that share one aperture blur."""
_STEP = 1.5
"""Phantom voxels between depths; twice that beyond the field of view's centre by ``_FINE_MM``."""
_FINE_MM = 70
_NEAREST_MM, _BEYOND_MM = 25, 210
"""Rays start this far from the pinhole, and end this far past the centre of the field of view."""
_SCATTER_SIGMA_MM = 25
"""The spread of scattered photons, as an apparent distance at the centre of the field of view."""


class _Maps:
    """Activity and attenuation, interleaved so that one look-up fetches both, inside a border of air."""

    def __init__(self, activity: Volume, attenuation: Volume) -> None:
        self._shape = [size + 2 for size in activity.shape]
        pairs = np.zeros(self._shape[::-1], np.complex64)
        inner = pairs[1:-1, 1:-1, 1:-1]
        inner.real, inner.imag = activity.slices[0], attenuation.slices[0]
        self._pairs = torch.from_numpy(pairs).flatten()
        self._to_voxels = np.linalg.inv(activity.affine)[:3]

    def along(self, start: Array, rays: Array, depths: Array) -> tuple[Tensor, Tensor]:
        """Both values of the voxel nearest to each ``start + depth * ray``, as (depth, row, column)."""
        origin = self._to_voxels @ (*start, 1) + 1.5  # One for the border, and a half to round.
        index = torch.zeros(len(depths), *rays.shape[:2], dtype=torch.int32)
        for axis in (2, 1, 0):
            place = _tensor(depths)[:, None, None] * _tensor(rays @ self._to_voxels[axis, :3])
            place.add_(origin[axis]).clamp_(0, self._shape[axis] - 1)
            index = place.int().add_(index, alpha=self._shape[axis])
        pairs = self._pairs.index_select(0, index.flatten()).view(index.shape)
        return pairs.real, pairs.imag


def trace(activity: Volume, attenuation: Volume, scanner: Scanner, angles: int) -> tuple[Array, Array]:
    """Expected counts of the scanner's first ``angles``, each (angle, pinhole, row, column).

    Args:
        activity: Photons emitted per cubic millimetre.
        attenuation: Per millimetre, on the same grid.
        scanner: The geometry.
        angles: How many of its angles to trace.

    Returns:
        The unscattered counts, and the shape of the scatter on an arbitrary scale: each source's unscattered
        counts times its optical depth (the first-order build-up), spread by a wide Gaussian.
    """
    maps = _Maps(activity, attenuation)
    step = _STEP * float(activity.spacing.min())
    views = [view for angle in range(angles) for view in scanner.views(angle)]
    traced = torch.stack([_trace_view(maps, step, view, scanner) for view in views], dim=1)
    primary, scatter = traced.reshape(2, angles, *scanner.projection_shape).clamp_min(0).numpy()
    return primary, scatter


def _trace_view(maps: _Maps, step: float, view: View, scanner: Scanner) -> Tensor:
    pixels, pitch = scanner.detector.pixels, scanner.detector.pitch_mm
    offsets = _centred((pixels + 2 * _MARGIN) * _RAYS) / _RAYS
    down, across = np.meshgrid(offsets / view.focal, offsets / view.focal, indexing="ij")
    rays = np.stack([across, down, np.ones_like(down)], axis=-1) @ view.axes
    distance = float(np.linalg.norm(view.position))
    depths, steps = _depths(distance, step)

    emitted, density = maps.along(view.position, rays, depths)
    thickness = _tensor(steps)[:, None, None]
    density = density * thickness
    slope_squared = across**2 + down**2
    optical = density.cumsum(dim=0).sub_(density, alpha=0.5).mul_(_tensor(np.sqrt(1 + slope_squared)))
    emitted = optical.neg().exp_().mul_(thickness).mul_(emitted)

    # A ray's cross-section grows as depth squared and the efficiency falls as much, so any depth will do here.
    gain = _tensor(efficiency(view, view.focal * _RAYS, slope_squared))
    slabs = emitted.unflatten(0, (-1, _SLAB)).sum(dim=1) * gain
    window = _centred((2 * _MARGIN + 1) * _RAYS) / _RAYS
    blurs = [footprint(window, shadow(view, depth, pitch), 0.1) for depth in depths.reshape(-1, _SLAB).mean(1)]
    primary = conv2d(slabs[None], _tensor(np.array(blurs))[None], stride=_RAYS)[0, 0]

    spread = np.exp(-0.5 * ((_centred(pixels)[:, None] - offsets) * distance / view.focal / _SCATTER_SIGMA_MM) ** 2)
    smooth = _tensor(spread / spread.sum(axis=1, keepdims=True))
    return torch.stack([primary, smooth @ (optical.mul_(emitted).sum(dim=0) * gain) @ smooth.T])


def _depths(distance: float, step: float) -> tuple[Array, Array]:
    """The depth and thickness of each sample along a ray, in whole slabs."""
    fine = np.ceil((distance + _FINE_MM - _NEAREST_MM) / (_SLAB * step))
    coarse = np.ceil((_BEYOND_MM - _FINE_MM) / (_SLAB * 2 * step))
    steps = np.repeat([step, 2 * step], [int(fine) * _SLAB, int(coarse) * _SLAB])
    return _NEAREST_MM + np.cumsum(steps) - steps / 2, steps


def _centred(count: int) -> Array:
    return np.arange(count) - (count - 1) / 2


def _tensor(array: Array) -> Tensor:
    return torch.as_tensor(array, dtype=torch.float32)
