"""Results kept under the hash of all that decides them, so that a rerun computes only what is new."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock

from clinrecon.core.files import write_text
from clinrecon.core.hashing import digest, file_digest
from clinrecon.core.rundir import folder_name
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import read_nifti, write_nifti


@dataclass(frozen=True)
class Store:
    """Small results as JSON files, and the digests of the images that a run keeps. What is damaged counts as absent."""

    root: Path

    def get(self, key: str) -> Any:
        """The value under ``key``, or None."""
        try:
            checksum, value = json.loads(self.path(key).read_bytes())
        except (FileNotFoundError, ValueError, TypeError, RecursionError):
            return None
        return value if checksum == digest(key, value) else None

    def put(self, key: str, value: Any) -> None:
        write_text(self.path(key), json.dumps([digest(key, value), value]))

    def locked(self, key: str) -> BaseFileLock:
        """Hold this between ``get`` and ``put`` where several processes add to one entry."""
        return FileLock(self.path(key).with_suffix(".lock"))

    def holds(self, key: str, folder: Path) -> bool:
        """Whether ``folder`` still has the files that were written under ``key``, unchanged."""
        files = self.get(digest("files", key))
        return files is not None and all(
            (path := _file(folder, name)).is_file() and file_digest(path) == written for name, written in files
        )

    def read(self, key: str, folder: Path) -> Volume:
        """The volume that ``holds`` has vouched for."""
        parts = {name: read_nifti(_file(folder, name)) for name, _ in self.get(digest("files", key))}
        return Volume.stack({name: part.data[0] for name, part in parts.items()}, next(iter(parts.values())).affine)

    def write(self, key: str, folder: Path, volume: Volume) -> None:
        """Write one NIfTI file per channel."""
        for name in volume.channels:
            write_nifti(_file(folder, name), Volume(volume[name][None], volume.affine))
        self.put(digest("files", key), [[name, file_digest(_file(folder, name))] for name in volume.channels])

    def path(self, key: str) -> Path:
        return self.root / key[:2] / f"{key}.json"


def discard(folder: Path, names: tuple[str, ...]) -> None:
    """Remove files of an earlier run that no longer match the tables."""
    for name in names:
        _file(folder, name).unlink(missing_ok=True)


def _file(folder: Path, name: str) -> Path:
    return folder / f"{folder_name(name)}.nii.gz"
