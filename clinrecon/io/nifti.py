"""NIfTI files."""

import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import BinaryIO

import nibabel as nib
import numpy as np
from isal import igzip, isal_zlib
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from clinrecon.core.errors import InputError, missing_file
from clinrecon.core.files import atomic
from clinrecon.core.limits import HEADER_BYTES, MIB, VOXELS
from clinrecon.core.volume import INT16_MAX, Array, Volume
from clinrecon.io.folders import NIFTI, has_suffix

_MILLIMETRES = {1: 1000, 3: 0.001}
"""Per unit, by NIfTI's codes for the metre and the micrometre."""
_DAMAGE = (
    *(OSError, EOFError, ArithmeticError, LookupError, TypeError, ValueError),
    *(zlib.error, isal_zlib.error, HeaderDataError, WrapStructError),
)
_PIECE = 64 * MIB


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Yield the file's inflated bytes, turning damage met inside the block into ``InputError``."""
    try:
        opened = igzip.open(path) if has_suffix(path, (".gz",)) else path.open("rb")
        with opened as stream, warnings.catch_warnings(action="ignore"):
            yield stream
    except InputError:
        raise
    except FileNotFoundError:
        raise missing_file(path) from None
    except _DAMAGE:  # type: ignore[misc]  # isal declares its error as an instance
        raise InputError("the file is truncated or is not NIfTI", "Copy or export it again.", path) from None


def _header(stream: BinaryIO) -> nib.Nifti1Header:
    """The fixed part of the header, as stored."""
    start = stream.read(nib.Nifti2Header.sizeof_hdr)
    stream.seek(0)
    version = nib.Nifti2Header if start[4:7] == b"n+2" else nib.Nifti1Header
    if (header := version(start[: version.sizeof_hdr], check=False))["magic"] not in (b"n+1", b"n+2", b"ni1"):
        raise HeaderDataError
    return header


def _image(stream: BinaryIO, path: Path) -> nib.Nifti1Image:
    """Read in pieces, so that memory grows with what the file holds and not with what its header claims."""
    header = _header(stream)
    if min(shape := header.get_data_shape()) < 1 or (offset := header.get_data_offset()) < 0:
        raise HeaderDataError
    VOXELS.check(prod(shape), path)
    HEADER_BYTES.check(offset, path)
    needed = max(offset, header.single_vox_offset) + prod(shape) * header.get_data_dtype().itemsize
    pieces, held = [], 0
    while piece := stream.read(min(_PIECE, needed - held) if held < needed else MIB):
        held += len(piece)  # Read on past the voxels, since gzip's checksum comes last.
        HEADER_BYTES.check(held - needed, path)
        pieces.append(piece)
    if held < needed:
        raise EOFError
    return (nib.Nifti2Image if isinstance(header, nib.Nifti2Header) else nib.Nifti1Image).from_bytes(b"".join(pieces))


def read_nifti(path: Path, channels: Sequence[str] = ("image",)) -> Volume:
    """Read a ``.nii`` or ``.nii.gz`` file as float32, and a complex one as its magnitude.

    The last axis of a 4-D file holds the channels.
    """
    with _opened(path) as stream:
        image = _image(stream, path)
        if image.get_data_dtype().kind == "c":
            data: Array = np.abs(image.dataobj).astype(np.float32)
        else:
            data = image.get_fdata(dtype=np.float32)
        affine = image.affine.copy()
        affine[:3] *= _MILLIMETRES.get(int(image.header["xyzt_units"]) % 8, 1)
    data = data.reshape(*(*data.shape, 1, 1)[:3], -1, order="F")
    if data.shape[3] != len(channels):
        cause = f"the file holds {data.shape[3]} volumes where {len(channels)} were expected"
        raise InputError(cause, "Store one volume per channel.", path)
    if not np.isfinite(data).all():
        cause = f"{np.count_nonzero(~np.isfinite(data))} voxels are NaN or infinite"
        raise InputError(cause, "Replace them or export the image again.", path)
    if not (np.isfinite(affine).all() and np.linalg.matrix_rank(affine[:3, :3]) == 3):
        raise InputError("the affine is invalid", "Export the image again with its geometry.", path)
    return Volume(np.moveaxis(data, 3, 0), affine, tuple(channels))


def require_orientation(path: Path) -> None:
    """Refuse a readable NIfTI file that does not say which side is the patient's left. Other files pass."""
    if has_suffix(path, NIFTI):
        with _opened(path) as stream:
            header = _header(stream)
        if not (header["qform_code"] or header["sform_code"]):
            cause = "the file states no orientation, so the image could be mirrored"
            raise InputError(cause, "Export it again with its qform or sform.", path)


def _step(data: Array) -> np.float32:
    """The smallest power of two whose 16-bit multiples cover ``data``."""
    peak = max(float(data.max()), -float(data.min()))
    return np.float32(2.0 ** np.ceil(np.log2(peak / INT16_MAX)) if peak else 1)


def quantise(volume: Volume) -> Volume:
    """``volume`` rounded to 16 bits a channel, which ``write_nifti`` stores exactly and compactly."""
    slices = np.empty(volume.slices.shape, np.float32)
    for channel, rounded in zip(volume.slices, slices, strict=True):
        step = _step(channel)
        np.rint(np.divide(channel, step, out=rounded), out=rounded)
        rounded *= step
    return volume.with_slices(slices)


def write_nifti(path: Path, volume: Volume) -> None:
    """Write a volume atomically and without loss, in 8 or 16 bits where that is exact."""
    data = volume.data[0] if len(volume.channels) == 1 else np.moveaxis(volume.data, 0, 3)
    step = np.float32(1)
    if data.dtype in (np.bool_, np.uint8):
        data = data.view(np.uint8)
    else:
        scaled = data / _step(data)
        counts = scaled.astype(np.int16)
        data, step = (counts, _step(data)) if np.array_equal(counts, scaled) else (data, step)
    image = nib.Nifti1Image(data, volume.affine, dtype=data.dtype)
    image.header.set_xyzt_units("mm")
    image.header.set_slope_inter(step, 0)
    content = image.to_bytes()
    with atomic(path) as scratch:
        scratch.write_bytes(igzip.compress(content, 1, mtime=0) if path.suffix.lower() == ".gz" else content)
