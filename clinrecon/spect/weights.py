"""One angle's system matrix, computed voxel by voxel from the geometry."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from clinrecon.core.volume import Array
from clinrecon.spect.aperture import efficiency, footprint, shadow
from clinrecon.spect.scanner import Scanner, View

_PHASES = 16
"""Footprints are tabulated at this many positions along each side of a pixel."""
_DEPTH_RATIO = 1.1
"""And at depths this factor apart."""
_FAINTEST = 0.04
"""Pixels under this share of a footprint's brightest are dropped, and the rest scaled to keep its sum."""


def angle_weights(scanner: Scanner, angle: int) -> sparse.csc_array:
    """The matrix of the angle of that index, laid out as ``SystemMatrix`` states."""
    voxels = np.flatnonzero(scanner.supported()).astype(np.int32)
    centres = scanner.grid.centres()[voxels]
    blocks = [_view_weights(scanner, view, voxels, centres) for view in scanner.views(angle)]
    return sparse.vstack(blocks, format="csc")


def _view_weights(scanner: Scanner, view: View, voxels: Array, centres: Array) -> sparse.csc_array:
    pixels, pitch = scanner.detector.pixels, scanner.detector.pitch_mm
    across, down, depth = view.axes @ (centres - view.position).T
    # Voxels beside or behind the pinhole are left out: the support keeps its distance from the aperture.
    ahead = np.flatnonzero(depth > scanner.support.clearance_mm / 4)
    slopes, depth = np.array([down[ahead], across[ahead]]) / depth[ahead], depth[ahead]
    gain = efficiency(view, depth, (slopes**2).sum(axis=0)).astype(np.float32)
    place = slopes * view.focal + pixels / 2
    pixel, phase = np.divmod(np.floor(place * _PHASES).astype(np.int32), _PHASES)
    level = np.rint(np.log(depth) / np.log(_DEPTH_RATIO)).astype(np.int32)
    outside = np.maximum(-pixel, pixel - (pixels - 1)).max(axis=0)

    rows, columns, values = [voxels[:0]], [voxels[:0]], [gain[:0]]  # Empty, for a pinhole that sees nothing.
    for step in np.unique(level):
        distance = _DEPTH_RATIO ** float(step)
        table, reach = _table(shadow(view, distance, pitch), scanner.grid.voxel_mm * view.focal / distance)
        seen = np.flatnonzero((level == step) & (outside <= reach))
        lit = table[phase[0, seen] * _PHASES + phase[1, seen]]
        sizes = np.diff(lit.indptr)
        row = np.repeat(pixel[0, seen] - reach, sizes) + lit.indices // (2 * reach + 1)
        column = np.repeat(pixel[1, seen] - reach, sizes) + lit.indices % (2 * reach + 1)
        counted = (row >= 0) & (row < pixels) & (column >= 0) & (column < pixels)
        rows.append((row * pixels + column)[counted])
        columns.append(np.repeat(voxels[ahead[seen]], sizes)[counted])
        values.append((np.repeat(gain[seen], sizes) * lit.data)[counted])
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    return sparse.csc_array(entries, shape=(pixels**2, scanner.grid.size))


@lru_cache(maxsize=128)
def _table(diameter: float, voxel_width: float) -> tuple[sparse.csr_array, int]:
    """A voxel's footprint at each (row, column) phase, over the pixels within ``reach`` of its own; and that reach."""
    reach = int(np.ceil((diameter + voxel_width) / 2))
    side = 2 * reach + 1
    offsets = np.arange(side) - reach + 0.5 - (np.arange(_PHASES)[:, None] + 0.5) / _PHASES
    by_axis = footprint(offsets.ravel(), diameter, voxel_width).reshape(_PHASES, side, _PHASES, side)
    shares = by_axis.transpose(0, 2, 1, 3).reshape(_PHASES**2, side**2)
    shares[shares < _FAINTEST * shares.max(axis=1, keepdims=True)] = 0
    return sparse.csr_array((shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)), reach
