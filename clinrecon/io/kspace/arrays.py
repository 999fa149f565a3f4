"""k-space as a bare array: BART's ``.cfl`` and NumPy's ``.npy``. Neither has any geometry."""

from math import prod
from pathlib import Path

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.limits import MIB, SAMPLES
from clinrecon.core.volume import Array
from clinrecon.io.archives import DAMAGE, mapped_array
from clinrecon.io.kspace.raw import RawKspace, as_complex, is_complex, require_centred, require_no_image, to_image

_BART = "BART's dimensions are readout 0, phase 1, second phase 2, coil 3 and slice 13."
_NUMPY = "Save it with the four axes (slice, coil, row, column), any of which may have length 1."
_COIL, _SLICE, _DIMENSIONS = 3, 13, 16
_SERIES = (5, 10, 11)
"""BART's dimensions for echoes and time."""


def read_cfl(path: Path) -> list[RawKspace]:
    """Column-major complex64 values, with their dimensions in the ``.hdr`` file beside them."""
    sizes = _cfl_sizes(path.with_suffix(".hdr"))
    SAMPLES.check(prod(sizes))
    if prod(sizes) * 8 != path.stat().st_size:
        cause = f"the header describes {prod(sizes) * 8} bytes, and the file has {path.stat().st_size}"
        raise InputError(cause, "Copy the .cfl and .hdr files again.")
    if stray := [axis for axis, n in enumerate(sizes) if n > 1 and axis > _COIL and axis not in (_SLICE, *_SERIES)]:
        raise InputError(f"dimension {stray[0]} has length {sizes[stray[0]]}", f"Pick one with `bart slice`. {_BART}")
    plane = [side for side in sizes[:3] if side > 1]
    if len(plane) < 2 or (len(plane) == 3 and sizes[_SLICE] > 1):
        raise InputError(f"dimensions of {sizes[:4]} are neither 2-D slices nor one 3-D volume", _BART)
    values = np.moveaxis(np.fromfile(path, "<c8").reshape(sizes, order="F"), (*_SERIES, _SLICE, _COIL), range(5))
    volumes = values.reshape(-1, sizes[_SLICE], sizes[_COIL], *plane)
    require_centred(volumes, tuple(range(3, volumes.ndim)), _BART)
    if len(plane) == 3:
        volumes = to_image(volumes[:, 0], (2,)).swapaxes(1, 2)
    return [require_no_image(RawKspace(np.ascontiguousarray(volume))) for volume in volumes]


def _cfl_sizes(header: Path) -> list[int]:
    try:
        with header.open(errors="replace") as stream:
            lines = [line.strip() for line in stream.read(MIB).splitlines()]
        sizes = [int(word) for word in lines[lines.index("# Dimensions") + 1].split()]
    except (OSError, ValueError, IndexError):
        sizes = []
    if not sizes or min(sizes) < 1 or len(sizes) > _DIMENSIONS:
        raise InputError("the header is missing or gives no dimensions", "Keep the .hdr file beside the .cfl.", header)
    return sizes + [1] * (_DIMENSIONS - len(sizes))


def is_complex_npy(path: Path) -> bool:
    return is_complex(_mapped(path))


def read_npy(path: Path) -> RawKspace:
    """Centred ([[slice,] coil,] row, column) k-space."""
    if not is_complex(stored := _mapped(path)):
        raise InputError("the array is not complex", "Save k-space as complex64.")
    SAMPLES.check(stored.size)
    values = as_complex(np.array(stored))
    if values.ndim not in (2, 3, 4):
        raise InputError(f"k-space of shape {values.shape} has {values.ndim} axes", _NUMPY)
    kspace = values.reshape((1, 1, *values.shape)[-4:])
    if kspace.shape[1] > min(kspace.shape[2:]):
        raise InputError(f"k-space of shape {values.shape} does not end in rows and columns", _NUMPY)
    require_centred(kspace, (2, 3), _NUMPY)
    raw = require_no_image(RawKspace(np.ascontiguousarray(kspace)))
    if values.ndim == 3 and len(values) > 1 and _alike(values):
        raise InputError(f"the first axis of k-space of shape {values.shape} could be coils or slices", _NUMPY)
    return raw


def _mapped(path: Path) -> Array:
    try:
        return mapped_array(path)
    except DAMAGE:
        raise InputError("the file is truncated or is not a NumPy array of numbers", "Save it again.", path) from None


def _alike(kspace: Array) -> bool:
    """Whether neighbours along the first axis give nearly one blurred image, as slices do and coils do not."""
    centre = tuple(slice(max(0, side // 2 - 6), side // 2 + 6) for side in kspace.shape[1:])
    images = np.abs(to_image(kspace[:, *centre], (1, 2))).reshape(len(kspace), -1).astype(float)
    images /= np.linalg.norm(images, axis=1, keepdims=True).clip(1e-300)
    return bool(np.median((images[1:] * images[:-1]).sum(1)) > 0.97)
