"""Images as readers get them: whole numbers on one scale, so that one window suits every item."""

from dataclasses import dataclass, field

import numpy as np

from clinrecon.core.volume import Array, Volume
from clinrecon.reader_study.key import Arm

BRIGHT = 1000
"""The value of an MR image's bright end, and of a SPECT image's myocardial peak."""
HIGHEST = 4095
WINDOW = (0, 1100)


def to_counts(shares: Array) -> Array:
    """Shares of ``BRIGHT`` as 12-bit values."""
    return np.rint(shares * BRIGHT).clip(0, HIGHEST).astype(np.int16)


@dataclass(frozen=True, eq=False)
class Block:
    """An array for the viewer.

    Attributes:
        pixels: Axes (slice, row, column), as on screen.
        spacing: Millimetres along those axes.
        ends: What lies at the start and at the end of each.
        polar: For a heart, its map with axes (ring, sector).
        length: For a heart, the slices from apex to base.
    """

    name: str
    pixels: Array
    spacing: tuple[float, ...]
    ends: tuple[tuple[str, ...], ...]
    polar: Array | None = None
    length: int = 0


@dataclass(frozen=True, eq=False)
class Version:
    """A case in one arm: a series for the workstation and a block for the viewer, per contrast or scan."""

    series: list[Volume] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A case in every arm.

    Attributes:
        regions: Whether each labelled region lies in what is shown.
        cut: Whether it was cut to a slab, lest it show a face.
    """

    versions: dict[Arm, Version]
    regions: dict[str, bool] = field(default_factory=dict)
    cut: bool = False
