"""Writing a volume as a classic MR series, one file a slice, from a fixed list of elements."""

from pathlib import Path

from pydicom.uid import MRImageStorage
from pydicom.valuerep import DSfloat

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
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
_EMPTY = "PatientPosition Laterality ScanOptions MRAcquisitionType RepetitionTime EchoTime EchoTrainLength"


def write_mr(
    folder: Path, volume: Volume, *, label: SeriesLabel | None = None, window: tuple[float, float] | None = None
) -> None:
    """Write a one-channel volume as ``0001.dcm`` and onward, with a constant date.

    Whole numbers that fit 16 signed bits are stored as they are. Other values are scaled to that range, with
    the factor in the rescale slope.

    Args:
        folder: A new or empty folder.
        volume: Its voxel axes must be perpendicular. Columns run along i, rows along j and files along k.
        label: By default an anonymous patient with new random UIDs.
        window: The values, in the volume's units, that show as black and as white.
    """
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError("this exists and is not an empty folder", "Choose another place for the series.", folder)
    (slices,) = volume.slices
    affine, directions = patient_axes(volume, folder)
    counts, slope = as_counts(slices)
    dataset = dataset_of(
        SOPClassUID=MRImageStorage,
        Modality="MR",
        ImageType=["DERIVED", "SECONDARY", "OTHER"],
        ScanningSequence="RM",
        SequenceVariant="NONE",
        ImageOrientationPatient=decimals(*directions[:, 0], *directions[:, 1]),
        PixelSpacing=decimals(volume.spacing[1], volume.spacing[0]),
        SliceThickness=decimals(volume.spacing[2]),
        SpacingBetweenSlices=decimals(volume.spacing[2]),
        **dict.fromkeys(_EMPTY.split()),
    )
    dataset.update(series_elements(label or SeriesLabel(), window))
    dataset.update(pixel_format(counts))
    if slope != 1:
        dataset.update(dataset_of(RescaleSlope=DSfloat(slope, auto_format=True), RescaleIntercept=0, RescaleType="US"))
    folder.mkdir(parents=True, exist_ok=True)
    for index, pixels in enumerate(counts):
        dataset.SOPInstanceUID = new_uid()
        dataset.InstanceNumber = index + 1
        dataset.ImagePositionPatient = decimals(*(affine @ (0, 0, index, 1))[:3])
        dataset.PixelData = pixels.tobytes()
        save(dataset, folder / f"{index + 1:04}.dcm")
