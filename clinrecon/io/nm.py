"""Reading reconstructed nuclear medicine (NM) DICOM files: one multi-frame file per volume."""

from pathlib import Path

import numpy as np
import pydicom

from clinrecon.core.errors import InputError
from clinrecon.core.volume import LPS_TO_RAS, Array, Volume
from clinrecon.io.dicom_file import open_dicom, stored_values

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


def read_nm(path: Path) -> Volume:
    """Read a reconstructed NM file as float32, summing the time slots of a gated one.

    Voxel axes (i, j, k) are the file's columns, rows and slices. The affine is RAS+ and is oblique for a
    series that has already been reoriented. A rescale or real-world slope is applied.
    """
    with open_dicom(path) as dataset:
        _require_volume(dataset, path)
        affine = _affine(dataset, path)
        frames = stored_values(dataset, path).astype(np.float32)
        if (scale := _scale(dataset)) != (1, 0):
            frames = frames * scale[0] + scale[1]
        slices = _sum_time_slots(frames, dataset, path)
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

    holders = [*dataset.get("DetectorInformationSequence", []), dataset]

    def numbers(keyword: str, count: int) -> Array:
        for holder in (holders[0], dataset):
            if keyword in holder and count == (element := holder[keyword]).VM:
                return np.array(element.value[:] if count > 1 else element.value, float)
        raise InputError(f"{keyword} is missing, so the volume cannot be placed", _EXPORT, path)

    (a, b, c), (d, e, f) = numbers("ImageOrientationPatient", 6).reshape(2, 3).tolist()
    between_rows, between_columns = numbers("PixelSpacing", 2)
    # The sign of the spacing says on which side of the first slice the others lie.
    between_slices = numbers("SpacingBetweenSlices", 1)
    directions = np.array([[a, d, b * f - c * e], [b, e, c * d - a * f], [c, f, a * e - b * d]])
    affine = np.eye(4)
    affine[:3, :3] = directions * (between_columns, between_rows, between_slices)
    affine[:3, 3] = numbers("ImagePositionPatient", 3)
    square = np.abs(directions.T @ directions - np.eye(3)).max() <= 0.01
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
    slots = dataset.get("NumberOfTimeSlots") or 1
    if len(index) != count * slots or (np.sort(index) != np.arange(len(index)) // slots).any():
        raise InputError("the frames do not fill every slice once per time slot", _EXPORT, path)
    if np.array_equal(index, np.arange(len(frames))):
        return frames
    order = np.flatnonzero(accepted)[np.argsort(index, kind="stable")]
    return frames[order].reshape(count, -1, *frames.shape[1:]).sum(axis=1)
