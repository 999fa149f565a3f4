"""Projection data, thinned or whole, and its files."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from clinrecon.core.errors import InputError, newer_format
from clinrecon.core.files import atomic
from clinrecon.core.limits import PROJECTION_BINS
from clinrecon.core.volume import Array
from clinrecon.spect.arrays import check_weights, reading
from clinrecon.spect.scanner import Scanner

FORMAT_VERSION = 1
SUFFIXES = (".npy", ".npz")


@dataclass(frozen=True, eq=False)
class Projections:
    """The counts of one scan.

    Attributes:
        counts: Float32, with axes (angle, pinhole, row, column).
        scanner_digest: Of the geometry that they were acquired with.
        exposure: Each angle's dose or time, as a share of the full scan's. Images are divided by it, so that
            a thinned scan and the full one reconstruct to the same scale.
    """

    counts: Array
    scanner_digest: str
    exposure: float = 1.0

    def __post_init__(self) -> None:
        if self.counts.ndim != 4:
            raise ValueError(f"counts of shape {self.counts.shape} are not (angle, pinhole, row, column)")
        if not (np.isfinite(self.counts) & (self.counts >= 0)).all():
            raise InputError("some counts are negative, NaN or infinite", "Give the counts as acquired.")

    @property
    def angles(self) -> int:
        return len(self.counts)

    def first(self, angles: int) -> Self:
        """The scan as if it had stopped after that many angles."""
        if not 1 <= angles <= self.angles:
            cause = f"{angles} angles were asked of projections that hold {self.angles}"
            raise InputError(cause, "Ask for at least one angle, and no more than were acquired.")
        return replace(self, counts=self.counts[:angles])

    def thin(self, fraction: float, *, seed: int) -> Self:
        """Keep each count with probability ``fraction``: exactly a scan with that share of the dose or time."""
        if not 0 < fraction <= 1:
            raise InputError(f"a fraction of {fraction:g} of the counts cannot be kept", "Give one in (0, 1].")
        whole = self.counts.astype(np.int64)
        if not np.array_equal(whole, self.counts):
            cause = "the projections are not whole counts, so thinning them would not give Poisson noise"
            raise InputError(cause, "Supply the counts before any scaling or correction.")
        kept = np.random.default_rng(seed).binomial(whole, fraction).astype(np.float32)
        return replace(self, counts=kept, exposure=self.exposure * fraction)


def write_projections(path: Path, projections: Projections) -> None:
    """Write an ``.npz`` file atomically, with the exposure and the scanner's digest."""
    with atomic(path) as scratch, scratch.open("wb") as stream:
        np.savez_compressed(
            stream,
            format_version=FORMAT_VERSION,
            counts=projections.counts,
            scanner_digest=projections.scanner_digest,
            exposure=projections.exposure,
        )


def read_projections(path: Path, scanner: Scanner) -> Projections:
    """Read an ``.npy`` file, or an ``.npz`` file with one array or with one named ``counts``.

    The axes are (angle, pinhole, row, column), (view, row, column) with the angles in turn, or those flattened.
    """
    with reading(path, "a NumPy .npy or .npz file of numbers", PROJECTION_BINS) as stream:
        loaded = np.load(stream, allow_pickle=False)
        arrays = {"counts": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        version, exposure = int(arrays.get("format_version", 1)), float(arrays.get("exposure", 1))
    if version > FORMAT_VERSION:
        raise newer_format(version, path)
    if "counts" not in arrays and len(arrays) != 1:
        cause = f"the file holds {len(arrays)} arrays and none is named 'counts'"
        raise InputError(cause, "Save the projections with numpy.savez(file, counts=...).", path)
    if str(arrays.get("scanner_digest", scanner.digest)) != scanner.digest:
        cause = "the projections were acquired with another scanner geometry"
        raise InputError(cause, "Give the scanner file that they were made with.", path)
    if not 0 < exposure < np.inf:
        raise InputError(f"the exposure is {exposure:g}", "Give a positive share of the full scan.", path)
    counts = np.asarray(arrays.get("counts", next(iter(arrays.values()))))
    pinholes, rows, columns = scanner.projection_shape
    angles = counts.size // (pinholes * rows * columns)
    full = (angles, pinholes, rows, columns)
    if counts.shape not in (full, (angles * pinholes, rows, columns), (np.prod(full),)):
        cause = f"the projections have shape {counts.shape}, not (angles, {pinholes}, {rows}, {columns})"
        raise InputError(cause, "Order the axes so, or give the file of the scanner that acquired them.", path)
    check_weights(counts, "projection", path)
    return Projections(counts.reshape(full).astype(np.float32), scanner.digest, exposure)
