"""HDF5 files, and images in fastMRI-style ones, which say nothing of where they lie in the patient."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic
from clinrecon.core.limits import HEADER_BYTES, VOXELS, Limit, require_plausible
from clinrecon.core.volume import LPS_TO_RAS, Array, Volume
from clinrecon.io.mrd_header import Header, image_header

DATASETS = ("reconstruction", "reconstruction_rss", "reconstruction_esc")
_AXES = "Store the image with axes (slice, row, column), where columns run along the reference's first axis."
_DAMAGE = (
    *(OSError, ElementTree.ParseError),
    *(ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)


@contextmanager
def opened(path: Path) -> Iterator[h5py.File]:
    """Open a file, and report any failure to make sense of it in the block as damage."""
    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError as error:
        raise InputError(error.cause, error.fix, path) from None
    except _DAMAGE:
        raise InputError("the file is truncated or is not HDF5 in a known layout", "Copy it again.", path) from None


def read_dataset(file: h5py.File, name: str, limit: Limit) -> Array:
    """A whole dataset, which must lie in the file itself: a run hashes no other."""
    dataset = file[name]
    if dataset.file != file or dataset.external or dataset.is_virtual:
        raise InputError("the file refers to data in other files", "Save it with its data inside.")
    values = max(prod(dataset.shape), prod(dataset.chunks or ()))  # A chunk is inflated whole, and may be the larger.
    require_plausible(values * dataset.dtype.itemsize, Path(file.filename))
    limit.check(values)
    return np.asarray(dataset[()])


def stored_header(file: h5py.File, name: str = "ismrmrd_header") -> Header:
    """The ISMRMRD header under this name, by default a fastMRI-style file's, or an empty one."""
    xml = read_dataset(file, name, VOXELS).item() if name in file else "<none/>"
    HEADER_BYTES.check(len(xml))
    return Header(xml)


def nominal_affine(spacing: Iterable[float] = (1, 1, 1)) -> Array:
    """An axial affine for an image that has only a voxel size, in millimetres along (i, j, k)."""
    return LPS_TO_RAS @ np.diag([*spacing, 1.0])


def read_hdf5(path: Path, channels: Sequence[str] = ("image",)) -> Volume:
    """Read the first of ``DATASETS`` that the file has: axes ([channel,] slice, row, column), as magnitudes.

    The affine is nominal: axial, with the voxel size of the ISMRMRD header, or 1 mm without one.
    """
    with opened(path) as file:
        stored = next((read_dataset(file, name, VOXELS) for name in DATASETS if name in file), None)
        affine = nominal_affine(stored_header(file).spacing)
    if stored is None or not stored.size or stored.dtype.kind not in "iufc":
        fix = f"Store it as the dataset `{DATASETS[0]}`, or raw data as `kspace`."
        raise InputError("the file holds no image", fix, path)
    slices = (np.abs(stored) if stored.dtype.kind == "c" else stored).astype(np.float32)
    if len(channels) == 1 and slices.ndim in (3, 4) and 1 in (*slices.shape[:2], slices.ndim - 2):
        slices = slices.reshape(1, -1, *slices.shape[-2:])
    if slices.ndim != 4 or len(slices) != len(channels):
        cause = f"an array of shape {stored.shape} is not a stack of slices for {len(channels)} channel(s)"
        raise InputError(cause, _AXES, path)
    return Volume(slices.transpose(0, 3, 2, 1), affine, tuple(channels))


def write_hdf5(path: Path, volume: Volume) -> None:
    """Write what ``read_hdf5`` reads, atomically. Of the geometry, only the voxel size is kept."""
    slices = volume.slices
    with atomic(path) as scratch, h5py.File(scratch, "w") as file:
        file[DATASETS[0]] = slices[0] if len(slices) == 1 else slices
        file["ismrmrd_header"] = image_header(slices.shape[2], slices.shape[3], volume.spacing.tolist())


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
