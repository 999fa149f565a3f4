"""k-space as a file holds it, and the operations that bring each format to one convention."""

from dataclasses import dataclass, field

import h5py
import numpy as np
from scipy import fft

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array
from clinrecon.io.hdf5 import nominal_affine

_MOST_COILS = 128
_LEAST_SIDE = 4


@dataclass(frozen=True, eq=False)
class RawKspace:
    """One volume's measurements.

    Attributes:
        kspace: Complex64 (slice, coil, row, column), with the origin at ``n // 2`` and zeros where nothing was
            sampled. In a 2-D scan the readout runs along the rows. A 3-D scan is cut into slices across its readout.
        size: Rows and columns of the image, which lies in the middle of the field of view. None for all of it.
        affine: The image's, as in ``Volume``.
        oriented: Whether the file says where the image lies in the patient. If not, the affine is nominal.
    """

    kspace: Array
    size: tuple[int, int] | None = None
    affine: Array = field(default_factory=nominal_affine)
    oriented: bool = False

    def __post_init__(self) -> None:
        _, coils, *sides = self.kspace.shape
        if not self.kspace.size or coils > _MOST_COILS or min(sides) < _LEAST_SIDE:
            cause = f"k-space of shape {self.kspace.shape} cannot be (slice, coil, row, column)"
            raise InputError(cause, "Store the axes in the format's order.")
        require_numbers(self.kspace)


def require_numbers(kspace: Array) -> None:
    """The squares of the values must fit single precision."""
    peak = np.max([np.abs(part).max(initial=0) for part in kspace], initial=0)
    if not np.isfinite(peak):
        raise InputError("some k-space samples are NaN or infinite", "Export the data again.")
    if not peak:
        raise InputError("the k-space holds only zeros", "Export the data again.")
    if not 1e-14 < peak < 1e16:
        raise InputError(f"the largest k-space sample is {peak:.0e}", "Scale the data to within 1e-14 to 1e16.")


def is_complex(values: Array | h5py.Dataset) -> bool:
    """Whether the values are complex, or real with a last axis that holds the two parts."""
    return values.dtype.kind == "c" or (values.dtype.kind == "f" and values.shape[-1:] == (2,))


def as_complex(values: Array) -> Array:
    """Such values as complex64, copied only if need be. Those beyond single precision become infinite."""
    with np.errstate(over="ignore", invalid="ignore"):
        if values.dtype.kind == "c":
            return values.astype(np.complex64, copy=False)
        return np.ascontiguousarray(values, np.float32).view(np.complex64)[..., 0]


def to_image(kspace: Array, axes: tuple[int, ...]) -> Array:
    """The centred, orthonormal inverse transform along ``axes``."""
    return fft.fftshift(fft.ifftn(fft.ifftshift(kspace, axes), axes=axes, norm="ortho", overwrite_x=True), axes)


def move_image(kspace: Array, rows: int, columns: int) -> None:
    """Roll the image of centred (..., row, column) k-space by whole pixels, in place."""
    down, across = (
        np.exp(-2j * np.pi * shift * (np.arange(side) - side // 2) / side)
        for shift, side in zip((rows, columns), kspace.shape[-2:], strict=True)
    )
    kspace *= np.outer(down, across).astype(np.complex64)


def peakedness(kspace: Array, axis: int) -> float:
    """The mean power in the middle half of an axis over that in the rest. Centred k-space gives far more than 1."""
    profile = np.array([np.vdot(line, line).real for line in np.moveaxis(kspace, axis, 0)], float)
    middle = np.abs(np.arange(len(profile)) - len(profile) // 2) <= len(profile) / 4
    return float(profile[middle].mean() / max(profile[~middle].mean(), 1e-300))


def require_centred(kspace: Array, axes: tuple[int, ...], fix: str) -> None:
    """Refuse an array that is plainly not centred Cartesian k-space along all of ``axes``."""
    if min(kspace.shape[axis] for axis in axes) < 2:
        return  # RawKspace names this fault.
    require_numbers(kspace)
    peaks = [peakedness(kspace, axis) for axis in axes]
    if min(peaks) < 0.25:
        raise InputError("the origin of k-space is not in the middle of the array", "Centre it, as with fftshift.")
    if min(peaks) < 2.5 and max(peaks) > 10:
        cause = "one axis does not peak in its middle as k-space does: it may run over slices, coils or radial spokes"
        raise InputError(cause, f"Give Cartesian k-space. {fix}")


def require_no_image(raw: RawKspace) -> RawKspace:
    """Refuse images and sensitivities stored in place of k-space: their transform is more peaked than they are."""
    middle = raw.kspace[len(raw.kspace) // 2]
    centre = tuple(slice(side // 2 - side // 16 - 1, side // 2 + side // 16 + 2) for side in middle.shape[1:])
    if np.linalg.norm(to_image(middle, (1, 2))[:, *centre]) > 2 * np.linalg.norm(middle[:, *centre]):
        raise InputError("the array looks like an image or coil sensitivities", "Give k-space.")
    return raw
