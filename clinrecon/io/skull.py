"""Whether an image of a head shows the skull."""

import numpy as np
from scipy import ndimage

from clinrecon.core.volume import Array, Volume

_DEPTH_MM = 24
_DARK_GAP = 0.62


def has_skull(volume: Volume) -> bool:
    """Whether intensity falls and rises again under the surface, as from scalp through bone to brain.

    It is judged on the slices with most tissue, and holds if half of the channels show it.
    """
    through = int(np.argmin(np.array(volume.shape) * volume.spacing))
    through = through if volume.spacing.max() < 1.5 * volume.spacing.min() else int(np.argmax(volume.spacing))
    stacks = np.moveaxis(volume.data, through + 1, 1)
    largest = np.argsort(stacks[0].sum((1, 2)))[-max(1, stacks.shape[1] // 3) :]
    slices = stacks[:, largest[:: max(1, len(largest) // 4)]]
    level = (slices / np.maximum(np.percentile(slices, 95, axis=(1, 2, 3), keepdims=True), 1e-30)).max(0)
    depth = np.stack([_depth(image > 0.2, np.delete(volume.spacing, through)) for image in level])
    shells = np.minimum(depth / 2, _DEPTH_MM // 2 + 1).round().astype(int)
    votes = [_dips(channel, shells) for channel in slices]
    return 2 * sum(votes) >= len(votes)


def _depth(tissue: Array, spacing: Array) -> Array:
    """Millimetres under the outer surface."""
    closed = ndimage.binary_closing(np.pad(tissue, 4), iterations=3)[4:-4, 4:-4]
    return ndimage.distance_transform_edt(ndimage.binary_fill_holes(closed), spacing)


def _dips(image: Array, shells: Array) -> bool:
    present = [shell for shell in np.unique(shells) if shell > 0]
    if len(present) < 3:
        return False
    profile = np.array([np.median(image[shells == shell]) for shell in present])
    outer, inner = np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]
    return bool((profile < _DARK_GAP * np.minimum(outer, inner)).any())
