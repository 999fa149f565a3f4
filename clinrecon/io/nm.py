"""Reading reconstructed nuclear medicine (NM) DICOM files: one multi-frame file per volume."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pydicom
from pydicom.errors import BytesLengthException, InvalidDicomError

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])

_VOLUMES = ("RECON TOMO", "RECON GATED TOMO")
_NOT_VOLUMES = {
    "TOMO": "projections",
    "GATED TOMO": "gated projections",
    "STATIC": "a planar image",
    "DYNAMIC": "planar images",
    "GATED": "gated planar images",
    "WHOLE BODY": "a planar image",
}
_EXPORT = "Export the reconstructed transaxial or short-axis series."
# pydicom parses lazily, so a damaged file raises any of these at the first use of an element.
_DAMAGE = (
    *(InvalidDicomError, BytesLengthException, struct.error, EOFError, OSError),
    *(AttributeError, LookupError, TypeError, ValueError, RuntimeError),
)


@contextmanager
def open_nm(path: Path, *, pixels: bool = True) -> Iterator[pydicom.Dataset]:
    """Yield a file's dataset, turning damage met inside the block into ``InputError``.

    pydicom's own warnings and errors quote element values, which may identify a patient, so none is shown.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield pydicom.dcmread(path, stop_before_pixels=not pixels)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError("the file does not exist", "Check the path.", path) from None
    except PermissionError:
        raise InputError("the file may not be read", "Check its permissions.", path) from None
    except _DAMAGE:
        fix = "Export it again, uncompressed."
        raise InputError("the file is truncated, cannot be decoded or is not DICOM", fix, path) from None


def read_nm(path: Path) -> Volume:
    """Read a reconstructed NM file as float32, summing the time slots of a gated one.

    Voxel axes (i, j, k) are the file's columns, rows and slices. The affine is RAS+ and is oblique for a
    series that has already been reoriented. A rescale or real-world slope is applied.
    """
    with open_nm(path) as dataset:
        _require_volume(dataset, path)
        affine = _affine(dataset, path)
        frames = dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns).astype(np.float32)
        slope, intercept = _scale(dataset)
        slices = _sum_time_slots(frames * slope + intercept, dataset, path)
    return Volume(slices.T[None], affine)


def _require_volume(dataset: pydicom.Dataset, path: Path) -> None:
    if dataset.Modality != "NM":
        raise InputError("this is not a nuclear medicine (NM) image", _EXPORT, path)
    kind = next((value for value in dataset.ImageType if value in (*_VOLUMES, *_NOT_VOLUMES)), "")
    if kind in _NOT_VOLUMES:
        cause = f"the file holds {_NOT_VOLUMES[kind]} (ImageType {kind}), not a reconstructed volume"
        raise InputError(cause, _EXPORT, path)
    if not kind or dataset.get("SamplesPerPixel", 1) != 1:
        raise InputError("the file is not a reconstructed volume (ImageType RECON TOMO)", _EXPORT, path)
    if "TRANSMISSION" in dataset.ImageType:
        raise InputError("the file holds an attenuation map, not an emission image", _EXPORT, path)


def _affine(dataset: pydicom.Dataset, path: Path) -> Array:
    """The standard keeps the geometry in the detector sequence; some converters put it at the top level."""

    def numbers(keyword: str, count: int) -> Array:
        for holder in (*dataset.get("DetectorInformationSequence", [])[:1], dataset):
            if keyword in holder and count == holder[keyword].VM:
                return np.array(holder[keyword].value, float)
        raise InputError(f"{keyword} is missing, so the volume cannot be placed", _EXPORT, path)

    along_row, along_column = numbers("ImageOrientationPatient", 6).reshape(2, 3)
    between_rows, between_columns = numbers("PixelSpacing", 2)
    # The sign of the spacing says on which side of the first slice the others lie.
    between_slices = numbers("SpacingBetweenSlices", 1)
    directions = np.column_stack([along_row, along_column, np.cross(along_row, along_column)])
    affine = np.eye(4)
    affine[:3, :3] = directions * (between_columns, between_rows, between_slices)
    affine[:3, 3] = numbers("ImagePositionPatient", 3)
    square = np.allclose(directions.T @ directions, np.eye(3), atol=0.01)
    if not (square and np.isfinite(affine).all() and min(between_rows, between_columns, abs(between_slices)) > 0):
        raise InputError("the orientation or the voxel spacing is invalid", _EXPORT, path)
    return LPS_TO_RAS @ affine


def _scale(dataset: pydicom.Dataset) -> tuple[float, float]:
    for mapping in dataset.get("RealWorldValueMappingSequence", []):
        if "RealWorldValueSlope" in mapping:
            return float(mapping.RealWorldValueSlope), float(mapping.RealWorldValueIntercept)
    return float(dataset.get("RescaleSlope") or 1), float(dataset.get("RescaleIntercept") or 0)


def _sum_time_slots(frames: Array, dataset: pydicom.Dataset, path: Path) -> Array:
    """Axes (slice, row, column). A second R-R interval holds the rejected beats, which are left out."""

    def vector(keyword: str, default: Array) -> Array:
        values = np.atleast_1d(dataset.get(keyword) or default)
        if len(values) != len(frames):
            raise InputError(f"{keyword} does not list every frame", _EXPORT, path)
        return values

    count = int(dataset.get("NumberOfSlices") or len(frames))
    interval = vector("RRIntervalVector", np.ones(len(frames), int))
    accepted = interval == interval.min()
    index = vector("SliceVector", np.arange(len(frames)) % count + 1)[accepted] - 1
    repeats = np.bincount(index, minlength=count)
    if len(repeats) != count or (repeats != (dataset.get("NumberOfTimeSlots") or 1)).any():
        raise InputError("the frames do not fill every slice once per time slot", _EXPORT, path)
    order = np.argsort(index, kind="stable")
    return frames[accepted][order].reshape(count, -1, *frames.shape[1:]).sum(axis=1)
