"""The phantom's heart, averaged over the cardiac cycle: both ventricles, the blood, and perfusion defects."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from clinrecon.core.volume import Array
from clinrecon.spect.canvas import Box, Canvas, inside
from clinrecon.spect.scanner import direction
from clinrecon.spect.truth import Defect, Sex, Territory

_PLACES: dict[Territory, tuple[float, float, float]] = {
    "LAD": (30, 0.45, 1.0),
    "RCA": (160, 0.25, 0.5),
    "LCx": (270, 0.25, 0.55),
}
"""Each territory's middle in degrees from anterior toward the septum, and the levels of its defects' centres."""
_WIDEST = 0.28
"""The level at which the ventricle is widest."""
_DEFECT_EDGE_MM = 8
_APICAL_THINNING = 0.2


@dataclass(frozen=True)
class Lesion:
    """A defect as planned. The fields are those of ``Defect``; ``stretch`` lengthens it along the long axis."""

    territory: Territory
    angle_deg: float
    level: float
    extent: float
    severity: float
    stretch: float

    @classmethod
    def draw(cls, rng: Generator, territory: Territory, extent: float, severity: float) -> Self:
        middle, lowest, highest = _PLACES[territory]
        angle, level = middle + rng.uniform(-15, 15), rng.uniform(lowest, highest)
        return cls(territory, angle, level, extent, severity, rng.uniform(1.1, 1.6))


@dataclass(frozen=True, eq=False)
class Tissues:
    """The share of each voxel of ``box`` that a part of the heart fills, and the LV wall's uptake there."""

    box: Box
    outline: Array
    lv: Array
    rv: Array
    cavity: Array
    defect: Array
    uptake: Array
    defects: tuple[Defect, ...]


@dataclass(frozen=True, eq=False)
class Heart:
    """The heart's shape, in millimetres. The LV's mid-wall surface is an ellipsoid cut by the valve plane.

    Attributes:
        axes: Unit vectors, one a row: anterior, septal, and from base to apex.
        length: From the valve plane to the middle of the apical wall.
        radii: Of the mid-wall surface at its widest, toward the anterior wall and toward the septum.
        wall: The LV wall's thickness.
        valve_slope: How much shorter the septum is than the long axis, per millimetre from that axis.
        rv_wall: The RV free wall's thickness.
        rv_width: From the septum to the RV's free wall.
        ripples: Rows of wave vector (per mm) and phase, of the healthy wall's gentle variation in uptake.
    """

    axes: Array
    length: float
    radii: tuple[float, float]
    wall: float
    valve_slope: float
    rv_wall: float
    rv_width: float
    ripples: Array

    @classmethod
    def draw(cls, rng: Generator, sex: Sex) -> Self:
        size = rng.uniform(0.88, 1.1) if sex == "female" else rng.uniform(0.95, 1.25)
        azimuth, elevation = rng.triangular(5, 25, 60), rng.triangular(-32, -10, 8)
        long_axis, level = direction(azimuth, elevation), direction(azimuth - 90, 0)
        upward, roll = np.cross(level, long_axis), np.radians(rng.uniform(-8, 8))
        anterior = np.cos(roll) * upward + np.sin(roll) * level
        radius, flattening = 25.5 * size * rng.uniform(0.94, 1.06), rng.uniform(0.95, 1.05)
        return cls(
            axes=np.array([anterior, np.cross(long_axis, anterior), long_axis]),
            length=78 * size * rng.uniform(0.94, 1.06),
            radii=(radius * flattening, radius / flattening),
            wall=rng.uniform(11, 15),
            valve_slope=rng.uniform(0.05, 0.25),
            rv_wall=rng.uniform(4.5, 6.5),
            rv_width=size * rng.uniform(26, 36),
            ripples=np.c_[rng.normal(0, 0.05, (4, 3)), rng.uniform(0, 2 * np.pi, 4)],
        )

    def tissues(self, canvas: Canvas, centre: Array, lesions: list[Lesion]) -> Tissues:
        """Draw the heart with the middle of its long axis at ``centre``."""
        box, (x, y, z) = canvas.around(centre + 15 * self.axes[1], np.array([86, 86, 70]))
        up, septal, along = (a * x + b * y + c * z for a, b, c in self.axes.tolist())
        septal += 15
        along += self.length / 2  # From the base.
        edge, widest = canvas.voxel_mm, _WIDEST * self.length

        mid_wall = _ellipsoid((up, septal, along - widest), (*self.radii, self.length - widest))
        half_wall = self.wall / 2 * (1 - _APICAL_THINNING * np.clip(along / self.length, 0, 1) ** 4)
        below_valve = inside(self.valve_slope * septal - along, edge)
        outer, inner = inside(mid_wall - half_wall, edge), inside(mid_wall + half_wall, edge)
        lv = (outer - inner) * below_valve

        rv_radii = (1.2 * self.radii[0], 0.6 * self.radii[1] + self.rv_width, 0.68 * self.length)
        free_wall = _ellipsoid((up + 3, septal - 0.4 * self.radii[1], along - 0.2 * self.length), rv_radii)
        beside = (1 - outer) * inside(-septal, edge)
        rv = inside(np.abs(free_wall) - self.rv_wall / 2, edge) * beside * inside(-along, edge)
        outline = np.maximum(outer, inside(free_wall - self.rv_wall / 2, edge) * inside(-septal, edge))

        wall = lv > 0
        points = np.stack([up[wall], septal[wall], along[wall]], axis=1)
        healthy = 1 + 0.025 * np.cos(points @ self.ripples[:, :3].T + self.ripples[:, 3]).sum(axis=1)
        uptake, defect = np.zeros_like(lv), np.zeros_like(lv)
        uptake[wall] = healthy
        defects = []
        for lesion in lesions:
            loss, place = self._patch(lesion, points, lv[wall])
            uptake[wall] *= 1 - lesion.severity * loss
            defect[wall] = np.maximum(defect[wall], loss >= 0.5)
            position = centre + (place - (0, 0, self.length / 2)) @ self.axes
            defects.append(
                Defect(lesion.territory, position, lesion.angle_deg, lesion.level, lesion.extent, lesion.severity)
            )
        return Tissues(box, outline, lv, rv, inner * below_valve, defect * lv, uptake, tuple(defects))

    def _patch(self, lesion: Lesion, points: Array, weights: Array) -> tuple[Array, Array]:
        """Each wall point's share of the core's loss, and the core's place, in the heart's frame."""
        middle = np.array([0, 0, _WIDEST * self.length])
        radii = np.array([*self.radii, (1 - _WIDEST) * self.length])
        height, angle = (lesion.level - _WIDEST) / (1 - _WIDEST), np.radians(lesion.angle_deg)
        girth = np.sqrt(1 - height**2)
        core = radii * (girth * np.cos(angle), girth * np.sin(angle), height)
        # Distances are taken on the mid-wall surface, so that the patch goes right through the wall.
        on_surface = (points - middle) / np.linalg.norm((points - middle) / radii, axis=1, keepdims=True)
        distance = np.linalg.norm((on_surface - core) / (1, 1, lesion.stretch), axis=1)
        rim = np.quantile(distance, lesion.extent / 100, weights=weights, method="inverted_cdf")
        return inside(distance - rim, _DEFECT_EDGE_MM), core + middle


def _ellipsoid(offsets: tuple[Array, ...], radii: tuple[float, ...]) -> Array:
    """The signed distance to an ellipsoid, to first order: good within a wall's thickness of its surface."""
    terms = [(offset / float(radius)) ** 2 + 1e-9 for offset, radius in zip(offsets, radii, strict=True)]
    level = np.sqrt(sum(terms))
    slope = np.sqrt(sum(term / float(radius) ** 2 for term, radius in zip(terms, radii, strict=True)))
    return (level - 1) * level / slope
