"""Where a case's left ventricle lies. It is set once, and every image of the case is measured with it."""

from typing import Annotated, ClassVar

import numpy as np
from nibabel.affines import apply_affine
from scipy.spatial import KDTree

from clinrecon.core.stored import Stored
from clinrecon.core.volume import Array, Volume
from clinrecon.measures.cardiac.segments import RINGS, SECTORS
from clinrecon.measures.cardiac.space import heart_axes, unit
from clinrecon.measures.cardiac.stored import AS_LISTS, Point, shaped
from clinrecon.measures.cardiac.wall import RIM_MM

_Vectors = Annotated[Array, shaped(RINGS, SECTORS, 3), AS_LISTS]


class Ventricle(Stored):
    """A left ventricle in RAS+ millimetres. Arrays lie on the polar grid of ``segments``."""

    noun: ClassVar[str] = "ventricle geometry"
    made_by: ClassVar[str] = "clinrecon quantify"

    apex: Point
    """Where the long axis meets the mid-wall surface."""
    base: Point
    """Where the long axis meets the valve plane."""
    surface: _Vectors
    """Points on the mid-wall surface."""
    normals: _Vectors
    """Outward unit normals."""
    areas: Annotated[Array, shaped(RINGS, SECTORS), AS_LISTS]
    """Square millimetres that each point stands for."""
    edges_mm: tuple[float, float]
    """The wall's inner and outer edge as imaged, as offsets along the normals."""
    lines: dict[str, tuple[Point, Point]] = {}
    """The ends of further profiles: ``RV`` if the right ventricle shows, and ``line`` if one was given."""
    likeness: float
    """The correlation of the image with a uniform wall of this shape."""
    manual: bool = False
    """Whether the user gave the apex and the base."""

    @property
    def axis(self) -> Array:
        """Unit vector from base to apex."""
        return unit(self.apex - self.base)

    @property
    def axes(self) -> Array:
        """Rows: unit vectors toward the lateral wall, the anterior wall and the apex."""
        return heart_axes(self.axis)

    @property
    def length_mm(self) -> float:
        return float(np.linalg.norm(self.apex - self.base))

    def cavity(self, margin_mm: float) -> tuple[Array, Array]:
        """Points in the blood pool, clear of apex and base, and the millilitres that each stands for.

        They keep ``margin_mm`` from the mid-wall surface, but always fill the inner fifth of the radius.
        """
        wall = self.surface[10:22]
        middle = wall.mean(axis=1, keepdims=True)
        radii = np.linalg.norm(wall - middle, axis=-1)
        reach = np.maximum(radii - margin_mm, radii / 5)
        shares = np.sqrt((np.arange(6) + 0.5) / 6)[:, None, None] * reach / radii
        spacing = np.abs(np.gradient(middle @ self.axis, axis=0))
        volumes = np.pi * reach**2 * spacing / (1000 * len(shares) * SECTORS)
        return middle + shares[..., None] * (wall - middle), np.broadcast_to(volumes, shares.shape)

    def myocardium(self, grid: Volume) -> Volume:
        """The wall as imaged, defects included, on the voxels of ``grid``.

        Blur and motion make it thicker than the anatomical wall, so its volume is no myocardial mass.
        """
        surface, normals = self.surface.reshape(-1, 3), self.normals.reshape(-1, 3)
        reach = max(np.abs(self.edges_mm)) + RIM_MM
        voxels, distance, nearest = self.voxels_near(grid, reach)
        points = apply_affine(grid.affine, voxels)
        outward = ((points - surface[nearest]) * normals[nearest]).sum(axis=1)
        past_base = (nearest >= (RINGS - 1) * SECTORS) & (distance**2 - outward**2 > RIM_MM**2)
        inside = (outward >= self.edges_mm[0]) & (outward <= self.edges_mm[1])
        mask = np.zeros(grid.shape, bool)
        mask[tuple(voxels[inside & ~past_base].T)] = True
        return Volume.stack({"myocardium": mask}, grid.affine)

    def voxels_near(self, grid: Volume, reach_mm: float) -> tuple[Array, Array, Array]:
        """The (voxel, 3) indices within ``reach_mm`` of the surface, their distances and their nearest points."""
        surface = self.surface.reshape(-1, 3)
        in_voxels = apply_affine(np.linalg.inv(grid.affine), surface)
        low = np.clip(in_voxels.min(axis=0) - reach_mm / grid.spacing, 0, grid.shape).astype(int)
        high = np.clip(in_voxels.max(axis=0) + reach_mm / grid.spacing + 1, 0, grid.shape).astype(int)
        voxels = low + np.indices(high - low).reshape(3, -1).T
        distance, nearest = KDTree(surface).query(apply_affine(grid.affine, voxels), distance_upper_bound=reach_mm)
        near = distance < reach_mm
        return voxels[near], distance[near], nearest[near]
