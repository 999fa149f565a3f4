"""Fingerprints that recognise a training image after renaming, rescaling, requantising or resampling.

An image is sampled on a coarse lattice fixed to its own centre and spread. Each bit says whether a sample is
brighter than its close surroundings, so the 1,000 bits follow the patient's own folds but cannot give a picture back.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from nibabel.orientations import apply_orientation, io_orientation
from scipy import ndimage

from clinrecon.core.volume import Array, Volume

SAME_IMAGE = 0.82
"""The share of equal bits from which two fingerprints count as one image. Different BraTS patients share
about 0.62 (at most 0.71 in 91 pairs), and resampled copies 0.98."""
SAME_HEART = 0.9
"""The same for cardiac SPECT, whose images share the scanner's field. Different patients share at most 0.66, and
different phantoms up to 0.80 in 8,000 pairs."""

_SIDE = 10
_SPREADS = 1.2
_BLUR = 0.075


def fingerprints(volume: Volume) -> list[str]:
    """One fingerprint per channel, in hexadecimal."""
    orientation = io_orientation(volume.affine)
    return [np.packbits(_bits(apply_orientation(_shrink(c), orientation))).tobytes().hex() for c in volume.data]


def similarity(ours: Sequence[str], theirs: Sequence[str]) -> float:
    """The largest share of equal bits between any of ``ours``, mirrored any way, and any of ``theirs``."""
    if not ours or not theirs:
        return 0.0
    first, second = (
        np.unpackbits(np.frombuffer(bytes.fromhex("".join(prints)), np.uint8)).reshape(-1, *[_SIDE] * 3) * 2.0 - 1
        for prints in (ours, theirs)
    )
    mirrored = np.concatenate([first[:, ::a, ::b, ::c] for a, b, c in product((1, -1), repeat=3)])
    return float(np.tensordot(mirrored, second, ((1, 2, 3), (1, 2, 3))).max() / _SIDE**3 + 1) / 2


def _shrink(image: Array) -> Array:
    """The means of pairs of voxels along the long axes, which the blur would merge anyway."""
    for axis in np.flatnonzero(np.array(image.shape) > 128):
        first = np.moveaxis(image, axis, 0)
        image = np.moveaxis(first[:-1:2] + first[1::2], 0, axis)
    return image


def _bits(image: Array) -> Array:
    bright = image[image >= image.mean()]
    mass = image > (bright.mean() if bright.size else 0) / 4
    lattice, blur = [], []
    for axis, side in enumerate(image.shape):
        profile = mass.sum(tuple({0, 1, 2} - {axis})) + 1e-9
        centre = np.average(np.arange(side), weights=profile)
        spread = np.sqrt(np.average((np.arange(side) - centre) ** 2, weights=profile))
        lattice.append(centre + spread * _SPREADS * np.linspace(-1, 1, _SIDE))
        blur.append(spread * _BLUR)
    fine = ndimage.gaussian_filter(image, blur, truncate=3)
    detail = fine - ndimage.gaussian_filter(fine, blur, truncate=3)
    return ndimage.map_coordinates(detail, np.meshgrid(*lattice, indexing="ij"), order=1) > 0
