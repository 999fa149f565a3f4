"""Where in an image a small lesion could plausibly lie: in uniform tissue of ordinary brightness, clear of disease."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter, minimum_filter, uniform_filter

from clinrecon.core.volume import Array, Volume
from clinrecon.measures.slices import filled_slices, tissue_threshold

CLEARANCE_MM = 5.0

_MOST_SLICES = 24
_SMOOTHING_MM = 1.0
_FIRST_CHOICE, _LAST_CHOICE = 0.04, 0.3


@dataclass(frozen=True)
class Site:
    """A voxel, and the mean of the tissue around it."""

    plane: int
    row: int
    column: int
    level: float

    def window(self, half: tuple[int, ...]) -> tuple[slice, ...]:
        """The rows and columns within ``half`` of it."""
        return tuple(slice(at - each, at + each + 1) for at, each in zip((self.row, self.column), half, strict=True))


class Tissue:
    """The places in one channel where everything within ``reach_mm`` is tissue, the most uniform first."""

    def __init__(self, image: Volume, channel: str, labels: Volume | None, reach_mm: float) -> None:
        self._steps, self._reach = image.spacing[::-1], reach_mm
        self._diseased = None if labels is None else np.asarray(labels.slices.any(axis=0))
        chosen, half = filled_slices(image[channel].T, _MOST_SLICES), np.ceil(reach_mm / self._steps[1:]).astype(int)
        size, slices = (1, *2 * half + 1), image[channel].T[chosen].astype(np.float32)
        # Smoothing keeps the choice from following the noise, which would flatter the reference.
        smooth = gaussian_filter(slices, _SMOOTHING_MM / self._steps[1:], axes=(1, 2))
        inside = minimum_filter(smooth > tissue_threshold(image[channel].T), size, mode="constant")
        level, square = (uniform_filter(each, size)[inside] for each in (smooth, smooth**2))
        ranked = np.argsort(square / level**2, kind="stable")
        self._preferred, most = (int(share * len(ranked)) for share in (_FIRST_CHOICE, _LAST_CHOICE))
        # Fluid is uniform too, so the level is first held near the median, and then near that of the best places.
        for among, ratio in ((len(ranked), 1.5), (self._preferred, 1.25)):
            if len(levels := level[ranked[:among]]):
                ranked = ranked[np.abs(np.log(level[ranked] / np.median(levels))) < np.log(ratio)]
        ranked = ranked[:most]
        self._voxels, self._levels = np.argwhere(inside)[ranked], level[ranked]
        self._voxels[:, 0] = chosen[self._voxels[:, 0]]

    def draw(self, rng: np.random.Generator) -> Iterator[Site]:
        """Random sites, for as long as there is room, whose surroundings neither overlap nor near a label."""
        preferred = min(self._preferred, len(self._levels))
        left = np.concatenate([rng.permutation(preferred), np.arange(preferred, len(self._levels))])
        while len(left):
            voxel, level = self._voxels[left[0]], float(self._levels[left[0]])
            if clear := self._clear(voxel):
                plane, row, column = voxel.tolist()
                yield Site(plane, row, column, level)
            apart = 2 * self._reach + CLEARANCE_MM if clear else CLEARANCE_MM
            gaps = np.abs(self._voxels[left] - voxel) * self._steps
            left = left[(np.hypot(gaps[:, 1], gaps[:, 2]) > apart) | (gaps[:, 0] > self._reach * 2 * clear)]

    def _clear(self, voxel: Array) -> bool:
        half = np.ceil((self._reach + CLEARANCE_MM) / self._steps).astype(int)
        box = tuple(map(slice, np.maximum(voxel - half, 0), voxel + half + 1))
        return self._diseased is None or not self._diseased[box].any()
