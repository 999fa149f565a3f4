"""Single panels: a slice, a polar map, a profile."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.image import AxesImage

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.profiles import Profile
from clinrecon.measures.cardiac.scores import Scores
from clinrecon.measures.cardiac.segments import ANGLES, RINGS, SECTORS, SEGMENTS, THIRDS
from clinrecon.measures.cardiac.views import HALF_WIDTH_MM, View

TOP = 110
"""The top of the colour scale, in per cent of the myocardial peak."""
TEXT = 7

_COLOURS = colormaps["inferno"]


def draw_view(axes: Axes, view: View, peak: float, *, outline: bool = True) -> AxesImage:
    """A slice scaled to the myocardial peak, so that hotter gut cannot dim it."""
    box = (-HALF_WIDTH_MM, HALF_WIDTH_MM, -HALF_WIDTH_MM, HALF_WIDTH_MM)
    image = axes.imshow(100 * view.pixels / peak, _COLOURS, vmin=0, vmax=TOP, extent=box, interpolation="none")
    if outline:
        axes.plot(*view.wall.T, color="#00d0ff", linewidth=0.7, scalex=False, scaley=False)
    if view.line is not None:
        axes.plot(*view.line.T, "--", color="white", linewidth=0.7, scalex=False, scaley=False)
    left, top = view.sides
    edge = 0.97 * HALF_WIDTH_MM
    axes.text(-edge, edge / 2, left, size=TEXT - 1, color="white", rotation=90, ha="left", va="center")
    axes.text(0, edge, top, size=TEXT - 1, color="white", ha="center", va="top")
    axes.set_axis_off()
    return image


def draw_polar(axes: Axes, values: Array, *, labels: Sequence[str] = (), blackout: Array | None = None) -> None:
    """A (ring, sector) map with the apex in the middle, anterior up and the septum at the left.

    Args:
        values: In per cent of the myocardial peak.
        labels: One for each of the 17 segments.
        blackout: The samples to paint grey, a colour that the scale lacks.
    """
    colours = _COLOURS(values / TOP)
    if blackout is not None:
        colours[blackout] = (0.45, 0.5, 0.55, 1)
    steps = np.linspace(-1, 1, 300)
    plane = steps - 1j * steps[:, None]
    rings = np.minimum(np.abs(plane) * RINGS, RINGS - 1).astype(int)
    pixels = colours[rings, np.floor(np.angle(plane) * SECTORS / (2 * np.pi)).astype(int)]
    pixels[np.abs(plane) > 1] = 1
    axes.imshow(pixels, extent=(-1, 1, -1, 1), interpolation="none")

    circle = np.exp(1j * np.linspace(0, 2 * np.pi, 121))
    borders = [radius * circle for radius in (0.25, 0.5, 0.75)]
    borders += [np.array([0.5, 1]) * np.exp(1j * np.radians(angle)) for angle in range(0, 360, 60)]
    borders += [np.array([0.25, 0.5]) * np.exp(1j * np.radians(angle)) for angle in range(45, 360, 90)]
    axes.add_collection(LineCollection([np.c_[z.real, z.imag] for z in borders], colors="white", linewidths=0.5))
    places = (np.arange(RINGS)[:, None] + 0.5) / RINGS * np.exp(1j * ANGLES)
    for number, label in enumerate(labels, 1):
        inside = np.equal(SEGMENTS, number)
        z = places[inside].mean() * 1.04
        ink = "black" if colours[inside][:, :3].mean(axis=0) @ (0.3, 0.6, 0.1) > 0.5 else "white"
        axes.text(z.real, z.imag, label, size=TEXT - 1, color=ink, ha="center", va="center")
    axes.set_axis_off()


def draw_profiles(axes: Axes, profiles: Mapping[str, Profile]) -> None:
    """Profiles with their half-maximum chords, and each FWHM in the legend."""
    curves, labels = [], []
    for name, profile in profiles.items():
        curves += axes.plot(profile.positions, profile.values, linewidth=1)
        if found := profile.half_maximum():
            axes.hlines(*found, color=curves[-1].get_color(), linewidth=0.7, linestyle=":")
        labels.append(f"{name}: {f'{profile.fwhm_mm:.1f} mm' if found else 'undefined'}")
    _frame(axes, "Position (mm)")
    for text in axes.legend(curves, labels, fontsize=TEXT - 1, frameon=False, loc="upper right").get_texts():
        text.set_parse_math(False)


def draw_circumferential(axes: Axes, scores: Scores) -> None:
    """The mean circumferential profile of each third, end to end, against the limit of normal."""
    for index, rings in enumerate(THIRDS.values()):
        turns = index + ANGLES / (2 * np.pi)
        uptake, lower = scores.polar.values[rings].mean(axis=0), scores.lower[rings].mean(axis=0)
        lines = axes.plot(turns, uptake, "C0-", turns, lower, "k:", linewidth=1)
        axes.fill_between(turns, uptake, lower, where=uptake < lower, color="C3", alpha=0.5, linewidth=0)
    _frame(axes, "Lateral, anterior, septal, inferior")
    axes.set_xticks(np.arange(3) + 0.5, list(THIRDS))
    axes.legend(lines, ["uptake", "limit of normal"], fontsize=TEXT - 1, frameon=False, loc="upper right")


def _frame(axes: Axes, label: str) -> None:
    axes.set_xlabel(label, size=TEXT, labelpad=2)
    axes.set_ylabel("% of peak", size=TEXT, labelpad=1)
    axes.set_ylim(0, 145)
    axes.set_yticks([0, 50, 100])
    axes.tick_params(labelsize=TEXT - 1, length=2, pad=1)
    axes.spines[["top", "right"]].set_visible(False)
