"""Cohorts: lists of cases, read from files or simulated."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.kinds import Cohort, Layout, Phantom, chosen_channels
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import derive_seed
from clinrecon.core.registry import Registry
from clinrecon.core.text import counted

__all__ = ["LAYOUTS", "PHANTOMS", "Cohort", "CohortSettings", "Layout", "Phantom", "open_cohort"]

# Detection tries plug-ins first, then these in order.
LAYOUTS: Registry[Layout] = Registry(
    "layout",
    {
        "manifest": "clinrecon.cohorts.manifest:MANIFEST",
        "decathlon": "clinrecon.cohorts.decathlon:DECATHLON",
        "bids": "clinrecon.cohorts.bids:BIDS",
        "brats": "clinrecon.cohorts.brats:BRATS",
        "kspace": "clinrecon.cohorts.files:KSPACE",
        "files": "clinrecon.cohorts.files:FILES",
        "dicom": "clinrecon.cohorts.dicom:DICOM",
    },
)
PHANTOMS: Registry[Phantom] = Registry("phantom", {"brain": "clinrecon.cohorts.brain:BRAIN"})

DEFAULT_PHANTOMS = 8
FIRST_TRAINING_SEED = 2**32
"""A study's phantoms have 32-bit seeds, so no study can meet a phantom that a network was trained on."""


def open_cohort(
    settings: CohortSettings,
    *,
    seed: int,
    phantom: str = "brain",
    training: bool = False,
    otherwise: Layout | None = None,
) -> Cohort:
    """List a cohort without reading voxels. A faulty case is listed too, and raises when it is loaded.

    Args:
        seed: Decides the phantoms. The first ones stay the same when more are asked for.
        phantom: The entry of ``PHANTOMS`` that ``source: phantom`` means.
        training: Whether to draw phantoms from the seeds reserved for training.
        otherwise: The layout to use where no registered one is recognised.
    """
    if settings.path:
        return _stored(settings.path, settings, otherwise)
    kind = PHANTOMS[phantom]
    if settings.contrast and not settings.channels:
        settings = settings.model_copy(update={"channels": (settings.contrast,)})
    channels = chosen_channels(settings, kind.channels)
    cases = []
    for number in range(1, (settings.cases or DEFAULT_PHANTOMS) + 1):
        name, own_seed = phantom_name(number, training=training), phantom_seed(seed, number, training=training)
        recipe = repr([phantom, own_seed, settings.shape, settings.slice_mm, channels, settings.use_labels])
        load = partial(_simulate, kind, own_seed, settings)
        regions = kind.regions if settings.use_labels else ()
        cases.append(Case(name, name, load, channels, regions, recipe=recipe, simulated=True))
    description = f"The cohort is {counted(len(cases), 'simulated patient')}. {kind.description}"
    return Cohort(tuple(cases), description, kind.citations, kind.simulate.__module__)


def phantom_name(number: int, *, training: bool) -> str:
    return f"{'training_' if training else ''}phantom_{number:03d}"


def phantom_seed(*choices: int, training: bool) -> int:
    return derive_seed("phantom", *choices) + FIRST_TRAINING_SEED * training


def _simulate(kind: Phantom, seed: int, settings: CohortSettings) -> CaseData:
    data = kind.simulate(seed, settings)
    image = data.image.select(settings.channels or kind.channels)
    return replace(data, image=image, labels=data.labels if settings.use_labels else None)


def _stored(path: Path, settings: CohortSettings, otherwise: Layout | None) -> Cohort:
    if not path.exists():
        raise InputError("the cohort's path does not exist", "Check `path` or --data.", path)
    candidates = (LAYOUTS[name] for name in LAYOUTS if LAYOUTS[name].recognises(path))
    layout = LAYOUTS[settings.layout] if settings.layout else next(candidates, otherwise)
    found = layout.list_cases(path, settings) if layout else []
    if not layout or not found:
        fix = "Give a BraTS, Decathlon or BIDS folder, a folder of image, k-space or DICOM files, or a manifest."
        raise InputError("no cases were found here", fix, path)
    ((name, count),) = Counter(case.name.casefold() for case in found).most_common(1)
    if count > 1:
        fix = "Give each a name that differs by more than letter case."
        raise InputError(f"{count} cases have the same name", fix, f"{path}, case {name}")
    cases = tuple(found[: settings.cases])
    subjects = len({case.subject for case in cases})
    sentences = [
        f"The cohort is {counted(len(cases), 'scan')} of {counted(subjects, 'subject')}, read from "
        f"{layout.origin}, with the channels {', '.join(cases[0].channels)}."
    ]
    if len(cases) < len(found):
        sentences.append(f"They are the first of {len(found)} scans.")
    if regions := next((case.regions for case in cases if case.regions), ()):
        sentences.append(f"The cohort's own labels define the regions {', '.join(regions)}.")
    if settings.resample:
        sentences.append("Files on other grids were interpolated onto the grid of each case's first channel.")
    return Cohort(cases, " ".join(sentences), layout.citations, layout.list_cases.__module__)
