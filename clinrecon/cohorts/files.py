"""A folder with one file per case: NIfTI, fastMRI-style HDF5, multi-frame DICOM or raw k-space. Or one such file."""

import re
from collections.abc import Callable
from pathlib import Path

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import Layout
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, stored_cases, subjects_of
from clinrecon.core.errors import InputError
from clinrecon.io.dicom import read_header
from clinrecon.io.folders import BART, HDF5, MRD, NIFTI, NUMPY, children, has_suffix, is_dicom, stem
from clinrecon.io.kspace import holds_kspace, patient_key
from clinrecon.io.search import SPELLINGS
from clinrecon.io.sources import LABELS, Source

_LABEL_FILE = re.compile(rf"(?P<case>.+)[_-](?:{'|'.join(SPELLINGS[LABELS])})", re.IGNORECASE)


def _frames(path: Path) -> int | None:
    """How many images a DICOM file holds, or None if it is damaged."""
    try:
        header = read_header(path)
    except InputError:
        return None
    return header.frames if header else 0


def _volumes(root: Path) -> list[Path]:
    """The files that hold a whole volume. A damaged DICOM file counts as one unless it lies among slices."""
    paths = children(root) if root.is_dir() else [root]
    frames = {path: _frames(path) for path in paths if is_dicom(path)}
    among_slices = 1 in frames.values() and not any(count and count > 1 for count in frames.values())
    dicom = [path for path, count in frames.items() if count not in (0, 1) and not among_slices]
    return [path for path in paths if path in dicom or (has_suffix(path, NIFTI + HDF5) and not path.is_dir())]


def _raw_files(root: Path) -> list[Path]:
    """What may be k-space or its labels. Real-valued arrays, such as masks, are passed over."""
    paths = [path for path in children(root) or [root] if path.is_file()]
    return [
        path
        for path in paths
        if has_suffix(path, NIFTI + HDF5 + BART + MRD) or (has_suffix(path, NUMPY) and holds_kspace(path) is not False)
    ]


def _cases(paths: list[Path], settings: CohortSettings, patient: Callable[[Path], str]) -> list[Case]:
    channels, names = settings.channels or ("image",), {stem(path) for path in paths}
    matches = {path: match["case"] for path in paths if (match := _LABEL_FILE.fullmatch(stem(path)))}
    owners = {path: case for path, case in matches.items() if case in names}
    scans = [path for path in paths if path not in owners]
    entries = []
    for path, subject in zip(scans, subjects_of([*map(stem, scans)], [*map(patient, scans)]), strict=True):
        labels = [file for file, case in owners.items() if case == stem(path)]
        entries.append(Entry(stem(path), subject, channels, [Source(path, channels)], path).with_labels(labels))
    return stored_cases(entries, settings)


FILES = Layout(
    lambda root: bool(_volumes(root)),
    lambda root, settings: _cases(_volumes(root), settings, lambda _: ""),
    "one image file each, taken to be one subject each",
)
KSPACE = Layout(
    lambda root: any(map(holds_kspace, _raw_files(root))),
    lambda root, settings: _cases(_raw_files(root), settings, patient_key),
    "one raw k-space file each, taken to be one subject each unless they share a patient ID",
)
