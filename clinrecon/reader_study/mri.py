"""An MRI case for reading: the same slices, brightness and background in every arm, and no face."""

from collections.abc import Sequence

import nibabel as nib
import numpy as np

from clinrecon.core.volume import Array, Volume
from clinrecon.io.nifti import read_nifti
from clinrecon.io.skull import has_skull
from clinrecon.reader_study.display import Block, Prepared, Version, to_counts
from clinrecon.reader_study.material import Material, ReadCase, label_files
from clinrecon.report.slab import THICKEST_MM, Slab, slice_totals

_BRIGHT_END = 0.999
_TISSUE = 0.1
"""Of the bright end."""
_FAINT = 0.03
"""Of the bright end: about the least that shows in the opening window."""
_SMALLEST_HEAD_MM = 80
_LARGEST_BRAIN_ML = 2300


def prepare_mri(material: Material, case: ReadCase) -> Prepared:
    scan, design = case.record, material.design
    path = material.image(scan, material.arms[0], material.channels[0])
    grid = read_nifti(path)
    areas = {region: slice_totals(file) for region, file in label_files(material.run, scan).items()}
    count = min(design.slices or grid.shape[2], grid.shape[2])
    safe = max(int(THICKEST_MM / grid.spacing[2]), 1)
    cut = count > safe and not (design.faceless or material.record.simulated) and could_show_face(grid)
    kept = _about_the_lesion(grid, list(areas.values()), safe if cut else count)
    affine = grid.affine @ nib.affines.from_matvec(np.eye(3), (0, 0, kept.start))
    screen = Slab.around(path, kept.start)
    spacing, ends = (float(grid.spacing[2]), *screen.spacing), ((), screen.sides[2:], screen.sides[:2])
    versions = {arm: Version() for arm in material.arms}
    for channel in material.channels:
        images = [read_nifti(material.image(scan, arm, channel)).data[0, ..., kept] for arm in material.arms]
        for version, counts in zip(versions.values(), on_one_scale(images), strict=True):
            version.series.append(Volume(counts[None], affine, (channel,)))
            version.blocks.append(Block(channel, nib.apply_orientation(counts, screen.turn), spacing, ends))
    return Prepared(versions, {region: bool(area[kept].any()) for region, area in areas.items()}, cut)


def could_show_face(image: Volume) -> bool:
    """True unless the image is too small for a head, or is in every way like a skull-stripped brain."""
    if max(image.spacing[:2] * image.shape[:2]) < _SMALLEST_HEAD_MM:
        return False
    filled = np.count_nonzero(image.data[0])
    brain_like = filled < 0.8 * image.data[0].size and filled * image.voxel_ml < _LARGEST_BRAIN_ML
    return not brain_like or has_skull(image)


def _about_the_lesion(image: Volume, areas: Sequence[Array], count: int) -> slice:
    """So many slices about the largest labelled one, or else about the middle of the signal."""
    signal = np.abs(image.data[0]).sum(axis=(0, 1), dtype=float).cumsum()
    middle = np.sum(areas, axis=0).argmax() if np.any(areas) else signal.searchsorted(signal[-1] / 2)
    start = int(np.clip(middle - count // 2, 0, image.shape[2] - count))
    return slice(start, start + count)


def bright_end(image: Array) -> float:
    values = np.abs(image[image != 0])
    return float(np.quantile(values, _BRIGHT_END)) if values.size else 1.0


def tissue(reference: Array) -> Array:
    """The voxels over which the arms are made equally bright."""
    return np.abs(reference) >= _TISSUE * bright_end(reference)


def on_one_scale(images: Sequence[Array]) -> list[Array]:
    """One contrast of a case in each arm, the reference first, as counts.

    Each is multiplied to the same mean over the tissue, and white is the mean of their bright ends. Where any is
    exactly zero, as around a stripped brain, faint values are zero in all: a narrow window would show them.
    """
    inside = tissue(images[0])
    gains = [1 / (float(np.abs(image[inside]).sum(dtype=float)) or 1) for image in images]
    gains = [gain / gains[0] for gain in gains]
    white = float(np.mean([gain * bright_end(image) for gain, image in zip(gains, images, strict=True)]))
    black = min(float(np.quantile(images[0], 1 - _BRIGHT_END)), 0)
    black *= black < -_TISSUE * white  # Only a signed image, such as a z-score, keeps its negative values.
    blank = np.logical_or.reduce([image == 0 for image in images])
    scaled = []
    for gain, image in zip(gains, images, strict=True):
        image = gain * image
        image[blank & (np.abs(image) < _FAINT * white)] = 0
        scaled.append(to_counts((image - black) / (white - black)))
    return scaled
