"""Distances between the surfaces of two masks. Masks have axes (k, j, i), as in ``Volume.slices``."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.ndimage import label
from scipy.spatial import KDTree

from clinrecon.core.volume import Array

_CORNERS = np.array(list(np.ndindex(2, 2, 2)))
_ROUNDING = 1 + 1e-6


def bounding_box(mask: Array, margin: int = 0) -> tuple[slice, ...]:
    """The smallest box around a mask, grown by ``margin`` voxels where the array allows."""
    depth = np.flatnonzero(mask.any(axis=(1, 2)))
    if not len(depth):
        return (slice(0, 0),) * 3
    shadow: Array = np.logical_or.reduce(mask[depth[0] : depth[-1] + 1])
    spans = depth, np.flatnonzero(shadow.any(axis=1)), np.flatnonzero(shadow.any(axis=0))
    return tuple(slice(max(span[0] - margin, 0), span[-1] + 1 + margin) for span in spans)


@dataclass(frozen=True)
class Distances:
    """For each element of either surface, its distance in mm to the other surface and its weight."""

    millimetres: tuple[Array, Array]
    weights: tuple[Array, Array]

    def within(self, tolerance: float) -> float:
        """The share of both surfaces that lies within ``tolerance`` mm of the other."""
        close = np.concatenate(self.millimetres) <= tolerance * _ROUNDING
        return float(np.average(close, weights=np.concatenate(self.weights)))

    def weighted_percentile(self, percent: float) -> float:
        """The larger of the two distances within which ``percent`` of a surface's weight lies."""
        return max(
            float(np.percentile(distances, percent, weights=weights, method="inverted_cdf"))
            for distances, weights in zip(self.millimetres, self.weights, strict=True)
        )


def border_distances(first: Array, second: Array, steps: Array) -> Distances:
    """Between the voxels that have a face on the background, as in MONAI and MedPy. Neither mask is empty.

    Args:
        steps: 3x3; row n is the displacement in mm of one step along axis n.
    """
    there, back = _nearest(_border(first), _border(second), steps)
    return Distances((there, back), (np.ones(len(there)), np.ones(len(back))))


def element_distances(first: Array, second: Array, steps: Array) -> Distances:
    """Between marching-cubes surface elements weighted by area, as in Nikolov et al. and BraTS 2023."""
    codes = _cube_codes(first), _cube_codes(second)
    ours, theirs = ((code != 0) & (code != 255) for code in codes)
    areas = np.linalg.norm(_facet_normals() @ np.linalg.inv(steps).T, axis=2).sum(axis=1)
    areas *= abs(np.linalg.det(steps))
    return Distances(_nearest(ours, theirs, steps), (areas[codes[0][ours]], areas[codes[1][theirs]]))


def _border(mask: Array) -> Array:
    inner = mask[1:-1, 1:-1, :-2] & mask[1:-1, 1:-1, 2:]
    for neighbour in (mask[1:-1, :-2], mask[1:-1, 2:], mask[:-2, 1:-1], mask[2:, 1:-1]):
        inner &= neighbour[:, :, 1:-1]
    border = mask.copy()
    border[1:-1, 1:-1, 1:-1] &= ~inner
    return border


def _nearest(first: Array, second: Array, steps: Array) -> tuple[Array, Array]:
    """Distances from each set's points to the other set. A tree of the points beats a distance transform."""
    indices = np.flatnonzero(first), np.flatnonzero(second)
    points = [np.column_stack(np.unravel_index(index, first.shape)) @ steps for index in indices]
    distances = np.zeros(len(indices[0])), np.zeros(len(indices[1]))
    for side, other in enumerate((second, first)):
        apart = ~other.ravel()[indices[side]]
        if apart.any():
            tree = KDTree(points[1 - side], leafsize=32, balanced_tree=False, compact_nodes=False)
            distances[side][apart] = tree.query(points[side][apart])[0]
    return distances


def _cube_codes(mask: Array) -> Array:
    """For each 2x2x2 block of the padded mask, a byte whose bit n is the value at ``_CORNERS[n]``."""
    codes = np.pad(mask, 1).view(np.uint8)
    codes = codes[:, :, :-1] + 2 * codes[:, :, 1:]
    codes = codes[:, :-1] + 4 * codes[:, 1:]
    return codes[:-1] + 16 * codes[1:]


@cache
def _facet_normals() -> Array:
    """For each cube code, the normals of its surface triangles, with their areas as lengths: (256, 4, 3).

    Each connected group of the rarer corners is cut off by a polygon through the middles of its outward
    edges.
    """
    normals = np.zeros((256, 4, 3))
    for code in range(1, 128):
        corners = (code >> np.arange(8) & 1).astype(bool)
        groups, count = label((corners if corners.sum() <= 4 else ~corners).reshape(2, 2, 2))
        facets = []
        for group in range(1, count + 1):
            own, others = _CORNERS[groups.ravel() == group], _CORNERS[groups.ravel() != group]
            middles = [(a + b) / 2 for a in own for b in others if np.abs(a - b).sum() == 1]
            ring = [middles.pop()]
            while middles:
                on_same_face = [((middle == ring[-1]) & (middle != 0.5)).any() for middle in middles]
                ring.append(middles.pop(on_same_face.index(True)))
            facets += _triangles(ring)
        normals[[code, 255 - code], : len(facets)] = facets
    return normals


def _triangles(ring: list[Array]) -> list[Array]:
    """The normals of a polygon's triangulation of largest area, which is the one that marching cubes uses."""
    options = (
        [np.cross(apex - ring[0], ring[-1] - ring[0]) / 2, *_triangles(ring[: n + 1]), *_triangles(ring[n:])]
        for n, apex in enumerate(ring[1:-1], 1)
    )
    return max(options, key=lambda normals: np.linalg.norm(normals, axis=1).sum(), default=[])
