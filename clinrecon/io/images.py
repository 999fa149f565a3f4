"""One reader for every image format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from clinrecon.core.errors import InputError, missing_file
from clinrecon.core.volume import Volume
from clinrecon.io.dicom import read_dicom
from clinrecon.io.folders import BART, HDF5, NIFTI, has_suffix, is_dicom
from clinrecon.io.hdf5 import read_hdf5
from clinrecon.io.nifti import read_nifti


def read_image(path: Path, channels: Sequence[str] = ("image",), *, series: str = "") -> Volume:
    """Read a NIfTI, DICOM (MR, NM, ...) or fastMRI-style HDF5 file, or a DICOM folder, as finite float32.

    An HDF5 file has no geometry, so it gets a nominal axial affine; see ``clinrecon.io.hdf5``.

    Args:
        channels: The names of the volumes that it holds. A DICOM series holds one.
        series: Which series of a DICOM folder to read, by number or description.
    """
    if not path.exists():
        raise missing_file(path, "Add .cfl to the name.") if Path(f"{path}.cfl").is_file() else missing_file(path)
    if path.is_file() and has_suffix(path, NIFTI):
        return read_nifti(path, channels)
    if path.is_file() and has_suffix(path, HDF5):
        volume = read_hdf5(path, channels)
    elif has_suffix(path, (".hdr",)) and path.with_suffix(BART[0]).is_file():
        raise InputError("this is the header of a BART array", "Give the .cfl file beside it.", path)
    elif not (path.is_dir() or is_dicom(path)):
        fix = "Convert an image to one of them, and a scanner's raw data to ISMRMRD."
        raise InputError("the file is not NIfTI, DICOM or HDF5", fix, path)
    elif len(channels) > 1:
        cause = f"a DICOM series is one channel where {len(channels)} were expected"
        raise InputError(cause, "Give each channel a folder, or name its series in `series`.", path)
    else:
        volume = replace(read_dicom(path, series), channels=tuple(channels))
    if not np.isfinite(volume.data).all():
        raise InputError("some voxels are NaN or infinite", "Replace them or export the image again.", path)
    return volume
