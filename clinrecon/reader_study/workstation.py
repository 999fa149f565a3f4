"""An item as DICOM: a patient of its own, named by its code."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.dicom_writing import SeriesLabel, new_uid, patient_axes
from clinrecon.io.mr_writer import write_mr
from clinrecon.io.nm_writer import write_nm
from clinrecon.reader_study.display import WINDOW, Version
from clinrecon.reader_study.key import Item


def dicom_path(item: Item) -> Path:
    return Path("dicom", "practice" if item.practice else f"round_{item.round}", item.code)


def sides_of(item: Item) -> tuple[str, ...]:
    """What each arm's folders, and a pair's descriptions, begin with."""
    return ("left", "right") if len(item.arms) == 2 else ("series",)


def check_fit(version: Version, where: str) -> None:
    """Refuse a grid that DICOM cannot hold, before any item is written."""
    try:
        for volume in version.series:
            patient_axes(volume, Path())
    except InputError as error:
        raise InputError(error.cause, "Set reader_study.formats to [viewer, sheet].", where) from None


def write_study(folder: Path, item: Item, versions: Sequence[Version], modality: str) -> None:
    """Write a series for each side and each contrast or scan, under the reader's ``folder``."""
    study_uid, frame_uid = new_uid(), new_uid()
    for hundreds, (side, version) in enumerate(zip(sides_of(item), versions, strict=True), 1):
        for number, volume in enumerate(version.series, 1):
            (name,), place = volume.channels, folder / dicom_path(item) / f"{side}_{number}"
            description = f"{side.title()} {name}" if len(versions) == 2 else name
            label = SeriesLabel(item.code, description, 100 * hundreds + number, study_uid, frame_uid)
            if modality == "mri":
                write_mr(place, volume, label=label, window=WINDOW)
            else:
                write_nm(
                    place / "0001.dcm",
                    _right_handed(volume),
                    label=label,
                    window=WINDOW,
                    attributes={"state": name.split()[0]},
                )


def _right_handed(volume: Volume) -> Volume:
    """NM frames may run against their normal, but dcm2niix for one would then mirror the heart."""
    if np.linalg.det(volume.affine) > 0:
        return volume
    flip = np.diag([1.0, 1, -1, 1])
    flip[2, 3] = volume.shape[2] - 1
    return Volume(volume.data[..., ::-1], volume.affine @ flip, volume.channels)
