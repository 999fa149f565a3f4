"""Stacking the frames of one DICOM series, classic or enhanced, into a volume."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset

from clinrecon.core.errors import InputError
from clinrecon.core.volume import LPS_TO_RAS, Array, Volume
from clinrecon.io.dicom_file import open_dicom, stored_values

_EXPORT = "Export one complete stack of parallel magnitude slices."
_FARTHEST_MM = 1e9
_POSITION_TOLERANCE = 0.05
"""How far a slice may lie from its place in an even stack, in slice distances."""


@dataclass(frozen=True)
class _Frame:
    """One slice. Geometry is in LPS millimetres, as DICOM stores it."""

    instance: str
    pixels: Array
    position: Array
    directions: Array
    spacing: Array
    thickness: float


def read_frames(files: Sequence[Path], where: Path) -> Volume:
    """The volume that these files hold. A second copy of a file is ignored."""
    unique = {(f.instance, *f.position): f for path in files for f in _frames(path)}
    frames = list(unique.values())
    first = frames[0]
    for frame in frames:
        if frame.pixels.shape != first.pixels.shape or not np.allclose(frame.spacing, first.spacing, 1e-3):
            raise InputError("the slices differ in size or pixel spacing", _EXPORT, where)
        if not np.allclose(frame.directions, first.directions, atol=1e-3):
            raise InputError("the slices are not parallel", _EXPORT, where)
    normal = np.cross(*first.directions)
    if not (abs(np.linalg.norm(normal) - 1) < 0.01 and first.spacing.min() > 0):
        raise InputError("the orientation or the pixel spacing is invalid", _EXPORT, where)
    frames.sort(key=lambda frame: float(frame.position @ normal))
    positions = np.array([frame.position for frame in frames])

    affine = np.eye(4)
    affine[:3, :2] = first.directions.T * first.spacing[::-1]
    affine[:3, 2] = _step(positions, normal, where) if len(frames) > 1 else normal * first.thickness
    affine[:3, 3] = positions[0]
    return Volume(np.stack([frame.pixels for frame in frames]).T[None], LPS_TO_RAS @ affine)


def _step(positions: Array, normal: Array, where: Path) -> Array:
    """The displacement between slices, from their positions: thickness and spacing tags often mislead."""
    gaps = np.diff(positions @ normal)
    if gaps.min() < 1e-3:
        cause = "the series has several images at one position, such as echoes, phases or time points"
        raise InputError(cause, _EXPORT, where)
    even = np.linspace(positions[0], positions[-1], len(positions))
    if not np.abs(positions - even).max() <= _POSITION_TOLERANCE * gaps.mean():
        cause = f"a slice is missing or misplaced: the gaps range from {gaps.min():.2f} to {gaps.max():.2f} mm"
        raise InputError(cause, _EXPORT, where)
    return even[1] - even[0]


def _frames(path: Path) -> list[_Frame]:
    with open_dicom(path) as dataset:
        if dataset.get("SamplesPerPixel", 1) != 1 or "MOSAIC" in (dataset.get("ImageType") or ()):
            raise InputError("the file holds a colour image or a mosaic", _EXPORT, path)
        return [_frame(dataset, index, pixels, path) for index, pixels in enumerate(stored_values(dataset, path))]


def _frame(dataset: Dataset, index: int, pixels: Array, path: Path) -> _Frame:
    own = [dataset.PerFrameFunctionalGroupsSequence[index]] if "PerFrameFunctionalGroupsSequence" in dataset else []
    groups = [*own, *dataset.get("SharedFunctionalGroupsSequence", [])]

    def value(macro: str, keyword: str, default: float | None = None) -> Any:
        """An enhanced file keeps it in this frame's groups or the shared ones, and a classic file on top."""
        for holder in (*(item for group in groups for item in group.get(macro, [])), dataset):
            if holder.get(keyword) not in (None, ""):
                return holder.get(keyword)
        if default is None:
            raise InputError(f"{keyword} is missing, so the slice cannot be placed", _EXPORT, path)
        return default

    slope = float(value("PixelValueTransformationSequence", "RescaleSlope", 1))
    intercept = float(value("PixelValueTransformationSequence", "RescaleIntercept", 0))
    frame = _Frame(
        f"{dataset.get('SOPInstanceUID') or path}/{index}",
        pixels.astype(np.float32) * slope + intercept,
        np.array(value("PlanePositionSequence", "ImagePositionPatient"), float).reshape(3),
        np.array(value("PlaneOrientationSequence", "ImageOrientationPatient"), float).reshape(2, 3),
        np.array(value("PixelMeasuresSequence", "PixelSpacing"), float).reshape(2),
        float(value("PixelMeasuresSequence", "SliceThickness", 1)) or 1.0,
    )
    if not (np.abs([*frame.position, *frame.directions.flat, *frame.spacing, frame.thickness]) < _FARTHEST_MM).all():
        raise InputError("the position, orientation or spacing is invalid", _EXPORT, path)
    return frame
