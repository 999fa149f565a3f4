"""The scans that ``quantify`` and ``normals`` are given: their names, subjects and attributes."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from clinrecon.cohorts.manifest import MANIFEST
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError, suggest
from clinrecon.io.folders import DICOM, NIFTI, files_under, has_suffix, is_dicom, stem
from clinrecon.measures.cardiac.limits import MATCHED

_KEYS = (*MATCHED, "normal")
_TERMS = {
    "state": {"stress": "stress", "rest": "rest"},
    "position": {"supine": "supine", "prone": "prone", "upright": "upright"},
    "sex": {"male": "male", "m": "male", "female": "female", "f": "female"},
    "normal": dict.fromkeys(("yes", "y", "true", "1"), "yes") | dict.fromkeys(("no", "n", "false", "0"), "no"),
}


@dataclass(frozen=True)
class Scan:
    """One image file, with what the manifest says of it. ``normal`` is None without such a column."""

    path: Path
    name: str
    subject: str
    attributes: Mapping[str, str] = field(default_factory=dict)
    normal: bool | None = None


def term(key: str, value: str, where: str) -> str:
    """An attribute's value in its one spelling."""
    if key not in _KEYS:
        raise InputError(f"there is no attribute '{key}'", suggest(key, MATCHED), where)
    value = value.strip().casefold()
    if value and key in _TERMS and value not in _TERMS[key]:
        raise InputError(f"{key} cannot be '{value}'", suggest(value, _TERMS[key].values()), where)
    return _TERMS.get(key, {}).get(value, value)


def list_scans(images: Iterable[str | os.PathLike[str]], manifest: str | os.PathLike[str] | None = None) -> list[Scan]:
    """The given files and folders, each with its manifest row; without any, all that the manifest lists."""
    scans = _named([file for path in images for file in _files(Path(path))])
    if manifest:
        listed = _listed(Path(manifest))
        rows = {scan.path.resolve(): scan for scan in listed}
        for scan in scans:
            if scan.path.resolve() not in rows:
                raise InputError("the manifest has no row for this image", "Add one.", scan.path)
        scans = [rows[scan.path.resolve()] for scan in scans] or listed
    if not scans:
        raise InputError("there is no image", "Give image files, a folder of them, or a manifest.", manifest or "")
    for name, count in Counter(scan.name.casefold() for scan in scans).items():
        if count > 1:
            raise InputError("two scans have one name", "Rename one of them.", name)
    return scans


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise InputError("the file does not exist", "Check the path.", path)
    files = [file for file in files_under(path) if file.name != "DICOMDIR"]
    if not (found := [file for file in files if has_suffix(file, NIFTI + DICOM) or is_dicom(file)]):
        raise InputError("the folder holds no NIfTI or DICOM file", "Check the path.", path)
    return found


def _named(files: Sequence[Path]) -> list[Scan]:
    """A scan takes its file's name. Where names clash, all take their folders too, and then their suffixes."""
    if not (paths := list({file.resolve(): file.absolute() for file in files}.values())):
        return []
    top = os.path.commonpath([path.parent for path in paths])
    for names in (
        [stem(path) for path in paths],
        ["_".join([*path.relative_to(top).parts[:-1], stem(path)]) for path in paths],
        ["_".join(path.relative_to(top).parts) for path in paths],
    ):
        if len(set(map(str.casefold, names))) == len(names):
            break
    return [Scan(path, name, name) for path, name in zip(paths, names, strict=True)]


def _listed(manifest: Path) -> list[Scan]:
    """A manifest is read as a study's cohort is."""
    if not manifest.is_file():
        raise InputError("there is no such file", "Give the path of the table.", manifest)
    cases = MANIFEST.list_cases(manifest, CohortSettings(path=manifest))
    marked = any("normal" in case.attributes for case in cases)
    scans = []
    for case in cases:
        where = f"{manifest}, case {case.name}"
        if len(case.files) != 1:
            fix = "Give one file in the column `image`, with its path from the manifest's folder."
            raise InputError(f"the row names {len(case.files)} existing files", fix, where)
        terms = {key: term(key, value, where) for key, value in case.attributes.items() if key in _KEYS}
        normal = terms.pop("normal", "no") == "yes" if marked else None
        scans.append(Scan(case.files[0], case.name, case.subject, terms, normal))
    return scans
