"""Locating a case's ventricle and reading each arm with it. What these return is stored between runs."""

from dataclasses import astuple
from pathlib import Path

from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.projections import ProjectionData
from clinrecon.core.volume import Volume
from clinrecon.io.nifti import write_nifti
from clinrecon.measures.cardiac.locate import Override, locate
from clinrecon.measures.cardiac.settings import PerfusionSettings
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.perfusion_scan import cautions, voxel_digest
from clinrecon.study.examiner import Json

MASK, GEOMETRY = "myocardium.nii.gz", "ventricle.json"


def locate_case(
    reference: Volume, data: CaseData, override: Override | None, settings: PerfusionSettings
) -> tuple[Json, Json]:
    """The ventricle, and the case's facts: a phantom's include the reading of its true activity."""
    ventricle = locate(reference, override=override)
    geometry = ventricle.model_dump(mode="json")
    facts = {"areas": geometry["areas"], "cautions": cautions(ventricle)}
    if isinstance(data, ProjectionData) and data.truth:
        facts |= {"truth": read_arm(geometry, data.truth.activity, settings), "extent": data.truth.defect_extent}
    return geometry, facts


def write_case(geometry: Json, reference: Volume, folder: Path) -> None:
    ventricle = Ventricle.model_validate(geometry)
    write_nifti(folder / MASK, ventricle.myocardium(reference))
    ventricle.save(folder / GEOMETRY)


def read_arm(geometry: Json, image: Volume, settings: PerfusionSettings) -> Json:
    """The polar map, the values that need no limits, and a digest that tells a copy of the image."""
    uptake = sample_uptake(image, Ventricle.model_validate(geometry), settings)
    values = [astuple(value) for value in uptake.values() + uptake.segment_values()]
    return {"polar": uptake.polar.values.tolist(), "values": values, "digest": voxel_digest(image)}
