"""Zip archives and NumPy files, whose headers are checked before any array is allocated."""

import zlib
from io import BytesIO
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from clinrecon.core.limits import ARRAY_ALLOWANCE, require_plausible
from clinrecon.core.volume import Array

DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ArithmeticError, LookupError, SyntaxError, TokenError, TypeError, ValueError),
)
"""What NumPy and ``zipfile`` raise for a damaged file. ``InputError`` is a ``ValueError``: let it through first."""
_ZIP_SIGNATURE = b"PK\x03\x04"
_LONGEST_HEADER = 16_384


def inflated_size(archive: ZipFile, path: Path, allowance: int = ARRAY_ALLOWANCE) -> int:
    """The bytes in an archive's members, which must be plausible for its size. ``zipfile`` never yields more."""
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in archive.infolist()):
        raise BadZipFile("other methods inflate without a bound")
    size = sum(member.file_size for member in archive.infolist())
    require_plausible(size, path, allowance)
    return size


def array_shapes(path: Path) -> list[tuple[int, ...]]:
    """The shape of each array in an ``.npy`` or ``.npz`` file.

    Raises one of ``DAMAGE`` unless the file holds all that it claims.
    """
    with path.open("rb") as stream:
        zipped = stream.read(4) == _ZIP_SIGNATURE
        stream.seek(0)
        if not zipped:
            return [_shape(stream, path.stat().st_size)]
        with ZipFile(stream) as archive:
            inflated_size(archive, path)
            return [_shape(archive.open(each), each.file_size) for each in archive.infolist()]


def mapped_array(path: Path) -> Array:
    """An ``.npy`` file's array, unread. Raises one of ``DAMAGE`` for anything else."""
    array_shapes(path)
    return np.asarray(npy.open_memmap(path, mode="r"))


def _shape(stream: IO[bytes], size: int) -> tuple[int, ...]:
    with stream:
        header = BytesIO(stream.read(_LONGEST_HEADER))
    read = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read(header)
    if min(shape, default=0) < 0 or prod(shape) * max(dtype.itemsize, 1) > size - header.tell():
        raise EOFError("the header claims more than the file holds")
    return shape
