"""The response of a pinhole: how many photons pass it, and where they land."""

import numpy as np

from clinrecon.core.volume import Array
from clinrecon.spect.scanner import View

_POINTS = 600
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_DISC = np.sqrt((np.arange(_POINTS) + 0.5) / _POINTS) * np.exp(1j * _GOLDEN_ANGLE * np.arange(_POINTS)) / 2
"""Points spread evenly over a disc of unit diameter, as complex numbers."""


def efficiency(view: View, depth_mm: Array | float, slope_squared: Array) -> Array:
    """The share of a point's photons that pass the aperture: d^2 cos^3(theta) / (16 h^2).

    Args:
        view: The pinhole, of diameter d.
        depth_mm: h, the point's distance from the aperture's plane.
        slope_squared: tan^2(theta), where theta is the point's angle from the pinhole's axis.
    """
    return (view.diameter_mm / (4 * depth_mm)) ** 2 / (1 + slope_squared) ** 1.5


def shadow(view: View, depth_mm: float, pitch_mm: float) -> float:
    """The diameter, in pixels, of the disc that a point at that depth lights on the detector."""
    return view.diameter_mm * (1 / pitch_mm + view.focal / depth_mm)


def footprint(offsets: Array, diameter: float, source_width: float) -> Array:
    """The share of a small square source's light that falls on a pixel.

    Args:
        offsets: Distances from the centre of the source's image to the centre of the pixel, in pixels.
        diameter: Of the aperture's shadow, in pixels.
        source_width: Of the source's own image, in pixels.

    Returns:
        The share for each pair of offsets, (row offset, column offset).
    """

    def overlap(points: Array) -> Array:
        gap = np.abs(offsets[:, None] - diameter * points)
        return np.clip((1 + source_width) / 2 - gap, 0, min(1, source_width)) / source_width

    return overlap(_DISC.imag) @ overlap(_DISC.real).T / _POINTS
