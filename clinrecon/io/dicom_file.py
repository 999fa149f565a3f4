"""Opening one DICOM file, and decoding its pixels."""

import struct
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import ACCESS_READ, mmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, cast

import numpy as np
from pydicom import Dataset, FileMetaDataset, dcmread, uid
from pydicom.errors import BytesLengthException, InvalidDicomError
from pydicom.filereader import read_dataset, read_preamble

from clinrecon.core.errors import InputError, missing_file
from clinrecon.core.limits import MIB, VOXELS, require_plausible
from clinrecon.core.volume import Array

# pydicom parses lazily, so a damaged file raises any of these at the first use of an element.
_DAMAGE = (
    *(InvalidDicomError, BytesLengthException, struct.error, zlib.error, EOFError, OSError),
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RuntimeError, StopIteration),
)
_PLAIN = (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
_DEFLATED = uid.DeflatedExplicitVRLittleEndian
_ITEM = b"\xfe\xff\x00\xe0"
_PIXEL_DESCRIPTION = (
    *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "PixelData"),
)


@contextmanager
def open_dicom(path: Path, *, pixels: bool = True) -> Iterator[Dataset]:
    """Yield a file's dataset, turning damage met inside the block into ``InputError``.

    pydicom's own warnings and errors quote element values, which may identify a patient, so none is shown.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            # Unlike a file, a mapping allocates no more than it holds, whatever length an element claims.
            with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
                if content.find(_DEFLATED.encode(), 0, 4096) >= 0:
                    _require_modest_inflation(cast(BinaryIO, content), path)
                dataset = dcmread(cast(BinaryIO, content), stop_before_pixels=not pixels)
            yield dataset
    except InputError:
        raise
    except FileNotFoundError:
        raise missing_file(path) from None
    except PermissionError:
        raise InputError("the file may not be read", "Check its permissions.", path) from None
    except _DAMAGE:
        fix = "Export it again, uncompressed."
        raise InputError("the file is truncated, cannot be decoded or is not DICOM", fix, path) from None


def _require_modest_inflation(content: BinaryIO, path: Path) -> None:
    """pydicom inflates a deflated file whole, so it is measured first, a piece at a time."""
    read_preamble(content, force=False)
    meta = read_dataset(content, False, True, stop_when=lambda tag, vr, length: tag.group != 2)
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while meta.TransferSyntaxUID == _DEFLATED and not inflater.eof and (piece := content.read(MIB // 64)):
        size += len(inflater.decompress(piece))
        require_plausible(size, path)
    content.seek(0)


def stored_values(dataset: Dataset, path: Path) -> Array:
    """The (frame, row, column) values of a file with one sample a pixel, before any rescale."""
    frames, rows, columns = int(dataset.get("NumberOfFrames") or 1), int(dataset.Rows), int(dataset.Columns)
    voxels, bits, syntax = frames * rows * columns, dataset.BitsAllocated, dataset.file_meta.TransferSyntaxUID
    VOXELS.check(voxels, path)
    require_plausible(voxels * bits // 8, path)
    plain = syntax in _PLAIN and bits == dataset.get("BitsStored") == 16 and "PhotometricInterpretation" in dataset
    if plain and len(content := dataset.PixelData) == 2 * voxels > 0:
        # There is nothing to decode, and pydicom would take as long over it as over the whole header.
        values = np.frombuffer(content, {0: "<u2", 1: "<i2"}[dataset.PixelRepresentation])
    elif syntax.is_compressed and syntax != uid.RLELossless:
        values = _decompressed(dataset)
    else:
        values = dataset.pixel_array
    return values.reshape(-1, rows, columns)


def _decompressed(dataset: Dataset) -> Array:
    """SimpleITK brings the JPEG codecs that pydicom lacks.

    It is handed the pixels alone, since it would apply one frame's rescale to all of them.
    """
    import SimpleITK

    end = 0
    while end < len(dataset.PixelData):  # GDCM would allocate whatever length a fragment claims.
        tag, length = struct.unpack_from("<4sI", dataset.PixelData, end)
        if tag != _ITEM or (end := end + 8 + length) > len(dataset.PixelData):
            raise EOFError
    bare = Dataset({dataset[key].tag: dataset[key] for key in _PIXEL_DESCRIPTION if key in dataset})
    bare.PhotometricInterpretation = "MONOCHROME2"
    bare.SOPClassUID, bare.SOPInstanceUID = uid.SecondaryCaptureImageStorage, uid.generate_uid()
    bare.file_meta = FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    with TemporaryDirectory() as folder:
        bare.save_as(file := Path(folder, "pixels.dcm"), enforce_file_format=True)
        return SimpleITK.GetArrayFromImage(SimpleITK.ReadImage(file, imageIO="GDCMImageIO"))
