"""What the MR and NM writers share. Datasets are built from nothing, so that no source header can leak."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian
from pydicom.valuerep import DSfloat

from clinrecon.core.errors import InputError
from clinrecon.core.volume import INT16_MAX, LPS_TO_RAS, Array, Volume

DATE, TIME = "19000101", "000000"
# Elements that the standard requires to be present and allows to be empty.
_EMPTY = "PatientBirthDate PatientSex AccessionNumber ReferringPhysicianName Manufacturer PositionReferenceIndicator"


def new_uid() -> str:
    """A random UUID as a UID. All have the same length, so that files of one shape have one size."""
    while True:
        if len(uid := f"2.25.{uuid4().int}") == 44:
            return uid


@dataclass(frozen=True)
class SeriesLabel:
    """How a workstation lists a series. Series that share ``study_uid`` and ``frame_uid`` open and scroll together.

    Attributes:
        patient: The patient's name and ID.
    """

    patient: str = "anonymous"
    description: str = ""
    number: int = 1
    study_uid: str = field(default_factory=new_uid)
    frame_uid: str = field(default_factory=new_uid)
    series_uid: str = field(default_factory=new_uid)


def dataset_of(**elements: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in elements.items():
        setattr(dataset, keyword, value)
    return dataset


def decimals(*values: float) -> list[DSfloat]:
    return [DSfloat(round(float(value), 9), auto_format=True) for value in values]


def series_elements(label: SeriesLabel, window: tuple[float, float] | None) -> Dataset:
    """Patient, study and series, with a constant date. ``window`` holds the values for black and for white."""
    dataset = dataset_of(
        SpecificCharacterSet="ISO_IR 192",
        PatientName=f"{label.patient}^",
        PatientID=label.patient,
        StudyDate=DATE,
        StudyTime=TIME,
        StudyID="1",
        StudyInstanceUID=label.study_uid,
        FrameOfReferenceUID=label.frame_uid,
        SeriesInstanceUID=label.series_uid,
        SeriesNumber=label.number,
        **dict.fromkeys(_EMPTY.split()),
    )
    if label.description:
        dataset.SeriesDescription = label.description
    if window:
        dataset.WindowCenter, dataset.WindowWidth = decimals(sum(window) / 2, max(window[1] - window[0], 1))
    return dataset


def patient_axes(volume: Volume, path: Path) -> tuple[Array, Array]:
    """The affine to DICOM's LPS+ millimetres, and the voxel axes' unit vectors there, as columns."""
    affine = LPS_TO_RAS @ volume.affine
    directions = affine[:3, :3] / volume.spacing
    if not np.allclose(directions.T @ directions, np.eye(3), atol=1e-4):
        raise InputError("DICOM cannot hold a sheared voxel grid", "Write NIfTI instead.", path)
    return affine, directions


def as_counts(slices: Array) -> tuple[Array, float]:
    """Signed 16-bit integers and the value of one count, which is 1 for whole numbers that fit."""
    peak = max(float(slices.max()), -float(slices.min()))
    if peak <= INT16_MAX and np.array_equal(counts := slices.astype("<i2"), slices):
        return counts, 1.0
    return np.rint(slices / (peak / INT16_MAX)).astype("<i2"), peak / INT16_MAX


def pixel_format(counts: Array) -> Dataset:
    """The description of ``counts``, whose last axes are (row, column)."""
    return dataset_of(
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        Rows=counts.shape[-2],
        Columns=counts.shape[-1],
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=1,
    )


def save(dataset: Dataset, path: Path) -> None:
    """Write uncompressed, so that the file's size says nothing of its pixels."""
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.save_as(path, enforce_file_format=True)
