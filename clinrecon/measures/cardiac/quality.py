"""Whether a fitted shell is a left ventricle."""

from dataclasses import dataclass

import numpy as np

from clinrecon.measures.cardiac.shell import Shell
from clinrecon.measures.cardiac.space import TYPICAL_AXIS, Field, degrees_between
from clinrecon.measures.cardiac.wall import RIM_MM, across, find_ridge


@dataclass(frozen=True)
class Quality:
    """The evidence for a ventricle.

    Attributes:
        coverage: The share of the surface that lies on a crest of uptake.
        cavity: The better-perfused wall's uptake over that of the cavity.
        surround: The same over that of the tissue around the wall.
        opening: Uptake across the valve plane over that at the apex or, if higher, in the wall.
        shell: The shell that was judged.
    """

    coverage: float
    cavity: float
    surround: float
    opening: float
    shell: Shell

    def faults(self) -> list[str]:
        """Each reason to doubt it, as a clause."""
        shell = self.shell
        turn = degrees_between(shell.axis, TYPICAL_AXIS)
        checks = {
            f"a wall shows on only {self.coverage:.0%} of it": self.coverage >= 0.5,
            "it has no cavity": self.cavity >= 1.2,
            "it does not stand out from its surroundings": self.surround >= 1.5,
            "it is closed at the base": self.opening <= 0.85,
            f"its radius is {shell.radius:.0f} mm": 13 <= shell.radius <= 50,
            f"its length is {shell.length:.0f} mm": 1.5 <= shell.length / shell.radius <= 4.5,
            f"its axis is {turn:.0f} degrees from the usual one": turn <= 70,
        }
        return [fault for fault, passed in checks.items() if not passed]


def assess(field: Field, shell: Shell) -> Quality:
    angles = np.radians(np.arange(0, 360, 10))
    depths = (np.arange(20)[:, None] + 0.5) / 20 * (shell.rim(angles) - RIM_MM)
    points, normals = shell.surface(depths, angles)
    inner, wall, outer = np.moveaxis(field(across(points, normals, np.array([-13.0, -1.0, 13.0]))), -1, 0)
    ridge = find_ridge(field, points, normals, 6.0)
    on_crest = (np.abs(ridge.offset) < 3.5) & (wall > 1.08 * (inner + outer) / 2)
    level = np.quantile(wall, 0.7) + 1e-12
    along = field(shell.apex - np.linspace(0, 1, 21)[:, None] * shell.length * shell.axis)
    return Quality(
        coverage=float(on_crest.mean()),
        cavity=level / max(along[8:16].mean(), 0.01 * level),
        surround=level / max(np.median(outer), 0.01 * level),
        opening=along[-3:].max() / level,
        shell=shell,
    )
