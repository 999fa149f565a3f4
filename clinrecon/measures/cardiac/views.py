"""Slices along the heart's axes, as arrays whose first row is the top of the screen."""

from dataclasses import dataclass

import numpy as np

from clinrecon.core.volume import Array, Volume
from clinrecon.measures.cardiac.segments import SECTORS, THIRDS
from clinrecon.measures.cardiac.space import Field
from clinrecon.measures.cardiac.ventricle import Ventricle

HALF_WIDTH_MM = 75.0
_PIXEL_MM = 1.5


@dataclass(frozen=True, eq=False)
class View:
    """One slice, ``2 * HALF_WIDTH_MM`` square. Outlines are (n, 2) millimetres right of and above its middle.

    Attributes:
        sides: What lies at the left and at the top.
        pixels: Axes (row, column), in the image's units.
        wall: Where the mid-wall surface cuts the slice.
        line: The ends of the right ventricle's profile, in the slice that holds it.
    """

    title: str
    sides: tuple[str, str]
    pixels: Array
    wall: Array
    line: Array | None = None


def standard_views(image: Volume, ventricle: Ventricle) -> list[View]:
    """Three short-axis slices from apex to base, then the vertical and the horizontal long axis.

    SA has the anterior wall up and the septum at the left, VLA has the apex at the right, and HLA has the
    apex up and the septum at the left.
    """
    field = Field.exact(image)
    lateral, anterior, apical = ventricle.axes
    steps = np.arange(_PIXEL_MM / 2 - HALF_WIDTH_MM, HALF_WIDTH_MM, _PIXEL_MM)

    def view(title: str, sides: tuple[str, str], middle: Array, screen: Array, wall: Array) -> View:
        points = middle + steps[:, None] * screen[0] - steps[:, None, None] * screen[1]
        rv = ventricle.lines.get("RV") if title == "SA mid" else None
        line = (np.array(rv) - middle) @ screen.T if rv else None
        return View(title, sides, field(points), (wall - middle) @ screen.T, line)

    views = []
    for name, rings in THIRDS.items():
        ring = ventricle.surface[rings][2:4].mean(axis=0)
        middle = ventricle.apex + apical * ((ring.mean(axis=0) - ventricle.apex) @ apical)
        outline = np.vstack([ring, ring[:1]])
        views.append(view(f"SA {name}", ("septum", "anterior"), middle, np.array([lateral, anterior]), outline))
    middle = (ventricle.apex + ventricle.base) / 2
    for title, sides, screen, sector in (
        ("VLA", ("base", "anterior"), [apical, anterior], SECTORS // 4),
        ("HLA", ("septum", "apex"), [lateral, apical], 0),
    ):
        outline = np.vstack([ventricle.surface[::-1, sector], ventricle.surface[:, sector + SECTORS // 2]])
        views.append(view(title, sides, middle, np.array(screen), outline))
    return views
