"""A SPECT case for reading: every arm turned to the reference's heart axes, and scaled to its own myocardial peak."""

from dataclasses import replace

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.record import CaseRecord
from clinrecon.core.volume import Array
from clinrecon.io.nifti import read_nifti
from clinrecon.measures.cardiac.locate import locate
from clinrecon.measures.cardiac.space import Field
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.cardiac.views import HALF_WIDTH_MM
from clinrecon.reader_study.display import Block, Prepared, Version, to_counts
from clinrecon.reader_study.material import Material, ReadCase
from clinrecon.stats.settings import stratum_of

_VOXEL_MM = 2.5
_ENDS = (("apex", "base"), ("ant", "inf"), ("sep", "lat"))


class NoVentricleError(InputError):
    """A case that cannot be turned to its heart's axes."""


def prepare_spect(material: Material, case: ReadCase) -> Prepared:
    (channel,), versions = material.channels, {arm: Version() for arm in material.arms}
    for scan in case.scans:
        ventricle, name = _ventricle(material, scan), stratum_of(scan.attributes) or "perfusion"
        points, length = _short_axis_grid(ventricle), round(ventricle.length_mm / _VOXEL_MM)
        for arm, version in versions.items():
            image = read_nifti(material.image(scan, arm, channel))
            try:
                uptake = sample_uptake(image, ventricle)
            except InputError as error:
                raise NoVentricleError(error.cause) from None
            cube, polar = to_counts(Field.exact(image)(points) / uptake.peak), to_counts(uptake.polar.values / 100)
            version.series.append(replace(image, data=to_counts(image.data / uptake.peak), channels=(name,)))
            version.blocks.append(Block(name, cube, (_VOXEL_MM,) * 3, _ENDS, polar, length))
    return Prepared(versions)


def _ventricle(material: Material, scan: CaseRecord) -> Ventricle:
    """The run's own, if it measured perfusion."""
    if (path := material.run.case(scan.name) / "ventricle.json").is_file():
        return Ventricle.load(path)
    reference = read_nifti(material.image(scan, material.arms[0], material.channels[0]))
    try:
        return locate(reference)
    except InputError as error:
        raise NoVentricleError(error.cause) from None


def _short_axis_grid(ventricle: Ventricle) -> Array:
    """A cube of points about the ventricle, whose axes run as ``_ENDS`` says."""
    lateral, anterior, apical = ventricle.axes
    steps = np.arange(-HALF_WIDTH_MM, HALF_WIDTH_MM + 1, _VOXEL_MM)
    offsets = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
    return (ventricle.apex + ventricle.base) / 2 + offsets @ np.array([-apical, -anterior, lateral])
