"""The coarse search for cup-shaped uptake anywhere in the image."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from nibabel.affines import apply_affine
from scipy import fft, ndimage

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.shell import Shell
from clinrecon.measures.cardiac.space import TYPICAL_AXIS, Field, heart_axes

_STEP_MM = 7.0
_REACH = 10  # Steps from a template's middle to its edge.
_RADII_MM = (19.0, 24.0, 30.0, 38.0)
_TILTS = ((0, 1), (25, 6), (50, 12))  # Degrees from the typical axis, and directions at that angle.


@dataclass(frozen=True)
class Candidate:
    """A first guess. ``lead`` is its match over that of the fourth best place, which is near 1 in noise."""

    shell: Shell
    lead: float


def candidates(field: Field) -> list[Candidate]:
    """Up to three places that look like a ventricle, best first.

    The templates are matched with local contrast that saturates, so a match measures how much of the cup is
    there. Gut or an artefact gains nothing by being hotter.
    """
    corners = np.array(list(np.ndindex(2, 2, 2))) * np.subtract(field.coefficients.shape, 1)
    corners = apply_affine(np.linalg.inv(field.to_voxels), corners)
    lines = [np.arange(low, high + 1, _STEP_MM) for low, high in zip(corners.min(0), corners.max(0), strict=True)]
    points = np.stack(np.meshgrid(*lines, indexing="ij"), axis=-1)
    contrast = _local_contrast(field(points).astype(np.float32))

    padded = [fft.next_fast_len(max(size, _REACH) + _REACH + 1, real=True) for size in contrast.shape]
    spectrum = fft.rfftn(contrast, padded)
    valid = tuple(slice(_REACH, _REACH + size) for size in contrast.shape)
    best, chosen = np.zeros_like(contrast), np.zeros(contrast.shape, int)
    for index, (_, template) in enumerate(_templates()):
        match = fft.irfftn(spectrum * fft.rfftn(template[::-1, ::-1, ::-1], padded), padded)[valid]
        chosen[match > best] = index
        np.maximum(best, match, out=best)

    peaks = (best == ndimage.maximum_filter(best, 5)) & (best > 0.01)
    order = np.argsort(-best[peaks])
    matches = best[peaks][order]
    found = []
    for peak, match in zip(order[:3], matches, strict=False):
        if match > 0.6 * matches[0]:
            shell, _ = _templates()[chosen[peaks][peak]]
            lead = match / matches[3:].max(initial=0.01)
            found.append(Candidate(Shell.typical(points[peaks][peak], shell.axis, shell.radius), lead))
    return found


def _local_contrast(image: Array) -> Array:
    """From -1 to 1. The floor keeps noise in empty regions from counting as contrast."""
    floor = 0.5 * image[image > 0].mean() if image.any() else 1
    surround = ndimage.gaussian_filter(image, 10 / _STEP_MM)
    return np.tanh(5 * (image - surround) / (surround + floor))


@cache
def _templates() -> list[tuple[Shell, Array]]:
    """Each template is the mean over a wall less half the mean over its cavity."""
    offsets = _STEP_MM * (np.moveaxis(np.indices([2 * _REACH + 1] * 3), 0, -1) - _REACH)
    templates = []
    for degrees, count in _TILTS:
        for turn in np.arange(count) * 2 * np.pi / count:
            sideways = np.sin(np.radians(degrees)) * np.array([np.cos(turn), np.sin(turn)])
            axis = np.r_[sideways, np.cos(np.radians(degrees))] @ heart_axes(TYPICAL_AXIS)
            for radius in _RADII_MM:
                shell = Shell.typical(np.zeros(3), axis, radius)
                distance, within = shell.distance(offsets), shell.depth(offsets) < shell.length
                wall = np.exp(-0.5 * (distance / 3.5) ** 2) * within
                cavity = (distance < -0.55 * radius) * within
                templates.append((shell, (wall / wall.sum() - 0.5 * cavity / cavity.sum()).astype(np.float32)))
    return templates
