"""Masks that users bring as files."""

import warnings
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from clinrecon.core.errors import InputError
from clinrecon.core.limits import SIDE
from clinrecon.core.volume import Array
from clinrecon.io.archives import DAMAGE, mapped_array

_NUMBERS = ("logical", "double", "single", "int", "uint")
"""How the names of MATLAB's dense numeric classes start."""

Origin = Literal["auto", "centre", "corner"]


def read_mask(path: Path, origin: Origin = "auto") -> Array:
    """A centred boolean mask from ``.npy``, ``.mat`` or an image file. A vector, one value a column, is one row.

    With ``auto``, the origin of k-space is taken to be where the mask is denser: its middle or its corners.
    """
    values = np.squeeze(_read(path))
    if values.dtype.kind not in "biufc":
        raise InputError(f"the mask holds {values.dtype.name} values", "Store numbers.", path)
    mask = np.atleast_2d(values != 0)
    if len(np.unique(values[values != 0])) != 1:
        cause = "the mask is empty or holds more than two values"
        raise InputError(cause, "Store 0 for skipped points and 1 (or 255) for sampled ones.", path)
    shifted = np.fft.fftshift(mask)
    if origin == "auto" and not mask.all():
        middle, corners = _central_density(mask), _central_density(shifted)
        if abs(middle - corners) < 0.1:
            cause = "the mask is as dense in its middle as in its corners, so the origin of k-space is unclear"
            raise InputError(cause, "Set mask_origin to centre or corner.", path)
        origin = "centre" if middle > corners else "corner"
    return shifted if origin == "corner" else mask


def _read(path: Path) -> Array:
    read = {".npy": _from_numpy, ".mat": _from_matlab}.get(path.suffix.lower(), _from_image)
    try:
        with warnings.catch_warnings(action="ignore"):
            return read(path)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("the mask file does not exist", "Check the path.", path) from None
    # The shape is small by then, so only a damaged length can exhaust memory.
    except (*DAMAGE, MatReadError, Image.DecompressionBombError, MemoryError):
        fix = f"Save it as .npy, .png, .tif or a MATLAB file up to version 7, with sides of at most {SIDE.most}."
        raise InputError("the mask file cannot be read", fix, path) from None


def _from_numpy(path: Path) -> Array:
    values = mapped_array(path)
    _check_shape(values.shape, path)
    return values


def _from_image(path: Path) -> Array:
    with Image.open(path) as image:
        _check_shape(image.size[::-1], path)
        return np.asarray(image.convert("L"))


def _from_matlab(path: Path) -> Array:
    with path.open("rb") as stream:
        variables = [each for each in whosmat(stream) if not each[0].startswith("__")]
        if len(variables) != 1:
            raise InputError(f"the file holds {len(variables)} variables", "Save the mask alone.", path)
        ((name, shape, kind),) = variables
        if not kind.startswith(_NUMBERS):
            raise InputError(f"the mask is a {kind} array", "Save it as a full numeric array.", path)
        _check_shape(shape, path)
        return np.asarray(loadmat(stream, variable_names=[name])[name])


def _check_shape(shape: tuple[int, ...], path: Path) -> None:
    if sum(side != 1 for side in shape) not in (1, 2) or min(shape) < 1:
        raise InputError(f"the mask has shape {shape}", "Store one vector or one 2-D array.", path)
    SIDE.check(max(shape), path)


def _central_density(mask: Array) -> float:
    rows, columns = (slice(max(size // 2 - size // 32 - 1, 0), size // 2 + size // 32 + 2) for size in mask.shape)
    return float(mask[rows, columns].mean())
