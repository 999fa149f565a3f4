"""The HDF5 layouts of the fastMRI and Calgary-Campinas data sets. Neither says where the image lies."""

import h5py
import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.limits import SAMPLES
from clinrecon.io.hdf5 import nominal_affine, read_dataset, stored_header
from clinrecon.io.kspace.raw import (
    RawKspace,
    as_complex,
    is_complex,
    move_image,
    peakedness,
    require_centred,
    require_no_image,
    require_numbers,
)

_FASTMRI = "Store complex (slice, [coil,] row, column) k-space, as fastMRI does."


def read_fastmri(file: h5py.File) -> RawKspace:
    """Complex (slice, [coil,] row, column) k-space, whose image is cropped as the data set's targets are."""
    stored = read_dataset(file, "kspace", SAMPLES)
    if not is_complex(stored) or (values := as_complex(stored)).ndim not in (3, 4):
        raise InputError(f"`kspace` holds {stored.dtype.name} values of shape {stored.shape}", _FASTMRI)
    kspace = values if values.ndim == 4 else values[:, None]
    header = stored_header(file)
    header.require_cartesian()
    rows, columns = kspace.shape[2:]
    if "mask" in file:
        if (mask := read_dataset(file, "mask", SAMPLES).squeeze()).shape not in ((columns,), (rows, columns)):
            cause = f"a `mask` of shape {mask.shape} does not fit k-space of shape {stored.shape}"
            raise InputError(cause, "Store one value for each column.")
        np.copyto(kspace, 0, where=mask == 0)
    require_centred(kspace, (2, 3), _FASTMRI)
    targets = [file[name].shape[-2:] for name in ("reconstruction_esc", "reconstruction_rss") if name in file]
    height, width = targets[0] if targets else header.matrix("reconSpace")[:2]
    if width > columns:
        height = width = columns
    size = min(height or rows, rows), width or columns
    # The data set crops an odd size from an even one a pixel earlier than a crop about the origin does.
    if any(shifts := [part % 2 * (1 - whole % 2) for part, whole in zip(size, (rows, columns), strict=True)]):
        move_image(kspace, *shifts)
    return require_no_image(RawKspace(kspace, size, nominal_affine(header.spacing)))


def read_calgary(file: h5py.File) -> RawKspace:
    """Real (slice, ky, kz, 2 x coil) hybrid k-space of 1 mm voxels, with real and imaginary parts interleaved.

    The data set's image is NumPy's plain inverse transform, with no shifts. The result has that image and its scale.
    """
    stored = read_dataset(file, "kspace", SAMPLES)
    if (
        stored.dtype.kind not in "iuf"
        or stored.ndim != 4
        or stored.shape[3] % 2
        or not stored.size
        or min(stored.shape[1:]) < 2
    ):
        cause = f"`kspace` holds {stored.dtype.name} values of shape {stored.shape}"
        raise InputError(cause, f"{_FASTMRI[:-1]}, or real (slice, ky, kz, 2 x coil), as Calgary-Campinas does.")
    kspace = np.ascontiguousarray(as_complex(stored.reshape(*stored.shape[:3], -1, 2)).transpose(0, 3, 1, 2))
    require_numbers(kspace)
    if uncentred := [axis for axis in (2, 3) if peakedness(kspace, axis) < 0.25]:
        kspace = np.fft.fftshift(kspace, uncentred)
    rows, columns = kspace.shape[2:]
    move_image(kspace, -(rows // 2), -(columns // 2))
    kspace *= (rows * columns) ** -0.5
    return RawKspace(kspace)
