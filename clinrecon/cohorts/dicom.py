"""DICOM folders: a folder per case, with its series at any depth. Cases are named after their folders."""

from contextlib import suppress
from pathlib import Path

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import CONTRASTS, Layout
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, stored_cases, subjects_of
from clinrecon.core.errors import InputError
from clinrecon.io.dicom import read_header
from clinrecon.io.folders import children, files_under, is_dicom
from clinrecon.io.search import canonical
from clinrecon.io.sources import Source


def _holds_dicom(folder: Path) -> bool:
    return any(map(is_dicom, files_under(folder)))


def _subfolders(folder: Path) -> dict[str, Path]:
    return {canonical(path.name): path for path in children(folder) if path.is_dir()}


def _patient(folder: Path) -> str:
    for path in filter(is_dicom, files_under(folder)):
        with suppress(InputError):
            if header := read_header(path):
                return header.patient
    return ""


def _source(folder: Path, channel: str, alone: bool, settings: CohortSettings) -> Source:
    """The declared series, or the subfolder named after the channel, or the series described so."""
    if channel in settings.series:
        return Source(folder, (channel,), settings.series[channel])
    if own := _subfolders(folder).get(channel):
        return Source(own, (channel,))
    return Source(folder, (channel,), "" if alone and channel == "image" else channel)


def _list_cases(root: Path, settings: CohortSettings) -> list[Case]:
    folders = [path for path in children(root) if _holds_dicom(path)]
    if all(canonical(folder.name) in CONTRASTS for folder in folders):
        folders = [root] if _holds_dicom(root) else []
    by_folder = tuple(name for name in CONTRASTS if any(name in _subfolders(folder) for folder in folders))
    channels = settings.channels or tuple(settings.series) or by_folder or ("image",)
    subjects = subjects_of([folder.name for folder in folders], [_patient(folder) for folder in folders])
    entries = [
        Entry(
            folder.name,
            subject,
            channels,
            [_source(folder, c, len(channels) == 1, settings) for c in channels],
            folder,
        )
        for folder, subject in zip(folders, subjects, strict=True)
    ]
    return stored_cases(entries, settings)


DICOM = Layout(_holds_dicom, _list_cases, "DICOM folders")
