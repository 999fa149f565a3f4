"""Raw Cartesian k-space: fastMRI, Calgary-Campinas, ISMRMRD, BART and NumPy files."""

from pathlib import Path

from clinrecon.core.errors import InputError, missing_file
from clinrecon.io.folders import BART, HDF5, MRD, NUMPY, has_suffix
from clinrecon.io.hdf5 import opened, stored_header
from clinrecon.io.kspace.arrays import is_complex_npy, read_cfl, read_npy
from clinrecon.io.kspace.challenges import read_calgary, read_fastmri
from clinrecon.io.kspace.ismrmrd import find_groups, read_ismrmrd
from clinrecon.io.kspace.raw import RawKspace, is_complex

__all__ = ["RawKspace", "holds_kspace", "patient_key", "read_kspace"]


def holds_kspace(path: Path) -> bool | None:
    """Whether a file is raw k-space, from its name and header. None if it is missing or too damaged to tell."""
    try:
        if has_suffix(path, HDF5) and not path.is_dir():
            with opened(path) as file:
                return "kspace" in file or bool(find_groups(file))
        if has_suffix(path, NUMPY):
            return is_complex_npy(path)
    except InputError:
        return None
    return has_suffix(path, BART + MRD) if path.exists() else None


def read_kspace(path: Path) -> list[RawKspace]:
    """A file's volumes: one, unless it has several repetitions, echoes or phases."""
    if not path.is_file():
        raise missing_file(path)
    try:
        if has_suffix(path, BART):
            return read_cfl(path)
        if has_suffix(path, NUMPY):
            return [read_npy(path)]
        with opened(path) as file:
            if "kspace" not in file:
                return read_ismrmrd(file)
            calgary = not is_complex(file["kspace"]) and "ismrmrd_header" not in file
            return [read_calgary(file) if calgary else read_fastmri(file)]
    except InputError as error:
        raise InputError(error.cause, error.fix, error.where or path) from None


def patient_key(path: Path) -> str:
    """The patient ID in a raw file, or nothing. It serves only to find scans of one person: never show it."""
    try:
        with opened(path) as file:
            headers = [stored_header(file), *(stored_header(file, f"{group}/xml") for group in find_groups(file))]
            stated = [header.text("subjectInformation/patientID") for header in headers]
            return str(file.attrs.get("patient_id", "".join(stated)))
    except InputError:
        return ""
