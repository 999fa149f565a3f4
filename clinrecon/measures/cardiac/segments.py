"""The polar grid, its 17 AHA segments and their coronary territories.

Rings run from the apex to the base, a quarter of them in each of the apical cap and the apical, mid and
basal thirds. Sectors run anticlockwise as seen from the apex: lateral at 0 degrees, anterior at 90.
"""

from dataclasses import dataclass

import numpy as np

from clinrecon.core.volume import Array

RINGS, SECTORS = 24, 72
ANGLES = (np.arange(SECTORS) + 0.5) * 2 * np.pi / SECTORS
THIRDS = {"apical": slice(6, 12), "mid": slice(12, 18), "basal": slice(18, 24)}
CAP_MM = 6.0
"""The depth of the apical cap below the mid-wall apex, which is about where the cavity begins."""


def _segments() -> Array:
    degrees = np.degrees(ANGLES)
    numbers = np.full((RINGS, SECTORS), 17)
    numbers[THIRDS["apical"]] = 13 + (degrees - 45) % 360 // 90
    numbers[THIRDS["mid"]] = 7 + (degrees - 60) % 360 // 60
    numbers[THIRDS["basal"]] = 1 + (degrees - 60) % 360 // 60
    return numbers


SEGMENTS = _segments()
"""Each sample's segment, from 1 to 17."""
SEGMENT_TARGETS = tuple(f"segment_{number:02}" for number in range(1, 18))
TERRITORIES = {"LAD": (1, 2, 7, 8, 13, 14, 17), "LCx": (5, 6, 11, 12, 16), "RCA": (3, 4, 9, 10, 15)}


def ring_depths(rings: Array, rim: Array) -> Array:
    """Depth below the apex at ring coordinates from 0 to ``RINGS``, where the base lies at depth ``rim``."""
    cap = THIRDS["apical"].start
    beyond = CAP_MM + (rings - cap) / (RINGS - cap) * (rim - CAP_MM)
    return np.where(rings < cap, CAP_MM * (rings / cap) ** 2, beyond)


@dataclass(frozen=True, eq=False)
class PolarMap:
    """Uptake over the left ventricle, with axes (ring, sector).

    Attributes:
        values: Per cent of the myocardial peak.
        weights: Each sample's share of the mid-wall surface. They sum to 1.
    """

    values: Array
    weights: Array

    def percent_lv(self, amount: Array) -> dict[str, float]:
        """The area-weighted sum of ``amount``, in per cent, over ``LV`` and the part in each territory."""
        shares = 100 * self.weights * amount
        parts = {name: shares[np.isin(SEGMENTS, numbers)] for name, numbers in TERRITORIES.items()}
        return {name: float(part.sum()) for name, part in ({"LV": shares} | parts).items()}

    def by_segment(self, amount: Array) -> Array:
        """The area-weighted mean of ``amount`` in each of the 17 segments."""
        index = SEGMENTS.ravel() - 1
        return np.bincount(index, (self.weights * amount).ravel()) / np.bincount(index, self.weights.ravel())
