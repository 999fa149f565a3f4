"""``clinrecon reconstruct`` and ``clinrecon segment``: one stage on one case, as a study would run it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from clinrecon.cohorts import open_cohort
from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.identity import at_path
from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.folders import NIFTI, has_suffix
from clinrecon.io.nifti import write_nifti
from clinrecon.io.sources import Source, read_channels
from clinrecon.networks.domains import DOMAINS
from clinrecon.networks.inference import Precision, default_device
from clinrecon.study.methods import AnyMethod
from clinrecon.study.methods.method import Aligned, Method
from clinrecon.study.methods.stored import Unchanged
from clinrecon.study.modalities.mri import MriCondition
from clinrecon.study.parts import Acquired, Arm, Job, Part
from clinrecon.study.segmenters.brats_unet import TumourSegmenter

_BRATS_2023_LABELS = np.array([0, 2, 1, 3], np.uint8)
"""By the number of nested regions that hold a voxel: background, oedema, core, enhancing."""


def reconstruct(
    path: Path,
    out: Path,
    method: Mapping[str, Any],
    *,
    condition: Mapping[str, Any],
    overrides: Sequence[str] = (),
    seed: int = 0,
    precision: Precision = "auto",
) -> None:
    """Reconstruct an image, undersampled first if ``condition`` says so, and otherwise taken as it is."""
    _check_output(out)
    schema: Any = AnyMethod
    chosen: Method = load_document(method, schema, overrides)
    settings = load_document(condition, MriCondition)
    image = Source(path).read()
    acquired: Acquired = settings.acquire(image, seed=seed, mask_seed=seed) if settings.simulates else Unchanged(image)
    arm = _ready(chosen, path, image)
    write_nifti(out, chosen.reconstruct(Job(arm, lambda: acquired, lambda: image, precision)))


def segment(paths: Sequence[Path], out: Path, *, weights: str, precision: Precision = "auto") -> dict[str, float]:
    """Write a tumour label map with BraTS 2023's values, and return each region's volume in mL.

    ``paths`` is a case's folder, a 4-D file, or a file per channel in the network's order.
    """
    _check_output(out)
    segmenter = load_document({"weights": weights}, TumourSegmenter)
    image = _read_case(paths, segmenter.inputs)
    arm = _ready(segmenter, paths[0], image)
    for network in segmenter.networks():
        if network.card and network.card.domain in DOMAINS and DOMAINS[network.card.domain][0](image):
            cause = f"{network.name} {DOMAINS[network.card.domain][1]}"
            raise InputError(cause, "Prepare the images as its training images were.", paths[0])
    regions = segmenter.segment(Aligned(image, image), arm, precision)
    write_nifti(out, Volume(_BRATS_2023_LABELS[regions.data.sum(0, keepdims=True)], image.affine))
    return {name: int(regions[name].sum()) * regions.voxel_ml for name in regions.channels}


def _read_case(paths: Sequence[Path], channels: tuple[str, ...]) -> Volume:
    if len(paths) == len(channels):
        return read_channels([Source(path, (name,)) for path, name in zip(paths, channels, strict=True)], channels)
    if len(paths) > 1:
        raise InputError(f"{len(paths)} files were given", f"Give one each for {', '.join(channels)}, in that order.")
    if not paths[0].is_dir():
        return Source(paths[0], channels).read()
    cases = open_cohort(at_path(None, paths[0]).model_copy(update={"use_labels": False}), seed=0).cases
    if len(cases) > 1:
        raise InputError(f"the folder holds {len(cases)} cases", "Give one case's folder, or run a study.", paths[0])
    return cases[0].load().image


def _ready(part: Part, path: Path, image: Volume) -> Arm:
    arm = Arm(Case(path.name, path.name, lambda: CaseData(image), image.channels), "", part.type)
    part.check([arm])
    for network in part.networks():
        network.module.to(default_device())
    return arm


def _check_output(out: Path) -> None:
    if not has_suffix(out, NIFTI):
        raise InputError("the result is written as NIfTI", "End the name in .nii.gz or .nii.", out)
    if out.exists():
        raise InputError("this already exists", "Remove it, or choose another --out.", out)
