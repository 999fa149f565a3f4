"""Images in fastMRI-style HDF5 files, which say nothing of where they lie in the patient."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume

DATASETS = ("reconstruction", "reconstruction_rss", "reconstruction_esc")
_AXES = "Store the image with axes (slice, row, column), where columns run along the reference's first axis."


def read_hdf5(path: Path, channels: Sequence[str] = ("image",)) -> Volume:
    """Read the first of ``DATASETS`` that the file has: axes ([channel,] slice, row, column), as magnitudes.

    The affine is nominal: axial, with the voxel size of the ISMRMRD header, or 1 mm without one.
    """
    try:
        with h5py.File(path, "r") as file:
            name = next((name for name in DATASETS if name in file), None)
            stored = np.asarray(file[name][()]) if name else None
            spacing = _spacing(file["ismrmrd_header"][()]) if "ismrmrd_header" in file else [1.0] * 3
    except (OSError, TypeError, ValueError, ZeroDivisionError, ElementTree.ParseError):
        raise InputError("the file is truncated or is not fastMRI-style HDF5", "Copy it again.", path) from None
    if stored is None or stored.dtype.kind not in "iufc":
        raise InputError("the file holds no image", f"Store it as the dataset `{DATASETS[0]}`.", path)
    slices = (np.abs(stored) if stored.dtype.kind == "c" else stored).astype(np.float32)
    if len(channels) == 1 and slices.ndim in (3, 4) and 1 in (*slices.shape[:2], slices.ndim - 2):
        slices = slices.reshape(1, -1, *slices.shape[-2:])
    if slices.ndim != 4 or len(slices) != len(channels):
        cause = f"an array of shape {stored.shape} is not a stack of slices for {len(channels)} channel(s)"
        raise InputError(cause, _AXES, path)
    affine = np.diag([-spacing[0], -spacing[1], spacing[2], 1])
    return Volume(slices.transpose(0, 3, 2, 1), affine, tuple(channels))


def _spacing(header: bytes | str) -> list[float]:
    """Millimetres between columns (y), rows (x) and slices (z). What the header leaves out counts as 1."""
    root = ElementTree.fromstring(header)
    space = "{*}encoding/{*}reconSpace/{*}"
    sizes = [
        (root.findtext(f"{space}fieldOfView_mm/{{*}}{a}"), root.findtext(f"{space}matrixSize/{{*}}{a}")) for a in "yxz"
    ]
    return [float(extent) / float(count) or 1.0 if extent and count else 1.0 for extent, count in sizes]


def placed_like(volume: Volume, reference: Volume, where: Path) -> Volume:
    """An image without geometry, laid voxel for voxel on the reference, whose shape it must have.

    It is refused if it would match the reference far better mirrored, transposed or with its slices reversed.
    """
    if volume.shape != reference.shape:
        cause = (
            f"the image has no geometry, and its shape {volume.shape[::-1]} is not the reference's "
            f"{reference.shape[::-1]}"
        )
        raise InputError(cause, _AXES, where)
    stored, target = volume.slices[0], reference[volume.channels[0]].T
    views = [stored, stored.swapaxes(1, 2)][: 1 + (stored.shape[1] == stored.shape[2])]
    flips = [tuple(np.flatnonzero(axes).tolist()) for axes in np.ndindex(2, 2, 2)]
    misfits = [_misfit(np.flip(view, axes), target) for view in views for axes in flips]
    if min(misfits) < 0.5 * misfits[0] - 1e-4:
        raise InputError("the image is mirrored or transposed relative to the reference", _AXES, where)
    return replace(volume, affine=reference.affine)


def _misfit(first: Array, second: Array) -> float:
    """One minus the correlation, on a sample of the voxels."""
    sample = tuple(slice(None, None, max(size // 48, 1)) for size in first.shape)
    a, b = (values - values.mean() for values in (x[sample].ravel().astype(float) for x in (first, second)))
    return 1 - float(a @ b) / (float(np.sqrt((a @ a) * (b @ b))) or 1)
