"""``clinrecon reconstruct`` and ``clinrecon segment``: one stage on one case, as a study would run it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from clinrecon.cohorts import open_cohort
from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.identity import at_path
from clinrecon.cohorts.projections import ProjectionData, projection_case
from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.text import counted
from clinrecon.core.volume import Volume
from clinrecon.io.folders import BART, DICOM, HDF5, MRD, NIFTI, NUMPY, has_suffix
from clinrecon.io.kspace import holds_kspace, read_kspace
from clinrecon.io.nifti import write_nifti
from clinrecon.io.nm_writer import write_nm
from clinrecon.io.outputs import write_image
from clinrecon.io.sources import Source, read_channels
from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.measured import as_acquisition, fully_sampled
from clinrecon.networks.domains import DOMAINS
from clinrecon.networks.inference import Precision, default_device
from clinrecon.spect.acquisition import Camera, SpectCondition
from clinrecon.spect.projections import SUFFIXES
from clinrecon.spect.scanner import load_scanner
from clinrecon.study.methods import AnyMethod
from clinrecon.study.methods.method import Aligned, Method
from clinrecon.study.modalities.mri import MriCondition
from clinrecon.study.parts import Arm, Job, Part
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
) -> list[str]:
    """Reconstruct SPECT projections, raw k-space or an image, cut down first if ``condition`` says so.

    ``scanner`` and ``matrix`` describe the camera of projections. Returns sentences on how raw k-space was read,
    and on weights that have seen no patient.
    """
    if (raw := holds_kspace(path)) is None and has_suffix(path, NUMPY + BART + MRD):
        cause = "the file is missing, truncated or not an array of numbers"
        raise InputError(cause, "Check the path, or save it again.", path)
    schema: Any = AnyMethod
    chosen: Method = load_document(method, schema, overrides)
    counts = has_suffix(path, SUFFIXES) and not raw
    spect = counts or chosen.modalities == ("spect",)
    if raw and spect:
        raise InputError(f"{chosen.type} does not reconstruct MRI k-space", "Use --method l1_wavelet.", path)
    _check_output(out, NIFTI + DICOM + HDF5 * (not spect))
    condition = {key: value for key, value in condition.items() if value is not None}
    allowed = (SpectCondition if counts else MriCondition).model_fields.keys() - ({"phase", "coils"} if raw else set())
    stray = [key for key in condition if key not in allowed]
    for key in stray + [key for key, file in (("scanner", scanner), ("matrix", matrix)) if file and not counts]:
        kind = "projections" if counts else "measured k-space" if raw else "an image"
        raise InputError(f"--{key.replace('_', '-')} does not apply to {kind}", "Leave it out.", path)
    if counts:
        camera = Camera(load_scanner(scanner), matrix, device=default_device().type)
        image = _from_projections(path, chosen, load_document(condition, SpectCondition), camera, seed, precision)
    else:
        run = partial(_from_scan, path, chosen, load_document(condition, MriCondition), seed, precision)
        if raw:
            return _each_volume(path, out, run, chosen.type) + _cautions(chosen)
        image = run(Source(path).read())
    (write_nm if spect and has_suffix(out, DICOM) else partial(write_image, description=chosen.type))(out, image)
    return _cautions(chosen)


def _cautions(method: Method) -> list[str]:
    names = [each.name for each in method.networks() if each.card and each.card.simulated_only]
    return [f"{name} was trained on simulation alone, and is not validated on patients." for name in names]


def _each_volume(path: Path, out: Path, run: Callable[[Acquisition], Volume], description: str) -> list[str]:
    """Reconstruct a raw file's volumes apart, since each may have its own sampling, and write them as channels."""
    volumes = read_kspace(path)
    scans, oriented = [as_acquisition(volume, path) for volume in volumes], volumes[0].oriented
    images = [run(scan) for scan in scans]
    if not all(image.same_grid(images[0]) for image in images):
        raise InputError("the file's volumes lie on different grids", "Give each its own file.", path)
    image = Volume.stack({f"volume{n}": image.data[0] for n, image in enumerate(images, 1)}, images[0].affine)
    write_image(out, image, description=description + ", orientation unknown" * (not oriented))
    return _as_read(scans, oriented=oriented)


def _as_read(scans: Sequence[Acquisition], *, oriented: bool) -> list[str]:
    first = scans[0]
    slices, coils = first.kspace.shape[1:3]
    sampling = "fully sampled" if fully_sampled(first.mask) else f"undersampled to {first.sampling_fraction:.1%}"
    volumes = f"{len(scans)} volumes, each of " * (len(scans) > 1)
    read = f"Read {volumes}{counted(slices, 'slice')} from {counted(coils, 'coil')}, {sampling}."
    return [read] if oriented else [read, "The file gives no orientation, so the image's sides mean nothing."]


def _from_projections(
    path: Path, method: Method, condition: SpectCondition, camera: Camera, seed: int, precision: Precision
) -> Volume:
    if "spect" not in (method.modalities or ["spect"]):
        raise InputError(f"{method.type} does not reconstruct SPECT projections", "Use --method mlem.", path)
    case = projection_case(path.name, path.name, path, camera.scanner)
    data = cast(ProjectionData, case.load())
    acquired = condition.acquire(data.projections(), camera, seed=seed)
    return method.reconstruct(Job(_ready(method, case), lambda: acquired, lambda: data.image, precision))


def _from_scan(
    path: Path, method: Method, settings: MriCondition, seed: int, precision: Precision, given: Acquisition | Volume
) -> Volume:
    image = given.image if isinstance(given, Acquisition) else given
    acquired = settings.apply(given, seed=seed, mask_seed=seed)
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
        raise InputError("the result cannot be written in this format", f"End the name in {', '.join(suffixes)}.", out)
    if out.exists():
        raise InputError("this already exists", "Remove it, or choose another --out.", out)
