"""Writing an MR image in the format that its file name asks for."""

from pathlib import Path

from clinrecon.core.volume import Volume
from clinrecon.io.dicom_writing import SeriesLabel, new_uid
from clinrecon.io.folders import HDF5, NIFTI, has_suffix
from clinrecon.io.hdf5 import write_hdf5
from clinrecon.io.mr_writer import write_mr
from clinrecon.io.nifti import write_nifti


def write_image(path: Path, volume: Volume, *, description: str) -> None:
    """NIfTI, fastMRI-style HDF5, or else a folder with a DICOM series, or with a subfolder for each channel's."""
    if has_suffix(path, NIFTI + HDF5):
        (write_nifti if has_suffix(path, NIFTI) else write_hdf5)(path, volume)
        return
    study, frame = new_uid(), new_uid()
    for number, channel in enumerate(volume.channels, 1):
        label = SeriesLabel(description=description, number=number, study_uid=study, frame_uid=frame)
        write_mr(path / channel if len(volume.channels) > 1 else path, volume.select([channel]), label=label)
