"""A line across the right ventricle's free wall."""

import numpy as np
from scipy import ndimage, signal

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.segments import ANGLES, THIRDS
from clinrecon.measures.cardiac.space import Field, unit
from clinrecon.measures.cardiac.wall import across

_OFFSETS_MM = np.arange(0.0, 70.0)
_HALF_LINE_MM = 24.0


def right_wall_line(field: Field, surface: Array, axis: Array) -> tuple[Array, Array] | None:
    """The ends of a short-axis line centred on the clearest part of the wall, or None if no wall shows.

    Rays leave the septum at several levels, from its middle toward the base, where the right ventricle is widest.
    The liver lies below, so only the septum's upper two thirds are used.
    """
    first = THIRDS["mid"].start + 2
    level = np.quantile(field(surface[first : first + 2].mean(axis=0)), 0.75)
    septum = np.stack([surface[ring : ring + 2].mean(axis=0) for ring in range(first, THIRDS["basal"].stop - 3, 2)])
    rays = septum - septum.mean(axis=1, keepdims=True)
    rays = unit(rays - (rays @ axis)[..., None] * axis)
    chosen = np.abs(np.degrees(ANGLES) - 165) < 35
    points = across(septum[:, chosen], rays[:, chosen], _OFFSETS_MM)
    # A wall continues from ray to ray, and noise does not.
    profiles = ndimage.gaussian_filter1d(field(points), 1.5, axis=1, mode="nearest")
    best, line = 0.015 * level, None
    for profile, ray, places in zip(*map(np.concatenate, (profiles, rays[:, chosen], points)), strict=True):
        peaks, found = signal.find_peaks(profile, height=(0.12 * level, 0.9 * level), prominence=best)
        for peak, prominence in zip(peaks, found["prominences"], strict=True):
            if 14 <= _OFFSETS_MM[peak] <= 50 and prominence > best:
                best, line = (
                    prominence,
                    (places[peak] - _HALF_LINE_MM * ray, places[peak] + _HALF_LINE_MM * ray),
                )
    return line
