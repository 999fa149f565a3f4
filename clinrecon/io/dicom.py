"""Finding the series in DICOM files and folders. No message quotes a value that could identify a patient."""

from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.core.limits import VOXELS
from clinrecon.core.volume import Volume
from clinrecon.io.dicom_file import open_dicom
from clinrecon.io.dicom_frames import read_frames
from clinrecon.io.folders import files_under, is_dicom
from clinrecon.io.nm import read_nm


@dataclass(frozen=True)
class Header:
    """What one image file says of itself. ``patient`` is for comparing files, and must never be shown.

    Attributes:
        auxiliary: Whether it is a localiser or a screen capture, which is read only when asked for.
    """

    path: Path
    patient: str
    series: str
    number: str
    description: str
    modality: str
    frames: int
    frame_pixels: int
    auxiliary: bool


def read_header(path: Path) -> Header | None:
    """The header of a DICOM image, or None for another object such as a report or a DICOMDIR."""
    with open_dicom(path, pixels=False) as dataset:
        kind = (dataset.file_meta.get("MediaStorageSOPClassUID") or dataset.SOPClassUID).name
        if "Image" not in kind and "Rows" not in dataset:
            return None
        return Header(
            path,
            str(dataset.get("PatientID") or ""),
            str(dataset.SeriesInstanceUID),
            str(int(dataset.get("SeriesNumber") or 0)),
            str(dataset.get("SeriesDescription") or ""),
            str(dataset.get("Modality")),
            int(dataset.get("NumberOfFrames") or 1),
            int(dataset.get("Rows") or 0) * int(dataset.get("Columns") or 0),
            "LOCALIZER" in (dataset.get("ImageType") or ())
            or ("Secondary Capture" in kind and "ImagePositionPatient" not in dataset),
        )


def read_dicom(path: Path, series: str = "") -> Volume:
    """Read one series from a file or from anywhere under a folder, as float32 with its rescale applied.

    Voxel axes (i, j, k) are columns, rows and slices. Slices are sorted by position, whatever their names.

    Args:
        series: Its number, or its description in any letter case, where ``*`` matches anything. It may be
            left out if there is one series apart from localisers and screen captures.
    """
    files = filter(is_dicom, files_under(path)) if path.is_dir() else [path]
    headers = [header for file in files if (header := read_header(file))]
    if not headers:
        raise InputError("there is no DICOM image here", "Give a folder that holds an image series.", path)
    if len({header.patient for header in headers}) > 1:
        raise InputError("the folder holds images of several patients", "Give each a folder.", path)
    chosen = _choose(headers, series, path)
    VOXELS.check(sum(header.frames * header.frame_pixels for header in chosen), path)
    if chosen[0].modality != "NM":
        return read_frames([header.path for header in chosen], path)
    if len(chosen) > 1:
        raise InputError(f"the NM series has {len(chosen)} files", "Give the one file to read.", path)
    return read_nm(chosen[0].path)


def _choose(headers: list[Header], wanted: str, path: Path) -> list[Header]:
    groups: dict[str, list[Header]] = defaultdict(list)
    for header in headers:
        groups[header.series].append(header)
    pattern = wanted.casefold().replace("[", "[[]")
    asked = [
        group
        for group in groups.values()
        if not wanted or wanted == group[0].number or fnmatchcase(group[0].description.casefold(), pattern)
    ]
    images = [kept for group in asked if (kept := [header for header in group if not header.auxiliary])]
    if len(matches := images or asked) == 1:
        return matches[0]
    listed = ", ".join(
        f"number {group[0].number} ({sum(header.frames for header in group)} images)"
        for group in matches or groups.values()
    )
    cause = f"{len(matches)} series could be the image" if matches else "no series is the one asked for"
    raise InputError(cause, f"Name one in `series`, by its description or number: {listed}.", path)
