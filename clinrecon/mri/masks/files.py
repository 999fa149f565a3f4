"""Masks that users bring as files."""

from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array

Origin = Literal["auto", "centre", "corner"]


def read_mask(path: Path, origin: Origin = "auto") -> Array:
    """A centred boolean mask from ``.npy``, ``.mat`` or an image file. A vector, one value a column, is one row.

    With ``auto``, the origin of k-space is taken to be where the mask is denser: its middle or its corners.
    """
    values = np.squeeze(_read(path))
    if values.ndim not in (1, 2):
        raise InputError(f"the mask has shape {values.shape}", "Store one vector or one 2-D array.", path)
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
    try:
        if path.suffix.lower() == ".npy":
            return np.load(path, allow_pickle=False)
        if path.suffix.lower() != ".mat":
            with Image.open(path) as image:
                return np.asarray(image.convert("L"))
        with path.open("rb") as stream:
            arrays = [value for key, value in loadmat(stream).items() if not key.startswith("__")]
    except FileNotFoundError:
        raise InputError("the mask file does not exist", "Check the path.", path) from None
    except (OSError, ValueError, EOFError, IndexError, NotImplementedError, MatReadError):
        fix = "Save it as .npy, .png, .tif or a MATLAB file up to version 7."
        raise InputError("the mask file cannot be read", fix, path) from None
    if len(arrays) != 1:
        raise InputError(f"the file holds {len(arrays)} variables", "Save the mask alone.", path)
    return arrays[0]


def _central_density(mask: Array) -> float:
    rows, columns = (slice(max(size // 2 - size // 32 - 1, 0), size // 2 + size // 32 + 2) for size in mask.shape)
    return float(mask[rows, columns].mean())
