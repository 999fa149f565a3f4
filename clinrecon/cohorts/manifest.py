"""A manifest: a table with a row per case, which names its subject, files, group and covariates."""

from pathlib import Path

import pandas as pd

from clinrecon.cohorts.attributes import attribute_name, attributes
from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import CONTRASTS, Layout, chosen_channels
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, stored_cases
from clinrecon.core.errors import InputError
from clinrecon.core.settings import typed_path
from clinrecon.io.folders import BART, DICOM, HDF5, MRD, NIFTI, children, has_suffix, natural, stem
from clinrecon.io.search import canonical
from clinrecon.io.sources import LABELS, Source
from clinrecon.io.tables import find_column, locate, read_table, require_column

_TABLES = (".csv", ".tsv", ".txt", ".xlsx")
_SUBJECT = ("subject", "subject_id", "patient", "patient_id", "participant", "participant_id")
_CASE = ("case", "case_id")
_IMAGE = ("image", "file", "files", "path", "folder", "projections", "kspace", "k_space")


def _tables(path: Path) -> list[Path]:
    named = [file for file in children(path) if file.stem.lower() == "manifest"]
    return [file for file in named or [path] if has_suffix(file, _TABLES) and file.is_file()]


def _path(cell: str, manifest: Path) -> Path:
    return typed_path(Path(cell.replace("\\", "/")), manifest.parent, str(manifest))


def _file_columns(table: pd.DataFrame, manifest: Path, named: set[str | None], wanted: set[str]) -> dict[str, str]:
    """The column of each channel and of the labels: one that names image files, or folders of a channel."""
    columns: dict[str, str] = {}
    for column in table.columns:
        name = canonical(attribute_name(column))
        name = "image" if name in _IMAGE else name
        cells = [cell for cell in table[column] if cell]
        files = any(cell.lower().endswith(NIFTI + HDF5 + DICOM + BART + MRD) for cell in cells)
        folders = name in ("image", *CONTRASTS, *wanted) and any(_path(cell, manifest).exists() for cell in cells)
        if column not in named and (files or folders) and columns.setdefault(name, column) != column:
            raise InputError(f"two columns could be '{name}'", "Rename one.", locate(table, column=column))
    return columns


def _identifiers(table: pd.DataFrame, column: str) -> list[str]:
    spellings: dict[str, str] = {}
    for row, name in table[column].items():
        if not name:
            raise InputError("the cell is empty", "Fill in every row.", locate(table, row, column))
        if spellings.setdefault(name.casefold(), name) != name:
            cause = "this name differs from an earlier one only in letter case"
            raise InputError(cause, "Spell them alike, or make them differ.", locate(table, row, column))
    return table[column].tolist()


def _case_names(table: pd.DataFrame, case: str | None, subjects: list[str], files: list[Path]) -> list[str]:
    """The ``case`` column; without one, the subjects or else the file names, whichever are unique."""
    for names in [_identifiers(table, case)] if case else [subjects, [stem(file) for file in files]]:
        repeated = pd.Series(names, table.index).duplicated()
        if not repeated.any():
            return names
    fix = "Give each row its own name in a column `case`."
    raise InputError("the row has the same case name as an earlier one", fix, locate(table, repeated.idxmax()))


def _list_cases(root: Path, settings: CohortSettings) -> list[Case]:
    path, *others = _tables(root) or [root]
    if others:
        raise InputError("the folder holds several manifests", "Give the path of one.", root)
    table = read_table(path, expect=_SUBJECT)
    table = table.replace(r"^[/\\]+$", "", regex=True)  # A lone slash means "none", not the whole file system.
    if table.empty:
        raise InputError("the manifest has no rows", "Add a row for each case.", path)
    subject, case = require_column(table, *_SUBJECT), find_column(table, *_CASE)
    wanted = settings.channels or tuple(settings.series)
    columns = _file_columns(table, path, {subject, case}, set(wanted))
    rest = attributes(table, [name for name in table.columns if name not in (subject, case, *columns.values())])
    labels = columns.pop(LABELS, None)
    if not columns:
        fix = "Add a column `image`, or one per channel such as `flair`, with paths relative to the table."
        raise InputError("no column names image files or existing folders", fix, path)

    # One column `image` may hold several channels: a 4-D file, or a DICOM folder with several series.
    shared = list(columns) == ["image"] and bool(wanted)
    found = [name for name in CONTRASTS if name in columns] + sorted(set(columns) - set(CONTRASTS))
    channels = wanted if shared else chosen_channels(settings, found)
    subjects = _identifiers(table, subject)
    firsts = [_path(cell, path) for cell in table[columns[found[0]]]]
    names = _case_names(table, case, subjects, firsts)
    entries = []
    for (number, row), name, person, known in zip(table.iterrows(), names, subjects, rest, strict=True):
        paths = {c: _path(cell, path) for c in channels if (cell := row[columns["image" if shared else c]])}
        sources = [Source(file, (c,), settings.series.get(c, "")) for c, file in paths.items()]
        if shared and sources and not sources[0].path.is_dir():
            sources = [Source(sources[0].path, channels)]
        elif shared and len(channels) > 1:
            sources = [Source(s.path, s.channels, s.series or s.channels[0]) for s in sources]
        own = _path(row[labels], path) if labels and row[labels] else None
        entries.append(Entry(name, person, channels, sources, locate(table, number), own, attributes=known))
    return stored_cases(sorted(entries, key=lambda entry: natural(entry.name)), settings)


MANIFEST = Layout(lambda path: bool(_tables(path)), _list_cases, "the files that a manifest lists")
