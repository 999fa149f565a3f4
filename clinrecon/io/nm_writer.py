"""Writing a volume as one NM RECON TOMO file, built from nothing so that no source header can leak."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.tag import Tag
from pydicom.uid import ExplicitVRLittleEndian, NuclearMedicineImageStorage, generate_uid
from pydicom.valuerep import DSfloat

from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic
from clinrecon.core.volume import Array, Volume
from clinrecon.io.nm import LPS_TO_RAS

_INT16_MAX = 32767
# Elements that the standard requires to be present and allows to be empty.
_EMPTY = """PatientBirthDate AccessionNumber ReferringPhysicianName Manufacturer
    PositionReferenceIndicator CountsAccumulated PatientOrientationCodeSequence
    PatientGantryRelationshipCodeSequence EnergyWindowInformationSequence RotationInformationSequence
    RadiopharmaceuticalInformationSequence"""
_POSITIONS = {"supine": "40199007", "prone": "1240000"}


def write_nm(
    path: Path, volume: Volume, *, code: str = "anonymous", attributes: Mapping[str, str] | None = None
) -> None:
    """Write a one-channel volume atomically, with new random UIDs and a constant date.

    Whole numbers that fit 16 signed bits are stored as they are. Other values are scaled to that range, with
    the slope in the real-world value mapping.

    Args:
        path: The file to write.
        volume: Its voxel axes must be perpendicular.
        code: The patient's name and ID.
        attributes: ``state``, ``position`` and ``sex`` are stored, in the terms of ``nm_attributes``.
    """
    (slices,) = volume.slices
    dataset = _item(
        SOPClassUID=NuclearMedicineImageStorage,
        SpecificCharacterSet="ISO_IR 192",
        Modality="NM",
        ImageType=["DERIVED", "PRIMARY", "RECON TOMO", "EMISSION"],
        BodyPartExamined="HEART",
        PatientName=f"{code}^",
        StudyDate="19000101",
        StudyTime="000000",
        StudyID="1",
        PatientID=code,
        SeriesNumber=1,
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
    for keyword in ("SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID"):
        setattr(dataset, keyword, generate_uid(prefix=None))
    for part in (_geometry(volume, path), _pixels(slices), _scan(attributes or {})):
        dataset.update(part)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    with atomic(path) as scratch:
        dataset.save_as(scratch, enforce_file_format=True)


def _item(**elements: Any) -> Dataset:
    item = Dataset()
    for keyword, value in elements.items():
        setattr(item, keyword, value)
    return item


def _code(value: str, scheme: str, meaning: str, **more: Any) -> Dataset:
    return _item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning, **more)


def _decimals(*values: float) -> list[DSfloat]:
    return [DSfloat(round(float(value), 9), auto_format=True) for value in values]


def _geometry(volume: Volume, path: Path) -> Dataset:
    affine = LPS_TO_RAS @ volume.affine
    directions = affine[:3, :3] / volume.spacing
    if not np.allclose(directions.T @ directions, np.eye(3), atol=1e-4):
        raise InputError("NM DICOM cannot hold a sheared voxel grid", "Write NIfTI instead.", path)
    detector = _item(
        CollimatorType=None,
        ImagePositionPatient=_decimals(*affine[:3, 3]),
        ImageOrientationPatient=_decimals(*directions[:, 0], *directions[:, 1]),
    )
    return _item(
        DetectorInformationSequence=[detector],
        PixelSpacing=_decimals(volume.spacing[1], volume.spacing[0]),
        SliceThickness=_decimals(volume.spacing[2]),
        SpacingBetweenSlices=_decimals(volume.spacing[2] * np.sign(np.linalg.det(directions))),
    )


def _pixels(slices: Array) -> Dataset:
    peak = float(np.abs(slices).max())
    slope = 1.0 if peak <= _INT16_MAX and not (slices % 1).any() else peak / _INT16_MAX
    pixels = _item(
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        Rows=slices.shape[1],
        Columns=slices.shape[2],
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=1,
        PixelData=np.rint(slices / slope).astype("<i2").tobytes(),
    )
    if slope != 1:
        mapping = _item(
            LUTLabel="ACTIVITY",
            LUTExplanation="Reconstructed activity",
            MeasurementUnitsCodeSequence=[_code("[arb'U]", "UCUM", "arbitrary unit")],
            RealWorldValueSlope=slope,
            RealWorldValueIntercept=0.0,
        )
        mapping.add_new("RealWorldValueFirstValueMapped", "SS", -_INT16_MAX)
        mapping.add_new("RealWorldValueLastValueMapped", "SS", _INT16_MAX)
        pixels.RealWorldValueMappingSequence = [mapping]
    return pixels


def _scan(attributes: Mapping[str, str]) -> Dataset:
    scan = _item(PatientSex={"male": "M", "female": "F"}.get(attributes.get("sex", "")))
    if (state := attributes.get("state")) in ("stress", "rest"):
        scan.ImageID = state
    if (position := attributes.get("position", "")) in _POSITIONS:
        modifier = [_code(_POSITIONS[position], "SCT", position)]
        scan.PatientOrientationCodeSequence = [
            _code("102538003", "SCT", "recumbent", PatientOrientationModifierCodeSequence=modifier)
        ]
    return scan
