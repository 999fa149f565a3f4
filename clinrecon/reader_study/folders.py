"""Each reader's folder."""

import os
from pathlib import Path

from clinrecon.core.progress import progress_bar
from clinrecon.core.rundir import folder_name
from clinrecon.reader_study.key import Key
from clinrecon.reader_study.sheet import SHEET_PATH, score_sheet
from clinrecon.reader_study.staging import Staged
from clinrecon.reader_study.viewer import item_path, item_script, viewer_files
from clinrecon.reader_study.workstation import write_study

FILE_TIME = 946_728_000
"""Noon of 1 January 2000, on every file and folder."""


def shared_files(key: Key, reader: str) -> dict[Path, bytes]:
    """The files that belong to no one item, by their path in the reader's folder."""
    files = viewer_files(key, reader) if "viewer" in key.design.formats else {}
    return files | ({SHEET_PATH: score_sheet(key, reader)} if "sheet" in key.design.formats else {})


def write_folders(root: Path, key: Key, staged: Staged, *, progress: bool) -> None:
    """Write them under ``root``, with the items in reading order."""
    formats = key.design.formats
    with progress_bar("Writing", len(key.items), shown=progress) as bar:
        for reader in key.readers:
            folder = root / folder_name(reader)
            for path, content in shared_files(key, reader).items():
                _put(folder / path, content)
            for item in key.of(reader):
                versions = [staged[item.case, arm]() for arm in item.arms]
                if "viewer" in formats:
                    _put(folder / item_path(item.code), item_script(item.code, versions))
                if "dicom" in formats:
                    write_study(folder, item, versions, key.modality)
                bar.advance()
    for path in root.rglob("*"):
        os.utime(path, (FILE_TIME, FILE_TIME))


def _put(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
