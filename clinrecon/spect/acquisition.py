"""A scan as a study's methods get it: cut down to a condition, with the camera that reconstructs it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import Field, PositiveInt

from clinrecon.core.hashing import digest, file_digest
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Volume
from clinrecon.spect.matrix import SystemMatrix, matrix_angles, read_matrix, system_matrix
from clinrecon.spect.mlem import MlemSettings, mlem
from clinrecon.spect.projections import Projections
from clinrecon.spect.scanner import Scanner


@dataclass(eq=False)
class Camera:
    """A scanner and its system matrix, which is loaded only when something is reconstructed.

    Attributes:
        matrix_file: The user's own matrix, in place of the one that the geometry gives.
        plain: The reconstruction that image-to-image methods start from.
        alike: Whether a scan's image must not depend on the scans that it is reconstructed with.
    """

    scanner: Scanner
    matrix_file: Path | None = None
    plain: MlemSettings = field(default_factory=MlemSettings)
    device: str = "cpu"
    alike: bool = False
    _matrix: SystemMatrix | None = field(default=None, init=False)

    @cached_property
    def angles(self) -> int:
        """How many angles it can reconstruct. Only the header of a matrix file is read."""
        return matrix_angles(self.matrix_file, self.scanner) if self.matrix_file else len(self.scanner.angles_deg)

    @cached_property
    def geometry(self) -> str:
        """A digest of the scanner and of the user's matrix."""
        return digest(self.scanner.digest, self.matrix_file and file_digest(self.matrix_file))

    @cached_property
    def digest(self) -> str:
        return digest(self.geometry, self.plain.model_dump())

    def matrix(self, angles: int) -> SystemMatrix:
        """A matrix with at least that many angles, if the camera has them."""
        angles = min(angles, self.angles)
        if self._matrix is None or len(self._matrix.angles) < angles:
            own = self.matrix_file
            self._matrix = read_matrix(own, self.scanner) if own else system_matrix(self.scanner, angles=angles)
        return self._matrix


@dataclass(frozen=True, eq=False)
class SpectAcquisition:
    """One case's counts under one condition. ``sampling_fraction`` is their expected share of the whole scan's."""

    projections: Projections
    camera: Camera
    sampling_fraction: float = 1.0
    _unfiltered: dict[MlemSettings, Volume] = field(default_factory=dict, init=False, repr=False)

    @property
    def matrix(self) -> SystemMatrix:
        return self.camera.matrix(self.projections.angles)

    @property
    def image(self) -> Volume:
        """The camera's plain reconstruction of these counts."""
        return reconstruct_together([self], self.camera.plain)[0]


def reconstruct_together(scans: Sequence[SpectAcquisition], settings: MlemSettings) -> list[Volume]:
    """MLEM of one camera's scans as a batch. Each scan keeps its image, so other post-filters cost no iterations."""
    bare = MlemSettings(iterations=settings.iterations, subsets=settings.subsets, keep_rim=settings.keep_rim)
    if pending := [scan for scan in scans if bare not in scan._unfiltered]:
        widest = max(pending, key=lambda scan: scan.projections.angles)
        counts, camera = [scan.projections for scan in pending], widest.camera
        images = mlem(counts, widest.matrix, bare, device=camera.device, alike=camera.alike)
        for scan, image in zip(pending, images, strict=True):
            scan._unfiltered[bare] = image
    images = [scan._unfiltered[bare] for scan in scans]
    return [settings.post_filter.apply(image) for image in images] if settings.post_filter else images


class SpectCondition(Settings):
    """A shorter or weaker scan, cut from the whole one. With no key set, nothing is simulated."""

    angles: PositiveInt | None = None
    """How many of the scan's angles to keep, from the first on. By default, all."""
    fraction: float = Field(1.0, gt=0, le=1)
    """The share of the dose, or of each angle's time. Every count is kept with this probability."""

    @property
    def simulates(self) -> bool:
        return self.angles is not None or self.fraction < 1

    def acquire(self, whole: Projections, camera: Camera, *, seed: int) -> SpectAcquisition:
        scan = whole.first(self.angles or whole.angles)
        if self.fraction < 1:
            scan = scan.thin(self.fraction, seed=seed)
        return SpectAcquisition(scan, camera, self.fraction * scan.angles / whole.angles)
