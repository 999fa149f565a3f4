"""The arms of one SPECT case, one below another, above their profiles."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinrecon.report.cardiac.figures import Perfusion
from clinrecon.report.cardiac.panels import TEXT, draw_polar, draw_profiles, draw_view
from clinrecon.report.figures.style import WIDTH, drawing, shortened

_LABEL, _TITLES, _PROFILE, _KEY, _AXIS, _BAR, _TALLEST = 0.22, 0.18, 0.8, 0.135, 0.55, 0.4, 9.0
"""Inches."""


@dataclass(frozen=True)
class Row:
    """One arm, with its measured values as text."""

    name: str
    values: str
    perfusion: Perfusion


@drawing
def perfusion_panel(rows: Sequence[Row]) -> Figure:
    """For each arm, three short-axis slices, VLA, HLA and the polar map. The first arm shows the outline."""
    plot = _PROFILE + _KEY * len(rows)
    side = min((WIDTH - _BAR) / 6, (_TALLEST - _TITLES - plot - _AXIS) / len(rows) - _LABEL)
    height = _TITLES + len(rows) * (side + _LABEL) + plot + _AXIS
    figure = Figure((WIDTH, height))

    def place(left: float, top: float, width: float, tall: float) -> Axes:
        return figure.add_axes((left / WIDTH, 1 - (top + tall) / height, width / WIDTH, tall / height))

    for number, row in enumerate(rows):
        top, uptake = _TITLES + number * (side + _LABEL), row.perfusion.uptake
        panels = [place(column * side, top, side - 0.02, side - 0.02) for column in range(6)]
        for axes, view in zip(panels, row.perfusion.views, strict=False):
            image = draw_view(axes, view, uptake.peak, outline=not number)
        draw_polar(panels[-1], uptake.polar.values)
        for axes, title in zip(panels, [*(view.title for view in row.perfusion.views), "Polar map"], strict=True):
            axes.set_title("" if number else title, pad=3)
        label = shortened(row.name, 50) + (f" ({row.values})" if row.values else "")
        figure.text(0, 1 - (top + side + 0.03) / height, label, va="top")
    bar = figure.colorbar(image, place(6 * side + 0.03, _TITLES, 0.06, side - 0.02), ticks=[0, 50, 100])
    bar.ax.tick_params(labelsize=TEXT - 1, length=2, pad=1)
    bar.set_label("% of peak", size=TEXT - 1, labelpad=-1)

    targets = list(rows[0].perfusion.uptake.profiles)
    for column, target in enumerate(targets):
        step = WIDTH / max(len(targets), 2)
        axes = place(column * step + 0.4, height - plot - 0.35, step - 0.5, plot)
        draw_profiles(axes, {shortened(row.name, 30): row.perfusion.uptake.profiles[target] for row in rows})
        axes.set_ylim(0, 100 * plot / _PROFILE)
        axes.set_title("Given line, with FWHM" if target == "line" else f"Across the {target} wall, with FWHM", pad=3)
    return figure
