"""Writing a volume as one NM RECON TOMO file, built from nothing so that no source header can leak."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.tag import Tag
from pydicom.uid import NuclearMedicineImageStorage

from clinrecon.core.files import atomic
from clinrecon.core.volume import INT16_MAX, Array, Volume
from clinrecon.io.dicom_writing import (
    SeriesLabel,
    as_counts,
    dataset_of,
    decimals,
    new_uid,
    patient_axes,
    pixel_format,
    save,
    series_elements,
)

# Elements that the standard requires to be present and allows to be empty.
_EMPTY = """CountsAccumulated PatientOrientationCodeSequence
    PatientGantryRelationshipCodeSequence EnergyWindowInformationSequence RotationInformationSequence
    RadiopharmaceuticalInformationSequence"""
_POSITIONS = {"supine": "40199007", "prone": "1240000"}


def write_nm(
    path: Path,
    volume: Volume,
    *,
    label: SeriesLabel | None = None,
    window: tuple[float, float] | None = None,
    attributes: Mapping[str, str] | None = None,
) -> None:
    """Write a one-channel volume atomically, with a constant date.

    Whole numbers that fit 16 signed bits are stored as they are. Other values are scaled to that range, with
    the slope in the real-world value mapping.

    Args:
        path: The file to write.
        volume: Its voxel axes must be perpendicular.
        label: By default an anonymous patient with new random UIDs.
        window: The stored values that show as black and as white.
        attributes: ``state``, ``position`` and ``sex`` are stored, in the terms of ``nm_attributes``.
    """
    (slices,) = volume.slices
    dataset = dataset_of(
        SOPClassUID=NuclearMedicineImageStorage,
        SOPInstanceUID=new_uid(),
        Modality="NM",
        ImageType=["DERIVED", "PRIMARY", "RECON TOMO", "EMISSION"],
        BodyPartExamined="HEART",
        InstanceNumber=1,
        NumberOfEnergyWindows=1,
        NumberOfDetectors=1,
        NumberOfRotations=1,
        NumberOfFrames=len(slices),
        NumberOfSlices=len(slices),
        FrameIncrementPointer=Tag("SliceVector"),
        SliceVector=list(range(1, len(slices) + 1)),
        **dict.fromkeys(_EMPTY.split()),
    )
    shared = series_elements(label or SeriesLabel(), window)
    for part in (shared, _geometry(volume, path), _pixels(slices), _scan(attributes or {})):
        dataset.update(part)
    with atomic(path) as scratch:
        save(dataset, scratch)


def _code(value: str, scheme: str, meaning: str, **more: Any) -> Dataset:
    return dataset_of(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning, **more)


def _geometry(volume: Volume, path: Path) -> Dataset:
    affine, directions = patient_axes(volume, path)
    detector = dataset_of(
        CollimatorType=None,
        ImagePositionPatient=decimals(*affine[:3, 3]),
        ImageOrientationPatient=decimals(*directions[:, 0], *directions[:, 1]),
    )
    return dataset_of(
        DetectorInformationSequence=[detector],
        PixelSpacing=decimals(volume.spacing[1], volume.spacing[0]),
        SliceThickness=decimals(volume.spacing[2]),
        SpacingBetweenSlices=decimals(volume.spacing[2] * np.sign(np.linalg.det(directions))),
    )


def _pixels(slices: Array) -> Dataset:
    counts, slope = as_counts(slices)
    pixels = pixel_format(counts)
    pixels.PixelData = counts.tobytes()
    if slope != 1:
        mapping = dataset_of(
            LUTLabel="ACTIVITY",
            LUTExplanation="Reconstructed activity",
            MeasurementUnitsCodeSequence=[_code("[arb'U]", "UCUM", "arbitrary unit")],
            RealWorldValueSlope=slope,
            RealWorldValueIntercept=0.0,
        )
        mapping.add_new("RealWorldValueFirstValueMapped", "SS", -INT16_MAX)
        mapping.add_new("RealWorldValueLastValueMapped", "SS", INT16_MAX)
        pixels.RealWorldValueMappingSequence = [mapping]
    return pixels


def _scan(attributes: Mapping[str, str]) -> Dataset:
    scan = dataset_of(PatientSex={"male": "M", "female": "F"}.get(attributes.get("sex", "")))
    if (state := attributes.get("state")) in ("stress", "rest"):
        scan.ImageID = state
    if (position := attributes.get("position", "")) in _POSITIONS:
        modifier = [_code(_POSITIONS[position], "SCT", position)]
        scan.PatientOrientationCodeSequence = [
            _code("102538003", "SCT", "recumbent", PatientOrientationModifierCodeSequence=modifier)
        ]
    return scan
