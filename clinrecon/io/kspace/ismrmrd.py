"""ISMRMRD (MRD) files: an XML header, and a list of readouts that each say where in k-space they belong."""

from math import prod
from pathlib import Path

import h5py
import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.limits import SAMPLES, SMALL_ALLOWANCE, require_plausible
from clinrecon.core.volume import LPS_TO_RAS, Array
from clinrecon.io.hdf5 import nominal_affine, read_dataset, stored_header
from clinrecon.io.kspace.raw import RawKspace, to_image
from clinrecon.io.mrd_header import Header


def _bits(*flags: int) -> np.uint64:
    return np.uint64(sum(1 << (flag - 1) for flag in flags))


_NOT_IMAGING = _bits(19, 23, 24, 26, 27, 28, 29, 30, 31)
"""Noise, navigator, phase-correction, feedback, dummy, surface-coil and phase-stabilisation scans."""
_CALIBRATION, _ALSO_IMAGING, _REVERSED = _bits(20), _bits(21), _bits(22)
_VOLUME = ("repetition", "contrast", "phase", "set")
_DIRECTIONS = ("read_dir", "phase_dir", "slice_dir")
_CONVERT = "Convert the scan again."


def find_groups(file: h5py.File) -> list[str]:
    """The groups that hold a header and readouts."""
    groups = [name for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
    return [name for name in groups if isinstance(file[name], h5py.Group) and {"xml", "data"} <= file[name].keys()]


def read_ismrmrd(file: h5py.File) -> list[RawKspace]:
    """A volume for each repetition, contrast, phase and set, in that order. Averages are averaged."""
    if len(groups := find_groups(file)) != 1:
        raise InputError(f"the file holds {len(groups)} ISMRMRD data sets", "Give a file with one.")
    header = stored_header(file, f"{groups[0]}/xml")
    header.require_cartesian()
    if min(header.matrix("encodedSpace")) < 1:
        raise InputError("the header gives no encoded matrix size", _CONVERT)
    readouts = read_dataset(file, f"{groups[0]}/data", SAMPLES)
    flags = readouts["head"]["flags"]
    skipped = flags & _NOT_IMAGING != 0
    if header.text("encoding/parallelImaging/calibrationMode") in ("separate", "external"):  # Another contrast.
        skipped |= flags & (_CALIBRATION | _ALSO_IMAGING) == _CALIBRATION
    readouts = readouts[~skipped]
    heads = readouts["head"]
    if not len(heads):
        raise InputError("the file holds no imaging readouts", "Give the scan itself, not its noise or calibration.")
    if (heads["flags"] & _REVERSED).any():
        raise InputError("some readouts are reversed, as in echo-planar imaging", "Give a scan with one direction.")
    if heads["encoding_space_ref"].any() or np.ptp(heads["active_channels"]):
        raise InputError("the readouts belong to several encodings or sets of coils", "Give a file with one.")
    if not all((np.abs(heads[name]) < 1e9).all() for name in ("position", *_DIRECTIONS)):
        raise InputError("the position or the orientation of a readout is invalid", _CONVERT)
    keys, volume = np.unique(np.stack([heads["idx"][name] for name in _VOLUME], 1), axis=0, return_inverse=True)
    slices = len(np.unique(heads["idx"]["slice"]))
    claimed = len(keys) * slices * (int(heads["active_channels"][0]) or 1) * prod(header.matrix("encodedSpace"))
    require_plausible(8 * claimed, Path(file.filename), SMALL_ALLOWANCE)
    SAMPLES.check(claimed)
    return [_volume(readouts[volume.ravel() == index], header) for index in range(len(keys))]


def _volume(readouts: Array, header: Header) -> RawKspace:
    heads = readouts["head"]
    _, firsts, slices = np.unique(heads["idx"]["slice"], return_index=True, return_inverse=True)
    order = np.argsort((heads["position"][firsts] * heads["slice_dir"][0]).sum(1), kind="stable")
    kspace = _fill(readouts, np.argsort(order)[slices], header)
    encoded = np.array(header.matrix("encodedSpace"))
    spacing = np.array([extent / n or 1 for extent, n in zip(header.extent("encodedSpace"), encoded, strict=True)])
    wanted = np.rint(header.extent("reconSpace") / spacing).astype(int)
    x, y, z = np.where(wanted > 0, np.minimum(wanted, encoded), encoded).tolist()
    if encoded[2] == 1:
        return _placed(kspace[..., 0], (x, y), spacing, (1, 0, 2), heads[firsts[order]])
    if len(kspace) > 1:
        raise InputError("the 3-D scan has several slabs", "Give a file with one.")
    start = encoded[0] // 2 - x // 2
    across = to_image(kspace[0], (1,))[:, start : start + x].swapaxes(0, 1)
    return _placed(across, (y, z), spacing, (2, 1, 0), heads[:1])


def _fill(readouts: Array, slices: Array, header: Header) -> Array:
    """The mean of the readouts at each place of (slice, coil, x, y, z) k-space."""
    heads, (width, *steps) = readouts["head"], header.matrix("encodedSpace")
    lines = []
    for number, side in enumerate(steps, 1):
        centre = int(header.number(f"encoding/encodingLimits/kspace_encoding_step_{number}/center")) or side // 2
        lines.append(heads["idx"][f"kspace_encode_step_{number}"].astype(int) - centre + side // 2)
        if lines[-1].min() < 0 or lines[-1].max() >= side:
            raise InputError("some readouts lie outside the header's encoded matrix", _CONVERT)
    coils = int(heads["active_channels"][0])
    total = np.zeros((slices.max() + 1, *steps, coils, width), np.complex64)
    counts = np.zeros((len(total), *steps, 1, width), np.float32)
    fields = (heads[name].tolist() for name in ("number_of_samples", "center_sample", "discard_pre", "discard_post"))
    places = zip(slices, *lines, strict=True)
    for values, place, samples, centre, before, after in zip(readouts["data"], places, *fields, strict=True):
        kept = samples - before - after
        start = 0 if kept == width else width // 2 - (centre or samples // 2) + before
        if len(values) != 2 * coils * samples or not 0 <= start < start + kept <= width:
            raise InputError("the length of a readout does not fit its header or the encoded matrix", _CONVERT)
        line = values.astype(np.float32, copy=False).view(np.complex64).reshape(coils, samples)
        total[place][:, start : start + kept] += line[:, before : before + kept]
        counts[place][:, start : start + kept] += 1
    total /= counts.clip(1)
    return total.transpose(0, 3, 4, 1, 2)


def _placed(
    kspace: Array, size: tuple[int, int], spacing: Array, axes: tuple[int, int, int], heads: Array
) -> RawKspace:
    """k-space with its image's geometry.

    Args:
        axes: Which of read, phase and slice the voxel axes run along.
        heads: A readout's header from each 2-D slice in order, or one from a 3-D scan. Each gives a centre in LPS.
    """
    kspace, voxel = np.ascontiguousarray(kspace), spacing[list(axes)]
    directions = np.stack([heads[_DIRECTIONS[axis]] for axis in axes], 2).astype(float)
    if not np.allclose(directions[0].T @ directions[0], np.eye(3), atol=1e-2):
        return RawKspace(kspace, size, nominal_affine(voxel))
    steps, centres = directions[0] * voxel, heads["position"].astype(float)
    if np.ptp(centres, axis=0).any():
        steps[:, 2] = (centres[-1] - centres[0]) / (len(centres) - 1)
        even = np.allclose(np.diff(centres, axis=0), steps[:, 2], atol=0.05)
        if not (even and np.allclose(directions, directions[0], atol=1e-3) and abs(np.linalg.det(steps)) > 1e-6):
            raise InputError("the slices are not parallel and evenly spaced", "Give each stack its own file.")
    middle = [size[1] // 2, size[0] // 2, len(kspace) // 2 if axes[2] == 0 else 0]
    affine = np.eye(4)
    affine[:3] = np.column_stack([steps, centres[0] - steps @ middle])
    return RawKspace(kspace, size, LPS_TO_RAS @ affine, oriented=True)
