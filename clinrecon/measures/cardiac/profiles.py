"""Line profiles and their full width at half maximum."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import signal

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.space import Field

STEP_MM = 0.5


@dataclass(frozen=True, eq=False)
class Profile:
    """Values at evenly spaced positions, in millimetres from the middle of the line.

    Attributes:
        reach_mm: How far from the middle the peak may lie, so that a hotter neighbour is not measured.
    """

    positions: Array
    values: Array
    reach_mm: float = np.inf

    @classmethod
    def along(cls, field: Field, start: Array, end: Array, reach_mm: float = np.inf) -> Self:
        """The part of a line that lies within the image."""
        length = float(np.linalg.norm(end - start))
        shares = np.linspace(0, 1, round(length / STEP_MM) + 1)
        points = start + shares[:, None] * (end - start)
        within = field.covers(points)
        return cls((shares[within] - 0.5) * length, field(points[within]), reach_mm)

    def half_maximum(self) -> tuple[float, float, float] | None:
        """Half the peak's height and the two positions where it is crossed, or None without both.

        A parabola through the top three samples gives the height, and straight lines between samples give
        the crossings. No background is subtracted.
        """
        values = self.values
        if (top := self._top()) is None:
            return None
        before, peak, after = values[top - 1 : top + 2]
        half = (peak + (after - before) ** 2 / (8 * (2 * peak - before - after))) / 2
        crossings = []
        for side in (slice(top, None, -1), slice(top, None)):
            positions, heights = self.positions[side], values[side]
            below = int(np.argmax(heights < half))
            if not below or heights[:below].max() > peak:
                return None
            pair = [below, below - 1]
            crossings.append(float(np.interp(half, heights[pair], positions[pair])))
        return float(half), crossings[0], crossings[1]

    @property
    def fwhm_mm(self) -> float:
        """NaN when a side never falls to half the peak, or climbs to a higher peak first."""
        found = self.half_maximum()
        return found[2] - found[1] if found else np.nan

    @property
    def net_fwhm_mm(self) -> float:
        """The width halfway between the peak and the higher of the troughs to either side. NaN without a peak."""
        if (top := self._top()) is None or self.values[top] == self.values[top + 1 :].min():
            return np.nan
        return float(signal.peak_widths(self.values, [top])[0][0] * (self.positions[1] - self.positions[0]))

    def _top(self) -> int | None:
        values = self.values
        summit = np.zeros(len(values), bool)
        summit[1:-1] = (values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:])
        summits = np.flatnonzero(summit & (values > 0) & (np.abs(self.positions) <= self.reach_mm))
        return int(summits[values[summits].argmax()]) if len(summits) else None
