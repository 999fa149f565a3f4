"""BraTS 2017 to 2024: a NIfTI file per contrast, named ``<case>_flair`` or ``<case>-t2f``, at any depth."""

import re
from collections import defaultdict
from pathlib import Path

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import CONTRASTS, Layout, chosen_channels
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, stored_cases
from clinrecon.io.folders import NIFTI, children, files_under, has_suffix, natural, stem
from clinrecon.io.search import canonical
from clinrecon.io.sources import LABELS, Source

_SUFFIXES_SINCE_2023 = ("t2f", "t1n", "t1c", "t2w")
_SUFFIXES = (*CONTRASTS, *_SUFFIXES_SINCE_2023, LABELS)
_FILE = re.compile(rf"(?:(?P<case>.+)[_-])?(?P<suffix>{'|'.join(_SUFFIXES)})", re.IGNORECASE)
_SINCE_2023 = re.compile(r"(?P<subject>BraTS-(?P<task>[A-Z]+)-\d+)-(?P<visit>\d{3})", re.IGNORECASE)
_UNTIL_2019 = re.compile(r"BraTS1[789]_(?P<site>[^_]+)_(?P<patient>[^_]+)_\d+", re.IGNORECASE)
_FIRST_VISIT_AFTER_TREATMENT = 100

Found = list[tuple[str, Path]]


def _find(root: Path) -> dict[str, Found]:
    """Each case's files, with their suffixes in lower case."""
    cases: dict[str, Found] = defaultdict(list)
    for path in files_under(root):
        if has_suffix(path, NIFTI) and (match := _FILE.fullmatch(stem(path))):
            cases[match["case"] or path.parent.name].append((match["suffix"].lower(), path))
    return cases


def _recognises(root: Path) -> bool:
    return any(len({suffix for suffix, _ in found}) > 1 for found in _find(root).values())


def _label_meaning(name: str, found: Found) -> str | None:
    if match := _SINCE_2023.fullmatch(name):
        if match["task"].upper() == "PED":
            return None
        return "brats2024" if int(match["visit"]) >= _FIRST_VISIT_AFTER_TREATMENT else "brats2023"
    return "brats2023" if any(suffix in _SUFFIXES_SINCE_2023 for suffix, _ in found) else "brats2017"


def _subject(name: str, seen: dict[str, str]) -> str:
    """Visits share a subject, and so do the copies of one patient in the 2017 to 2019 releases."""
    if match := _SINCE_2023.fullmatch(name):
        return match["subject"]
    if match := _UNTIL_2019.fullmatch(name):
        return seen.setdefault(re.sub(r"(?<=TCIA)\d+", "", f"{match['site']}_{match['patient']}"), name)
    return name


def _label_files(name: str, found: Found, folder: Path) -> list[Path]:
    """One mask of the 2020 release is misnamed ``..._Segm.nii``, so a case's own folder is searched too."""
    named = [path for suffix, path in found if suffix == LABELS]
    if named or folder.name != name:
        return named
    return [path for path in children(folder) if has_suffix(path, NIFTI) and stem(path).endswith("_Segm")]


def _list_cases(root: Path, settings: CohortSettings) -> list[Case]:
    channels, cases = chosen_channels(settings, CONTRASTS), _find(root)
    folders = {name: found[0][1].parent for name, found in cases.items()}
    for parent in {folder.parent for name, folder in folders.items() if folder.name == name and folder != root}:
        for folder in children(parent):
            if folder.is_dir() and (_SINCE_2023.fullmatch(folder.name) or _UNTIL_2019.fullmatch(folder.name)):
                folders.setdefault(folder.name, folder)
    entries = []
    seen: dict[str, str] = {}
    for name in sorted(folders, key=natural):
        found, folder = cases[name], folders[name]
        grades = [part.upper() for part in folder.parts[-2:] if part.upper() in ("HGG", "LGG")]
        entry = Entry(
            name,
            _subject(name, seen),
            channels,
            [Source(path, (canonical(suffix),)) for suffix, path in found if suffix != LABELS],
            folder,
            label_meaning=_label_meaning(name, found),
            attributes={"grade": grades[0]} if grades else {},
        )
        entries.append(entry.with_labels(_label_files(name, found, folder)))
    return stored_cases(entries, settings)


BRATS = Layout(
    _recognises,
    _list_cases,
    "NIfTI files in the BraTS layout",
    (
        "Menze BH et al. The Multimodal Brain Tumor Image Segmentation Benchmark (BRATS). "
        "IEEE Trans Med Imaging 2015;34:1993.",
        "Bakas S et al. Advancing The Cancer Genome Atlas glioma MRI collections with expert segmentation "
        "labels and radiomic features. Sci Data 2017;4:170117.",
    ),
)
