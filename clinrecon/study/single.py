"""``clinrecon reconstruct`` and ``clinrecon segment``: one stage on one case, as a study would run it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from clinrecon.cohorts import open_cohort
from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.identity import at_path
from clinrecon.cohorts.projections import ProjectionData, projection_case
from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.folders import DICOM, NIFTI, has_suffix
from clinrecon.io.nifti import write_nifti
from clinrecon.io.nm_writer import write_nm
from clinrecon.io.sources import Source, read_channels
from clinrecon.networks.domains import DOMAINS
from clinrecon.networks.inference import Precision, default_device
from clinrecon.spect.acquisition import Camera, SpectCondition
from clinrecon.spect.projections import SUFFIXES
from clinrecon.spect.scanner import load_scanner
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
    scanner: Path | None = None,
    matrix: Path | None = None,
    overrides: Sequence[str] = (),
    seed: int = 0,
    precision: Precision = "auto",
) -> None:
    """Reconstruct SPECT projections or an image, cut down first if ``condition`` says so.

    ``scanner`` and ``matrix`` describe the camera of projections, whose result may be NM DICOM (``.dcm``).
    """
    raw = has_suffix(path, SUFFIXES)
    _check_output(out, NIFTI + DICOM * raw)
    schema: Any = AnyMethod
    chosen: Method = load_document(method, schema, overrides)
    condition = {key: value for key, value in condition.items() if value is not None}
    stray = [key for key in condition if key not in (SpectCondition if raw else MriCondition).model_fields]
    for key in stray + [key for key, file in (("scanner", scanner), ("matrix", matrix)) if file and not raw]:
        cause = f"--{key.replace('_', '-')} does not apply to {'projections' if raw else 'an image'}"
        raise InputError(cause, "Leave it out.", path)
    if raw:
        camera = Camera(load_scanner(scanner), matrix, device=default_device().type)
        image = _from_projections(path, chosen, load_document(condition, SpectCondition), camera, seed, precision)
    else:
        image = _from_image(path, chosen, load_document(condition, MriCondition), seed, precision)
    (write_nm if has_suffix(out, DICOM) else write_nifti)(out, image)


def _from_projections(
    path: Path, method: Method, condition: SpectCondition, camera: Camera, seed: int, precision: Precision
) -> Volume:
    if "spect" not in (method.modalities or ["spect"]):
        raise InputError(f"{method.type} does not reconstruct SPECT projections", "Use --method mlem.", path)
    case = projection_case(path.name, path.name, path, camera.scanner)
    data = cast(ProjectionData, case.load())
    acquired = condition.acquire(data.projections(), camera, seed=seed)
    return method.reconstruct(Job(_ready(method, case), lambda: acquired, lambda: data.image, precision))


def _from_image(path: Path, method: Method, settings: MriCondition, seed: int, precision: Precision) -> Volume:
    image = Source(path).read()
    acquired: Acquired = settings.acquire(image, seed=seed, mask_seed=seed) if settings.simulates else Unchanged(image)
    return method.reconstruct(Job(_ready(method, _case(path, image)), lambda: acquired, lambda: image, precision))


def segment(paths: Sequence[Path], out: Path, *, weights: str, precision: Precision = "auto") -> dict[str, float]:
    """Write a tumour label map with BraTS 2023's values, and return each region's volume in mL.

    ``paths`` is a case's folder, a 4-D file, or a file per channel in the network's order.
    """
    _check_output(out, NIFTI)
    segmenter = load_document({"weights": weights}, TumourSegmenter)
    image = _read_case(paths, segmenter.inputs)
    arm = _ready(segmenter, _case(paths[0], image))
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


def _case(path: Path, image: Volume) -> Case:
    return Case(path.name, path.name, lambda: CaseData(image), image.channels)


def _ready(part: Part, case: Case) -> Arm:
    arm = Arm(case, "", part.type)
    part.check([arm])
    for network in part.networks():
        network.module.to(default_device())
    return arm


def _check_output(out: Path, suffixes: tuple[str, ...]) -> None:
    if not has_suffix(out, suffixes):
        cause = "the result is written as NIfTI" + " or NM DICOM" * (suffixes != NIFTI)
        raise InputError(cause, f"End the name in {' or '.join(suffixes[:3])}.", out)
    if out.exists():
        raise InputError("this already exists", "Remove it, or choose another --out.", out)
