"""Whether a fitted shell is a left ventricle."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from clinrecon.measures.cardiac.shell import Shell
from clinrecon.measures.cardiac.space import TYPICAL_AXIS, Field, degrees_between
from clinrecon.measures.cardiac.wall import RIM_MM

CLEAR = 0.72
"""The likeness from which a fit leaves no doubt. Large defects bring a true ventricle below it."""


@dataclass(frozen=True)
class Quality:
    """The evidence for a ventricle. Uptake is compared with that of the better-perfused part of the wall.

    Attributes:
        likeness: The correlation of the image with a blurred, uniform wall of this shape, in and around it.
        enclosure: The share of the wall that is hotter than both the cavity and the tissue outside.
        tip: Uptake at the apex.
        cavity: Uptake in the middle of the cavity.
        opening: Uptake where the axis meets the valve plane.
    """

    shell: Shell
    likeness: float
    enclosure: float
    tip: float
    cavity: float
    opening: float

    def faults(self, lead: float) -> list[str]:
        """Each reason to reject it, as a clause. ``lead`` is that of the search's candidate."""
        shell = self.shell
        turn = degrees_between(shell.axis, TYPICAL_AXIS)
        checks = {
            "it is not shaped like a cup": self.likeness >= 0.55,
            "other places look as much like one": self.likeness >= CLEAR or lead >= 1.25,
            f"only {self.enclosure:.0%} of it has a wall": self.enclosure >= 0.55,
            "it has no cavity": self.cavity <= 0.9,
            "it is closed at the base": self.opening <= 0.85,
            f"its radius is {shell.radius:.0f} mm": 12 <= shell.radius <= 50,
            f"its length is {shell.length:.0f} mm": max(1.6 * shell.radius, 35) <= shell.length <= 150,
            f"its axis is {turn:.0f} degrees from the usual one": turn <= 70,
        }
        return [fault for fault, passed in checks.items() if not passed]


def assess(field: Field, shell: Shell) -> Quality:
    angles = np.radians(np.arange(0, 360, 10))
    depths = (np.arange(20)[:, None] + 0.5) / 20 * (shell.rim(angles) - RIM_MM)
    points, normals = shell.surface(depths, angles)
    wall = field(points - normals)
    level = np.quantile(wall, 0.7) + 1e-12
    inside = field(shell.apex - np.maximum(depths, shell.radius)[..., None] * shell.axis)
    along = field(shell.apex - np.linspace(0, 1, 21)[:, None] * shell.length * shell.axis) / level
    return Quality(
        shell=shell,
        likeness=_likeness(field, shell, level),
        enclosure=float(np.mean(wall > 1.1 * np.maximum(inside, field(points + 15 * normals)))),
        tip=along[:2].max(),
        cavity=along[8:16].mean(),
        opening=along[-3:].max(),
    )


def _likeness(field: Field, shell: Shell, level: float) -> float:
    """Uptake is capped at the wall's level, so that hotter gut nearby weighs little."""
    margin = 22
    sideways = np.linspace(-1, 1, 25) * (shell.radius + margin)
    lateral, anterior, depth = np.meshgrid(sideways, sideways, np.linspace(-margin, shell.length + margin, 30))
    points = shell.apex + np.stack([lateral, anterior, -depth], axis=-1) @ shell.axes
    distance, past_base = shell.distance(points), depth - shell.rim(np.arctan2(anterior, lateral))
    near = (distance < margin) & (past_base < 10)
    model = np.exp(-0.5 * ((distance[near] + 1) / max(7, shell.radius / 4)) ** 2) * expit(-past_base[near] / 4)
    image = np.minimum(field(points[near]) / level, 1)
    return float(np.corrcoef(image, model)[0, 1]) if min(image.std(), model.std()) > 1e-6 else 0.0
