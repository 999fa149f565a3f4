"""The system matrix: built from a scanner's geometry and cached, or read from the user's file."""

import logging
from dataclasses import dataclass
from functools import lru_cache
from operator import index
from pathlib import Path

import numpy as np
from scipy import sparse

from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic, cache_folder
from clinrecon.core.hashing import code_digest, digest, file_digest
from clinrecon.core.limits import PROJECTION_BINS
from clinrecon.core.volume import Array
from clinrecon.spect.arrays import check_weights, reading
from clinrecon.spect.scanner import Scanner
from clinrecon.spect.weights import angle_weights

_LOG = logging.getLogger(__name__)
_SAVED = "a sparse matrix saved by scipy.sparse.save_npz"


@dataclass(frozen=True, eq=False)
class SystemMatrix:
    """The probability that a photon from each voxel is counted in each pixel, without attenuation or scatter.

    Attributes:
        angles: One float32 CSC matrix per angle. Rows run over (pinhole, row, column) with the column varying
            quickest; columns run over the grid's voxels with i varying quickest.
        scanner: Gives the grid and the shape of the projections.
        digest: The scanner's digest if the matrix was built from it; otherwise it covers the user's file too.
        shown: Whether each voxel appears in images: those clear of the support's rim, or all for a user's matrix.
    """

    angles: tuple[sparse.csc_array, ...]
    scanner: Scanner
    digest: str
    shown: Array


def system_matrix(scanner: Scanner, *, angles: int | None = None) -> SystemMatrix:
    """The matrix of the scanner's first ``angles`` angles (by default all), from the cache if it is there."""
    return _system_matrix(scanner, scanner.angle_count(angles))


@lru_cache(maxsize=2)
def _system_matrix(scanner: Scanner, angles: int) -> SystemMatrix:
    weights = tuple(_cached(scanner, angle) for angle in range(angles))
    return SystemMatrix(weights, scanner, scanner.digest, scanner.shown())


def _cached(scanner: Scanner, angle: int) -> sparse.csc_array:
    stem = f"matrix-{scanner.digest[:16]}-angle{angle}"
    path = cache_folder() / "system-matrices" / f"{stem}-{code_digest(angle_weights.__module__)[:16]}.npz"
    try:
        with reading(path, "a cached matrix") as stream:
            return sparse.load_npz(stream)
    except InputError:  # Absent or damaged: the archive's checksums are verified as it is read.
        weights = angle_weights(scanner, angle)
    try:
        for outdated in path.parent.glob(f"{stem}-*.npz"):
            outdated.unlink(missing_ok=True)
        with atomic(path) as scratch:
            sparse.save_npz(scratch, weights, compressed=False)
    except OSError as error:
        _LOG.warning("The system matrix was not cached (%s). Set CLINRECON_CACHE.", error.strerror)
    return weights


def matrix_angles(path: Path, scanner: Scanner) -> int:
    """How many angles the user's matrix holds, from its shape alone."""
    with reading(path, _SAVED) as stream:
        shape = tuple(map(index, np.lib.npyio.NpzFile(stream)["shape"].tolist()))
    pixels, voxels = int(np.prod(scanner.projection_shape)), scanner.grid.size
    if len(shape) != 2 or shape[0] < 1 or shape[0] % pixels or shape[1] != voxels:
        cause = f"the matrix has shape {shape}, not {pixels} rows an angle by {voxels} columns"
        transposed = shape[:1] == (voxels,)
        fix = "Save its transpose." if transposed else "Give a scanner file with its grid, pinholes and pixels."
        raise InputError(cause, fix, path)
    PROJECTION_BINS.check(shape[0], path)
    return shape[0] // pixels


def read_matrix(path: Path, scanner: Scanner) -> SystemMatrix:
    """Read the user's own matrix, as ``scipy.sparse.save_npz`` wrote it.

    Its rows hold one or more angles in turn, each laid out as ``SystemMatrix`` states. Of ``scanner``, only the
    grid and the numbers of pinholes and pixels are used.
    """
    matrix_angles(path, scanner)
    with reading(path, _SAVED) as stream:
        stored = sparse.load_npz(stream)
        if stored.format in ("csr", "csc", "bsr"):
            stored.check_format(full_check=True)
        weights = sparse.csr_array(stored)
    pixels, voxels = int(np.prod(scanner.projection_shape)), scanner.grid.size
    check_weights(weights.data, "matrix", path)
    weights = weights.astype(np.float32, copy=False)
    angles = tuple(weights[start : start + pixels].tocsc() for start in range(0, weights.shape[0], pixels))
    return SystemMatrix(angles, scanner, digest(scanner.digest, file_digest(path)), np.ones(voxels, bool))
