"""An item as DICOM: a patient of its own, named by its code."""

from collections.abc import Sequence
from pathlib import Path

from clinrecon.io.dicom_writing import SeriesLabel, new_uid
from clinrecon.io.mr_writer import write_mr
from clinrecon.io.nm_writer import write_nm
from clinrecon.reader_study.display import WINDOWS, Version
from clinrecon.reader_study.key import Item


def dicom_path(item: Item) -> Path:
    return Path("dicom", "practice" if item.practice else f"round_{item.round}", item.code)


def sides_of(item: Item) -> tuple[str, ...]:
    """What each arm's folders, and a pair's descriptions, begin with."""
    return ("left", "right") if len(item.arms) == 2 else ("series",)


def write_study(folder: Path, item: Item, versions: Sequence[Version], modality: str) -> None:
    """Write a series for each side and each contrast or scan, under the reader's ``folder``."""
    study_uid, frame_uid, window = new_uid(), new_uid(), WINDOWS[modality]
    for hundreds, (side, version) in enumerate(zip(sides_of(item), versions, strict=True), 1):
        for number, volume in enumerate(version.series, 1):
            (name,), place = volume.channels, folder / dicom_path(item) / f"{side}_{number}"
            description = f"{side.title()} {name}" if len(versions) == 2 else name
            label = SeriesLabel(item.code, description, 100 * hundreds + number, study_uid, frame_uid)
            if modality == "mri":
                write_mr(place, volume, label=label, window=window)
            else:
                write_nm(place / "0001.dcm", volume, label=label, window=window, attributes={"state": name.split()[0]})
