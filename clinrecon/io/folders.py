"""Listing folders of images."""

import os
import re
from pathlib import Path

NIFTI = (".nii.gz", ".nii")
HDF5 = (".h5", ".hdf5")
DICOM = (".dcm", ".ima")
BART = (".cfl",)
MRD = (".mrd",)
NUMPY = (".npy",)
_SUFFIXES = NIFTI + HDF5 + DICOM + BART + MRD + NUMPY


def is_hidden(name: str) -> bool:
    """Whether this is the litter of an operating system or an archiver."""
    return name.startswith(".") or name == "__MACOSX"


def natural(name: str | Path) -> list[str | int]:
    """A sort key that puts ``case2`` before ``case10``."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]{1,100})", str(name)))]


def children(folder: Path, prefixes: tuple[str, ...] = ("",)) -> list[Path]:
    """The visible files and folders in ``folder``, in natural order; none if it is not a folder.

    Args:
        prefixes: Only names that, case-folded, start with one of these are listed.
    """
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 - a Path for each name is slow
    kept = (name for name in names if name.casefold().startswith(prefixes) and not is_hidden(name))
    return [folder / name for name in sorted(kept, key=natural)]


def files_under(folder: Path) -> list[Path]:
    """Every visible file at any depth, in natural order. Links are followed."""
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = [
            name for name in folders if not is_hidden(name) and not here.is_relative_to((here / name).resolve())
        ]
        found += [Path(parent, name) for name in names if not is_hidden(name)]
    return sorted(found, key=natural)


def has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)


def stem(path: Path) -> str:
    """The name without an image suffix. Other dots belong to the name."""
    suffix = next((suffix for suffix in _SUFFIXES if has_suffix(path, (suffix,))), "")
    return path.name[: len(path.name) - len(suffix)]


def is_dicom(path: Path) -> bool:
    """Whether a file is DICOM by its suffix or, since many have none, by its first bytes."""
    if has_suffix(path, NIFTI + HDF5) or not path.is_file():
        return False
    if has_suffix(path, DICOM):
        return True
    with path.open("rb") as stream:
        return stream.read(132)[128:] == b"DICM"
