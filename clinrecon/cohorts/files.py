"""A folder with one image file per case: NIfTI, fastMRI-style HDF5 or multi-frame DICOM. Or one such file."""

import re
from pathlib import Path

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import Layout
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, stored_cases
from clinrecon.core.errors import InputError
from clinrecon.io.dicom import read_header
from clinrecon.io.folders import HDF5, NIFTI, children, has_suffix, is_dicom, stem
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


def _list_cases(root: Path, settings: CohortSettings) -> list[Case]:
    channels, paths = settings.channels or ("image",), _volumes(root)
    names = {stem(path) for path in paths}
    matches = {path: match["case"] for path in paths if (match := _LABEL_FILE.fullmatch(stem(path)))}
    owners = {path: case for path, case in matches.items() if case in names}
    entries = []
    for path in paths:
        if path not in owners:
            labels = [file for file, case in owners.items() if case == stem(path)]
            entry = Entry(stem(path), stem(path), channels, [Source(path, channels)], path)
            entries.append(entry.with_labels(labels))
    return stored_cases(entries, settings)


FILES = Layout(lambda root: bool(_volumes(root)), _list_cases, "one image file each, taken to be one subject each")
