"""The Decathlon: ``imagesTr`` with a 4-D file per case, ``labelsTr`` and ``dataset.json``."""

import json
from pathlib import Path

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.kinds import CONTRASTS, Layout, chosen_channels
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.cohorts.stored import Entry, Meaning, stored_cases
from clinrecon.core.errors import InputError
from clinrecon.core.limits import TABLE_BYTES
from clinrecon.io.folders import NIFTI, children, has_suffix, stem
from clinrecon.io.search import canonical
from clinrecon.io.sources import Source

_BRAIN_LABELS = {1: "edema", 2: "non-enhancing", 3: "enhancing"}


def _description(path: Path) -> tuple[tuple[str, ...], Meaning]:
    """The stored channels and the label map. Without ``dataset.json``, those of the brain tumour task."""
    if not path.exists():
        return CONTRASTS, "decathlon"
    TABLE_BYTES.check(path.stat().st_size, path)
    try:
        content = json.loads(path.read_bytes())
        channels = tuple(canonical(content["modality"][str(n)]) for n in range(len(content["modality"])))
        labels = {int(value): name.strip() for value, name in content["labels"].items() if int(value)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cause = "the file does not list `modality` and `labels` by number, as the Decathlon's does"
        raise InputError(cause, "Restore it, or list the cases in a manifest.", path) from None
    if {value: name.lower().split(" ")[0] for value, name in labels.items()} == _BRAIN_LABELS:
        return channels, "decathlon"
    return channels, {name: (value,) for value, name in labels.items()}


def _list_cases(root: Path, settings: CohortSettings) -> list[Case]:
    stored, meaning = _description(root / "dataset.json")
    channels = chosen_channels(settings, stored)
    labels = {stem(path): path for path in children(root / "labelsTr") if has_suffix(path, NIFTI)}
    entries = [
        Entry(stem(path), stem(path), channels, [Source(path, stored)], path, labels.get(stem(path)), meaning)
        for path in children(root / "imagesTr")
        if has_suffix(path, NIFTI)
    ]
    return stored_cases(entries, settings)


DECATHLON = Layout(
    lambda root: (root / "imagesTr").is_dir(),
    _list_cases,
    "NIfTI files in the layout of the Medical Segmentation Decathlon",
    ("Antonelli M et al. The Medical Segmentation Decathlon. Nat Commun 2022;13:4128.",),
)
