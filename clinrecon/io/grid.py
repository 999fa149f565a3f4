"""Moving a volume onto another's voxels, through the affines and never by array shape.

``onto_grid(volume, reference)`` is exact where the voxel centres coincide, as after a change of axis order, a
flip, a crop or padding; ``is_aligned`` says whether they do. Otherwise images are interpolated with cubic
splines and regions take the nearest voxel. Voxels outside the volume's field of view become zero, and
``coverage`` gives the share of the reference's signal that is not lost so.
"""

from dataclasses import replace
from os import PathLike

import numpy as np
from nibabel.orientations import apply_orientation, inv_ornt_aff, io_orientation
from scipy.ndimage import affine_transform

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume

LEAST_COVERAGE = 0.9
_MISPLACED_SHARE = 0.25
_FIX = "Export it with the position and orientation of the reference image"


def reoriented(volume: Volume, reference: Volume) -> Volume:
    """The same voxels at the same places, with the axes ordered and flipped most like the reference's."""
    orientation = io_orientation(np.linalg.solve(reference.affine, volume.affine))
    if (orientation == [[0, 1], [1, 1], [2, 1]]).all():
        return volume
    arrays = {name: apply_orientation(volume[name], orientation) for name in volume.channels}
    return Volume.stack(arrays, volume.affine @ inv_ornt_aff(orientation, volume.shape))


def is_aligned(volume: Volume, reference: Volume) -> bool:
    """Whether ``onto_grid`` needs no interpolation."""
    return _offset(reoriented(volume, reference), reference) is not None


def coverage(volume: Volume, reference: Volume) -> float:
    """The share of the reference's summed absolute signal that lies in the volume's field of view."""
    signal = np.abs(reference.slices).sum(axis=0, dtype=np.float32)
    total = signal.sum(dtype=float)
    return float(signal.sum(dtype=float, where=_seen(volume, reference)) / total) if total else 1.0


def onto_grid(volume: Volume, reference: Volume, where: str | PathLike[str] = "") -> Volume:
    """``volume`` on the reference's grid. Boolean volumes are regions, and others are images.

    Raises:
        InputError: Naming ``where``, if an image covers less than 90% of the reference's signal; or if
            regions, which may be cropped, fall outside the reference's field of view or have a plainly wrong
            affine.
    """
    turned = reoriented(volume, reference)
    regions = volume.data.dtype == np.bool_
    if turned.same_grid(reference):
        result = replace(turned, affine=reference.affine)
    elif regions and (share := coverage(reference, turned)) < LEAST_COVERAGE:
        cause = f"by the affines, only {share:.0%} of the labelled voxels lie in the image's field of view"
        raise InputError(cause, f"{_FIX}.", where)
    elif not regions and (share := coverage(turned, reference)) < LEAST_COVERAGE:
        cause = f"by the affines, the image's field of view holds only {share:.0%} of the reference's signal"
        raise InputError(cause, f"{_FIX}, and with all its slices.", where)
    else:
        result = _resampled(turned, reference)
    if regions and volume.shape == reference.shape and not volume.same_grid(reference):
        image = reference.data[0]
        anatomy = image > image.mean()
        by_array, by_affine = (anatomy[each.data.any(axis=0)] for each in (volume, result))
        if by_affine.size and by_affine.mean() < by_array.mean() - _MISPLACED_SHARE:
            cause = "the labels' affine moves them off the anatomy, although their array lies on it"
            raise InputError(cause, f"{_FIX}.", where)
    return result


def _resampled(volume: Volume, reference: Volume) -> Volume:
    slices = np.zeros((len(volume.channels), *reference.shape[::-1]), volume.data.dtype)
    if (offset := _offset(volume, reference)) is not None:
        start = np.maximum(-offset, 0)
        stop = np.maximum(np.minimum(reference.shape, volume.shape - offset), start)
        source = volume.data[:, *map(slice, start + offset, stop + offset)]
        slices.transpose(0, 3, 2, 1)[:, *map(slice, start, stop)] = source
    else:
        order, degree = [2, 1, 0, 3], 0 if volume.data.dtype == np.bool_ else 3
        matrix = np.linalg.solve(volume.affine, reference.affine)[np.ix_(order, order)]
        for source, target in zip(volume.slices, slices, strict=True):
            affine_transform(source, matrix, output=target, order=degree, mode="nearest")
            np.clip(target, source.min(), source.max(), out=target)
        slices *= _seen(volume, reference)
    return Volume(slices.transpose(0, 3, 2, 1), reference.affine, volume.channels)


def _offset(volume: Volume, reference: Volume) -> Array | None:
    """The volume's index of the reference's first voxel, if the grids differ by whole voxels only."""
    shift = np.eye(4)
    shift[:3, 3] = np.rint(np.linalg.solve(volume.affine, reference.affine)[:3, 3])
    aligned = reference.same_grid(replace(reference, affine=volume.affine @ shift))
    return shift[:3, 3].astype(int) if aligned else None


def _seen(volume: Volume, reference: Volume) -> Array:
    """Which of the reference's voxels lie in the volume's field of view, with axes (slice, row, column)."""
    k, j, i = (index.astype(np.float32) for index in np.indices(reference.shape[::-1], sparse=True))
    seen = np.ones(reference.shape[::-1], bool)
    rows = np.linalg.solve(volume.affine, reference.affine)[:3].tolist()
    for (a, b, c, d), size in zip(rows, volume.shape, strict=True):
        seen &= np.abs(a * i + b * j + (c * k + d - (size - 1) / 2)) <= size / 2 + 1e-3
    return seen
