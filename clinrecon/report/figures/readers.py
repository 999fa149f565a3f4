"""ROC curves, and ratings as stacked bars."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from clinrecon.core.volume import Array
from clinrecon.report.figures.plots import Series
from clinrecon.report.figures.style import FAINT, GREY, INK, TONES, WIDTH, drawing, method_style, panels, shortened

_DIVERGING = LinearSegmentedColormap.from_list("", [TONES["bad"], "#f0b98d", FAINT, "#8cc3e4", TONES["good"]])
_RISING = LinearSegmentedColormap.from_list("", ["#eef1f4", "#9b8cc4", "#3d2c6b"])


@drawing
def roc_curves(grid: Mapping[str, Sequence[tuple[Series, Sequence[Array]]]]) -> Figure:
    """A panel per comparison, with each arm's mean curve and its readers'. Axes are (point, [x, y])."""
    size = 2.6 if len(grid) < 3 else 1.8
    figure, axes = panels(len(grid), 2 if len(grid) in (2, 4) else 3, size, sharey=True)
    for panel, (title, arms) in zip(axes, grid.items(), strict=True):
        panel.plot([0, 1], [0, 1], color=FAINT, zorder=0)
        handles = []
        for (_, method, mean), readers in arms:
            style = {"color": method_style(method)["color"], "linestyle": "-" if method else (0, (4, 1.5))}
            for curve in readers:
                panel.plot(*curve.T, linewidth=0.5, alpha=0.45, **style)
            handles += panel.plot(*mean.T, linewidth=1.8, zorder=3, **style)
        panel.legend(handles, [" " + each.title for each, _ in arms], loc="lower right", fontsize=6.5, borderpad=0)
        panel.set(xlim=(-0.02, 1), ylim=(0, 1.02), aspect="equal", xlabel="1 \u2212 specificity")
        panel.set_title(shortened(title, 30))
    axes[0].set_ylabel("Sensitivity")
    return figure


@drawing
def stacked_bars(bars: Sequence[tuple[str, Array]], levels: Sequence[str], *, direction: int) -> Figure:
    """A bar per arm, of the shares of ``levels``. ``direction`` is 1 if the last level is best, -1 if worst, or 0."""
    names = [shortened(name, 34) for name, _ in bars]
    labels = [" " + fill(shortened(each, 40), 100 // len(levels) - 3, subsequent_indent=" ") for each in levels]
    top = 0.3 + 0.12 * max(each.count("\n") for each in labels)
    height, left = top + 0.42 + 0.27 * len(bars), 0.2 + 0.068 * max(map(len, names))
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left / WIDTH, 0.42 / height, 1 - (left + 0.2) / WIDTH, 0.27 * len(bars) / height))
    colours = (_DIVERGING if direction else _RISING)(np.linspace(0, 1, len(levels))[:: direction or 1])
    for row, (_, shares) in enumerate(bars):
        widths = 100 * shares
        starts = np.cumsum(widths) - widths
        axes.barh(row, widths, 0.72, starts, color=colours, edgecolor="white", linewidth=0.5)
        for start, width, colour in zip(starts, widths, colours, strict=True):
            if width >= 4:
                ink = "white" if colour[:3].mean() < 0.55 else INK
                axes.text(start + width / 2, row, f"{width:.0f}", ha="center", va="center", color=ink, fontsize=6.5)
    axes.set_yticks(range(len(bars)), names)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.set(xlim=(0, 100), ylim=(len(bars) - 0.5, -0.5), xlabel="Share of readings (%)")
    handles = [Patch(facecolor=colour, edgecolor=GREY, linewidth=0.3) for colour in colours]
    figure.legend(
        handles,
        labels,
        loc="upper center",
        ncols=len(levels),
        columnspacing=1,
        handlelength=1,
        handletextpad=0.2,
        borderaxespad=0,
    )
    return figure
