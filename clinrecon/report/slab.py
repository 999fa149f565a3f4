"""A few slices of a stored volume, turned as a radiologist expects to see them."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import nibabel as nib
import numpy as np
from isal import igzip, isal_zlib
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array

MOST_SLICES = 7
THICKEST_MM = 25.0

# By the patient's axis across the slices: the directions towards the right and the bottom of the picture.
_DISPLAY = dict.fromkeys("RL", ("P", "I")) | dict.fromkeys("AP", ("L", "I")) | dict.fromkeys("SI", ("L", "P"))
_DAMAGE: tuple[Any, ...] = (
    OSError,
    EOFError,
    ValueError,
    zlib.error,
    isal_zlib.error,
    HeaderDataError,
    WrapStructError,
)
_OPPOSITE = dict(zip("RLAPSI", "LRPAIS", strict=True))


@contextmanager
def _opened(path: Path) -> Iterator[nib.Nifti1Image]:
    """The image as a stream, so that reading a slab decompresses only as far as its end."""
    try:
        with igzip.open(path) as stream:
            yield nib.Nifti1Image.from_stream(stream)
    except _DAMAGE:
        raise InputError("a stored image is damaged", "Run the study again.", path) from None


def slice_totals(path: Path) -> Array:
    """The sum of the magnitudes in each slice."""
    with _opened(path) as image:
        return np.abs(np.asanyarray(image.dataobj)).sum(axis=(0, 1), dtype=float)


@dataclass(frozen=True)
class Slab:
    """Which slices to show, and how to turn them. Slices stay in their own plane; nothing is resampled.

    Attributes:
        slices: Indices along the third voxel axis: at most seven, within 25 mm and a third of the volume, so
            that no face can be rendered from them.
        key: The position in ``slices`` of the one that they surround.
        turn: For ``nibabel.apply_orientation``, from voxel axes to (slice, row, column).
        spacing: Millimetres per (row, column).
        sides: The patient's directions at the left, right, top and bottom of the picture.
    """

    slices: range
    key: int
    turn: Array
    spacing: tuple[float, float]
    sides: tuple[str, ...]

    @classmethod
    def around(cls, path: Path, key: int) -> Self:
        """The slab about slice ``key`` on the grid of the file at ``path``."""
        with _opened(path) as image:
            affine, depth = image.affine, image.shape[2]
        across = nib.aff2axcodes(affine)[2]
        right, bottom = _DISPLAY[across]
        turn = nib.orientations.ornt_transform(
            nib.io_orientation(affine), nib.orientations.axcodes2ornt((across, bottom, right))
        )
        sizes = nib.affines.voxel_sizes(affine)
        _, row, column = sizes[np.argsort(turn[:, 0])]
        reach = max(min(MOST_SLICES, depth // 3, int(THICKEST_MM / sizes[2])) - 1, 0) // 2
        slices = range(max(key - reach, 0), min(key + reach + 1, depth))
        sides = _OPPOSITE[right], right, _OPPOSITE[bottom], bottom
        return cls(slices, key - slices.start, turn, (float(row), float(column)), sides)

    def read(self, path: Path) -> Array:
        """The slab of a file on the same grid, with axes (slice, row, column)."""
        with _opened(path) as image:
            data = np.asarray(image.dataobj[:, :, self.slices.start : self.slices.stop], np.float32)
        return nib.apply_orientation(data, self.turn)
