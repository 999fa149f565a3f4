"""The geometry of a multi-pinhole camera. Positions are RAS+ millimetres from the centre of the image grid."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from clinrecon.core.document import load_document
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest
from clinrecon.core.limits import PROJECTION_BINS, SCANNER_VIEWS, SCANNER_VOXELS, SIDE
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Array, Volume

FORMAT_VERSION = 1
BUNDLED_SCANNER = Path(__file__).with_name("530c_like.yaml")


class Grid(Settings):
    """The reconstruction grid: i runs to the patient's right, j to the front and k to the head."""

    shape: tuple[PositiveInt, PositiveInt, PositiveInt]
    """Voxels along (i, j, k)."""
    voxel_mm: PositiveFloat
    """The edge of a cubic voxel."""

    @field_validator("shape")
    @classmethod
    def _within_limits(cls, shape: tuple[int, int, int]) -> tuple[int, int, int]:
        SIDE.check(max(shape))
        SCANNER_VOXELS.check(prod(shape))
        return shape

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def affine(self) -> Array:
        """From voxel indices to RAS+ millimetres, with the middle of the grid at the origin."""
        affine = np.diag([self.voxel_mm] * 3 + [1.0])
        affine[:3, 3] = -self.voxel_mm * (np.array(self.shape) - 1) / 2
        return affine

    def centres(self) -> Array:
        """Every voxel's position, (voxel, 3), with i varying quickest."""
        indices = np.indices(self.shape).reshape(3, -1, order="F").T
        return indices * self.voxel_mm + self.affine[:3, 3]

    def volume(self, values: Array) -> Volume:
        """An image from one value per voxel, with i varying quickest."""
        return Volume.stack({"image": values.reshape(self.shape, order="F")}, self.affine)


class Support(Settings):
    """The part of the grid that is reconstructed: a clipped sphere. Voxels outside it stay zero."""

    radius_mm: PositiveFloat
    """The sphere's radius."""
    anterior_mm: PositiveFloat
    """Its reach toward the front."""
    clearance_mm: PositiveFloat
    """The distance kept from every pinhole."""
    rim_mm: NonNegativeFloat = 0.0
    """The outer layer that is blanked in images. MLEM piles the activity from beyond the support into it."""


class Detector(Settings):
    """The square module behind each pinhole."""

    pixels: PositiveInt
    """Pixels along each side."""
    pitch_mm: PositiveFloat
    """The width of a pixel."""


class Pinhole(Settings):
    """One pinhole at the first angle. It and its detector face the centre of the grid."""

    azimuth_deg: float
    """Its place around the patient: 0 is anterior and 90 is the patient's left."""
    elevation_deg: Annotated[float, Field(gt=-90, lt=90)]
    """Its angle above the transaxial plane, positive toward the head."""
    distance_mm: PositiveFloat
    """From the centre of the grid to the pinhole."""
    focal_mm: PositiveFloat
    """From the pinhole to the detector."""
    diameter_mm: PositiveFloat
    """The aperture's effective diameter, penetration included."""


@dataclass(frozen=True, eq=False)
class View:
    """One pinhole at one angle.

    Projections are stored upright, as seen from the pinhole: rows run toward the feet.

    Attributes:
        position: The centre of the aperture.
        axes: Three unit vectors, one a row: along the detector's columns, along its rows, and into the patient.
        focal: From the pinhole to the detector, in pixels.
        diameter_mm: The aperture's effective diameter.
    """

    position: Array
    axes: Array
    focal: float
    diameter_mm: float


class Scanner(Settings):
    """A camera's geometry, as its YAML file states it."""

    format_version: PositiveInt
    """The version of this file's format."""
    name: str
    """What reports call the scanner."""
    grid: Grid
    """The reconstruction grid."""
    support: Support
    """The part of the grid that is reconstructed."""
    detector: Detector
    """The module behind each pinhole."""
    pinholes: Annotated[tuple[Pinhole, ...], Field(min_length=1)]
    """The pinholes, in the order of the projections."""
    angles_deg: Annotated[tuple[float, ...], Field(min_length=1)] = (0.0,)
    """The gantry's turn at each angle, in the sense of the azimuth. A one-angle scan uses the first."""
    rotation_centre_mm: tuple[float, float] = (0.0, 0.0)
    """Where the gantry's axis crosses the transaxial plane: right of, and in front of, the grid's centre."""

    @model_validator(mode="before")
    @classmethod
    def _readable(cls, content: object) -> object:
        version = content.get("format_version") if isinstance(content, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"scanner format {version} is newer than {FORMAT_VERSION}; upgrade clinrecon")
        return content

    @model_validator(mode="after")
    def _leaves_an_image(self) -> Self:
        SCANNER_VIEWS.check(len(self.angles_deg) * len(self.pinholes))
        PROJECTION_BINS.check(len(self.angles_deg) * prod(self.projection_shape))
        nearest = min(pinhole.distance_mm for pinhole in self.pinholes)
        if nearest <= self.support.clearance_mm:
            raise ValueError(f"a pinhole lies {nearest:g} mm from the centre, within the support's clearance")
        if not self.shown().any():
            raise ValueError("the support is no thicker than its rim, so every image would be blank")
        return self

    @property
    def digest(self) -> str:
        """Equal for two scanners exactly when their geometry is, whatever their names."""
        geometry = self.model_dump(exclude={"name", "format_version"})
        return digest(geometry)

    @property
    def projection_shape(self) -> tuple[int, int, int]:
        """One angle's (pinhole, row, column)."""
        return len(self.pinholes), self.detector.pixels, self.detector.pixels

    def angle_count(self, angles: int | None) -> int:
        """``angles`` if the scanner has that many, or all of its angles for ``None``."""
        available = len(self.angles_deg)
        if angles is not None and not 1 <= angles <= available:
            cause = f"{angles} angles were asked of a scanner that has {available}"
            raise InputError(cause, "Ask for at least one, and no more than its file lists in angles_deg.")
        return angles or available

    def views(self, angle: int) -> list[View]:
        """Every pinhole at the angle of that index."""
        turn = Rotation.from_euler("z", self.angles_deg[angle], degrees=True).as_matrix()
        pivot = np.array([*self.rotation_centre_mm, 0.0])
        views = []
        for pinhole in self.pinholes:
            inward = -direction(pinhole.azimuth_deg, pinhole.elevation_deg)
            across = direction(pinhole.azimuth_deg + 90, 0)
            axes = np.array([across, np.cross(inward, across), inward]) @ turn.T
            position = turn @ (-pinhole.distance_mm * inward - pivot) + pivot
            views.append(View(position, axes, pinhole.focal_mm / self.detector.pitch_mm, pinhole.diameter_mm))
        return views

    def supported(self) -> Array:
        """Whether each voxel is reconstructed, with i varying quickest. The same for any number of angles."""
        centres, support = self.grid.centres(), self.support
        pinholes = [view.position for angle in range(len(self.angles_deg)) for view in self.views(angle)]
        gap, _ = KDTree(pinholes).query(centres, distance_upper_bound=support.clearance_mm)
        return (
            (np.linalg.norm(centres, axis=1) <= support.radius_mm)
            & (centres[:, 1] <= support.anterior_mm)
            & np.isinf(gap)
        )

    def shown(self) -> Array:
        """Whether each voxel lies in the support and clear of its rim, with i varying quickest."""
        padded = np.pad(self.supported().reshape(self.grid.shape, order="F"), 1)
        depth = distance_transform_edt(padded)[1:-1, 1:-1, 1:-1] * self.grid.voxel_mm
        return depth.ravel(order="F") > self.support.rim_mm


def direction(azimuth_deg: float, elevation_deg: float) -> Array:
    """The RAS+ unit vector that far from anterior toward the patient's left, and that far toward the head."""
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    return np.array([-np.sin(azimuth), np.cos(azimuth), np.tan(elevation)]) * np.cos(elevation)


def load_scanner(path: Path | None = None) -> Scanner:
    """Read a scanner's YAML file; by default the bundled 19-pinhole camera."""
    return load_document(path or BUNDLED_SCANNER, Scanner)
