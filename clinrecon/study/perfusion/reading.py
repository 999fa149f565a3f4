"""Locating a case's ventricle and reading each arm with it. What these return is stored between runs."""

from dataclasses import astuple
from pathlib import Path

import numpy as np

from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.projections import ProjectionData
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import write_nifti
from clinrecon.measures.cardiac.locate import Override, locate
from clinrecon.measures.cardiac.settings import HEART_MM, PerfusionSettings
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.fidelity import decibels
from clinrecon.measures.perfusion_alignment import check_alignment, wall_pattern
from clinrecon.measures.perfusion_scan import cautions, voxel_digest
from clinrecon.study.examiner import Json

MASK, GEOMETRY = "myocardium.nii.gz", "ventricle.json"


def locate_case(
    reference: Volume, data: CaseData, override: Override | None, settings: PerfusionSettings
) -> tuple[Json, Json]:
    """The ventricle, and the case's facts: a phantom's include the reading of its true activity."""
    ventricle = locate(reference, override=override)
    geometry = {"ventricle": ventricle.model_dump(mode="json"), "pattern": wall_pattern(reference, ventricle).tolist()}
    facts = {"areas": ventricle.areas.tolist(), "cautions": cautions(ventricle)}
    if isinstance(data, ProjectionData) and data.truth:
        facts |= {"truth": _summary(data.truth.activity, ventricle, settings), "extent": data.truth.defect_extent}
    return geometry, facts


def write_case(geometry: Json, reference: Volume, folder: Path) -> None:
    ventricle = Ventricle.model_validate(geometry["ventricle"])
    write_nifti(folder / MASK, ventricle.myocardium(reference))
    ventricle.save(folder / GEOMETRY)


def read_arm(geometry: Json, image: Volume, settings: PerfusionSettings, *, foreign: bool) -> Json:
    """A ``foreign`` image was made elsewhere, so its place in the patient is checked first."""
    ventricle = Ventricle.model_validate(geometry["ventricle"])
    if foreign:
        check_alignment(image, ventricle, np.array(geometry["pattern"]))
    return _summary(image, ventricle, settings)


def heart_psnr(geometry: Json, image: Volume, reference: Volume) -> float:
    """Of two images on one grid."""
    voxels = tuple(Ventricle.model_validate(geometry["ventricle"]).voxels_near(reference, HEART_MM)[0].T)
    ours, theirs = image.data[0][voxels].astype(float), reference.data[0][voxels]
    return float(decibels(np.mean((ours - theirs) ** 2) / float(theirs.max()) ** 2))


def _summary(image: Volume, ventricle: Ventricle, settings: PerfusionSettings) -> Json:
    """The polar map, the values that need no limits, and a digest that tells a copy of the image."""
    uptake = sample_uptake(image, ventricle, settings)
    values = [astuple(value) for value in uptake.values() + uptake.net_widths() + uptake.segment_values()]
    return {"polar": uptake.polar.values.tolist(), "values": values, "digest": voxel_digest(image)}
