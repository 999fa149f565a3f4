"""The ventricle's first approximation: an ellipsoid cut by a valve plane, and its robust fit to points."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import least_squares

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.space import heart_axes, unit

ELONGATION = 1.9
"""The usual ratio of the long semi-axis to the radius."""
LENGTH = 2.7
"""The usual ratio of the apex-to-base length to the radius."""

_NECK = 0.7  # Past this share of the long semi-axis toward the base, the wall stops narrowing.
_OUTLIER_MM = 1.5


@dataclass(frozen=True, eq=False)
class Shell:
    """A mid-wall surface, in millimetres. Angles run from the lateral wall through the anterior one.

    Attributes:
        apex: Where the long axis meets the surface.
        axis: Unit vector from base to apex.
        radius: Mean short semi-axis.
        semi_axis: Long semi-axis.
        length: Depth of the valve plane below the apex, along the axis.
        ovality: Relative change of the radius with the cosine and sine of twice the angle.
        tilt: Change of the valve plane's depth with the cosine and sine of the angle.
    """

    apex: Array
    axis: Array
    radius: float
    semi_axis: float
    length: float
    ovality: tuple[float, float] = (0.0, 0.0)
    tilt: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def typical(cls, middle: Array, axis: Array, radius: float) -> Self:
        """A ventricle of usual proportions, with ``middle`` halfway from base to apex."""
        return cls(middle + axis * LENGTH * radius / 2, axis, radius, ELONGATION * radius, LENGTH * radius)

    @cached_property
    def axes(self) -> Array:
        return heart_axes(self.axis)

    @cached_property
    def _to_sphere(self) -> Array:
        cos, sin = self.ovality
        section = np.array([[1 - cos, -sin, 0], [-sin, 1 + cos, 0], [0, 0, self.radius / self.semi_axis]])
        return section / self.radius

    def rim(self, angles: Array) -> Array:
        """The valve plane's depth at each angle."""
        return self.length + self.tilt[0] * np.cos(angles) + self.tilt[1] * np.sin(angles)

    def depth(self, points: Array) -> Array:
        return (self.apex - points) @ self.axis

    def surface(self, depths: Array, angles: Array) -> tuple[Array, Array]:
        """Points and outward normals, of the arguments' broadcast shape with a last axis of 3."""
        depths, angles = np.broadcast_arrays(depths, angles)
        height = np.maximum(1 - depths / self.semi_axis, -_NECK)
        ring = np.sqrt(1 - height**2)
        sphere = np.stack([ring * np.cos(angles), ring * np.sin(angles), height], axis=-1)
        local = sphere @ np.linalg.inv(self._to_sphere)
        local[..., 2] = -depths
        return self.apex + local @ self.axes, unit(sphere @ self._to_sphere) @ self.axes

    def distance(self, points: Array) -> Array:
        """Distance outside the uncut surface, to first order."""
        sphere = (points - self.apex) @ self.axes.T @ self._to_sphere
        sphere[..., 2] = np.maximum(sphere[..., 2] + 1, -_NECK)
        reach = np.linalg.norm(sphere, axis=-1)
        return (reach - 1) * reach / np.maximum(np.linalg.norm(sphere @ self._to_sphere, axis=-1), 1e-9)

    def fitted(self, points: Array, weights: Array, *, fixed_axis: bool = False) -> "Shell":
        """The shell nearest to (n, 3) points whose weights sum to at most 1, ignoring outliers.

        Weak priors on the proportions decide whatever the points leave open, such as a missing apex.
        """
        base = self.apex - self.length * self.axis

        def moved(step: Array) -> "Shell":
            radius, semi_axis = np.exp(step[:2] / 20) * (self.radius, self.semi_axis)
            shell = replace(self, radius=radius, semi_axis=semi_axis, ovality=tuple(self.ovality + step[2:4] / 20))
            if fixed_axis:
                return shell
            apex = self.apex + step[4:7] @ self.axes
            along = apex - base - step[7:] @ self.axes[:2]
            return replace(shell, apex=apex, axis=unit(along), length=float(np.linalg.norm(along)))

        def residuals(step: Array) -> Array:
            shell = moved(step)
            misfit = shell.distance(points) / _OUTLIER_MM
            cauchy = np.sign(misfit) * np.sqrt(weights * np.log1p(misfit**2))
            elongation = np.log(shell.semi_axis / shell.radius / ELONGATION)
            length = np.log(shell.length / shell.radius / LENGTH)
            return np.r_[cauchy, 0.5 * elongation, 0.6 * length, np.multiply(shell.ovality, 1.5), 0.01 * step]

        start = np.zeros(4 if fixed_axis else 9)
        return moved(least_squares(residuals, start, method="lm", ftol=1e-3, x_scale=1.0, max_nfev=60).x)
