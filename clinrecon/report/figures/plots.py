"""Subjects' values: paired plots, distributions, Bland-Altman plots, curves and scatter plots."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clinrecon.core.volume import Array
from clinrecon.report.figures.style import (
    FAINT,
    GREY,
    INK,
    drawing,
    method_style,
    panels,
    shade_acceptable,
    shortened,
)
from clinrecon.stats.agreement import BlandAltman

_MOST_DOTS = 60


class Series(NamedTuple):
    """``method`` is the method's position in the study, which sets its colour and marker."""

    title: str
    method: int
    values: Array


def _dots(axes: Axes, x: Any, y: Array, method: int) -> None:
    crowded = len(y) > _MOST_DOTS
    size, opacity = (2.0, 0.4) if crowded else (3.2, 0.85)
    style: dict[str, Any] = method_style(method) | {"markersize": size, "alpha": opacity, "markeredgewidth": 0}
    axes.plot(np.broadcast_to(x, len(y)), y, linestyle="", **style)


def method_legend(figure: Figure, names: Mapping[int, str]) -> None:
    handles = [Line2D([], [], linestyle="", markersize=4, **method_style(index)) for index in names]
    labels = [" " + shortened(name, 18) for name in names.values()]
    figure.legend(handles, labels, loc="upper center", ncols=_LEGEND_COLUMNS, handletextpad=0, borderaxespad=0.1)


_LEGEND_COLUMNS = 5


def legend_room(names: Mapping[int, str]) -> float:
    """Inches for the titles and the legend."""
    return 0.3 + 0.17 * -(-len(names) // _LEGEND_COLUMNS)


@drawing
def paired(series: Sequence[Series], against: Sequence[str], axis: str) -> Figure:
    """A panel per comparison, with a line per subject. Values have axes (subject, [method, comparator])."""
    figure, axes = panels(len(series), 4 if len(series) != 6 else 3, 1.45, sharey=True)
    for panel, (title, method, values), other in zip(axes, series, against, strict=True):
        lines = [[(0, before), (1, after)] for after, before in values]
        panel.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5, alpha=min(0.6, 30 / len(lines))))
        _dots(panel, 0, values[:, 1], 0)
        _dots(panel, 1, values[:, 0], method)
        panel.set_xticks([0, 1], [shortened(other, 13), "method"])
        panel.set(xlim=(-0.45, 1.45), title=shortened(title, 22))
    axes[0].set_ylabel(shortened(axis, 30))
    return figure


@drawing
def distributions(grid: Mapping[str, Mapping[str, Sequence[Series]]], names: Mapping[int, str]) -> Figure:
    """A panel per quantity, a group per condition, and within it a box and the subjects for each method."""
    figure, axes = panels(len(grid), 3 if len(names) < 5 and len(grid) != 4 else 2, 1.25, top=legend_room(names))
    for panel, (title, groups) in zip(axes, grid.items(), strict=True):
        position, centres, thin, boxes, colours, medians = 0.0, [], [], [], [], []
        for group in groups.values():
            centres.append(position + (len(group) - 1) / 2)
            for _, method, values in group:
                lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
                left, right = position - 0.36, position + 0.36
                boxes.append([(left, lower), (right, lower), (right, upper), (left, upper), (left, lower)])
                medians.append([(left, median), (right, median)])
                colours.append(method_style(method)["color"])
                if len(values) > _MOST_DOTS:
                    low, high = np.quantile(values, [0.025, 0.975])
                    thin += [[(position, low), (position, lower)], [(position, upper), (position, high)]]
                    values = values[(values < low) | (values > high)]
                _dots(panel, position + 0.2 * np.sin(2.4 * np.arange(len(values))), values, method)
                position += 1
            position += 0.7
        panel.add_collection(LineCollection(boxes, colors=colours, linewidths=0.7))
        panel.add_collection(LineCollection(thin, colors=GREY, linewidths=0.6))
        panel.add_collection(LineCollection(medians, colors=INK, linewidths=1.1, zorder=3))
        panel.set_xticks(centres, [shortened(name, 30 // len(groups)) for name in groups])
        panel.tick_params(axis="x", length=0)
        panel.set(xlim=(-0.7, position - 1), title=shortened(title, 30))
    method_legend(figure, names)
    return figure


@drawing
def bland_altman_plots(series: Sequence[Series], results: Sequence[BlandAltman], unit: str) -> Figure:
    """A panel per comparison. Values have axes (scan, [method, comparator])."""
    figure, axes = panels(len(series), 4 if len(series) == 4 else 3, 1.35, sharey=True)
    for panel, (title, method, values), result in zip(axes, series, results, strict=True):
        panel.axhspan(*result.bias_interval, color=FAINT, linewidth=0)
        panel.axhline(0, color=GREY, linewidth=0.5)
        panel.axhline(result.bias, color=INK, linewidth=0.9)
        for limit in result.limits:
            panel.axhline(limit, color=INK, linewidth=0.7, linestyle=(0, (4, 3)))
        _dots(panel, values.mean(axis=1), values[:, 0] - values[:, 1], method)
        panel.set(title=shortened(title, 24), xlabel=f"Mean of both{unit}")
    axes[0].set_ylabel(f"Difference{unit}")
    return figure


@drawing
def curves(
    series: Sequence[Series], ticks: Sequence[str], acceptable: tuple[float, float], axes_names: tuple[str, str]
) -> Figure:
    """A curve per method. Values have axes (step, [position, estimate, low, high, passed])."""
    names = {each.method: each.title for each in series}
    figure, (panel,) = panels(1, 1, 2.3, top=legend_room(names) - 0.15)
    figure.set_figwidth(6.2)
    figure.subplots_adjust(bottom=0.2)
    for order, (_, method, values) in enumerate(series):
        x, estimate, low, high, passed = values.T
        x, style = x + 0.06 * (order - (len(series) - 1) / 2), method_style(method)
        bounded = np.isfinite(low) & np.isfinite(high)
        panel.vlines(x[bounded], low[bounded], high[bounded], color=style["color"], linewidth=1)
        panel.plot(x, estimate, markersize=5, markerfacecolor="white", **style)
        panel.plot(x[passed > 0], estimate[passed > 0], linestyle="", markersize=5, **style)
    shade_acceptable(panel, acceptable, vertical=True)
    panel.set_xticks(range(len(ticks)), ticks)
    panel.set(xlabel=axes_names[0], ylabel=shortened(axes_names[1], 44))
    method_legend(figure, names)
    return figure


@drawing
def scatter(grid: Mapping[str, Sequence[Series]], axis: str) -> Figure:
    """A panel per predictor. Values have axes (point, [x, y])."""
    names = {each.method: each.title for series in grid.values() for each in series}
    figure, axes = panels(len(grid), 2, 1.6, top=legend_room(names) - 0.2, sharey=True)
    for panel, (predictor, series) in zip(axes, grid.items(), strict=True):
        for _, method, values in series:
            _dots(panel, values[:, 0], values[:, 1], method)
        panel.set_xlabel(predictor)
    axes[0].set_ylabel(shortened(axis, 32))
    method_legend(figure, names)
    return figure


@drawing
def trends(grid: Mapping[tuple[str, str], Sequence[Series]], ticks: Sequence[float], axis: str) -> Figure:
    """A panel per (title, quantity), two to a row. Values have axes (point, [x, estimate, low, high])."""
    names = {each.method: each.title for series in grid.values() for each in series}
    figure, axes = panels(len(grid), 2, 1.9, top=legend_room(names))
    for panel, ((title, quantity), series) in zip(axes, grid.items(), strict=True):
        for order, (_, method, values) in enumerate(series):
            x, estimate, low, high = values.T
            x, style = x + 0.008 * max(ticks) * (order - (len(series) - 1) / 2), method_style(method)
            panel.plot(x, estimate, markersize=3.5, **style)
            panel.vlines(x, low, high, color=style["color"], linewidth=0.8)
        panel.axhline(0, color=GREY, linewidth=0.5)
        panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        panel.set(title=shortened(title, 30), xlabel=axis, ylabel=quantity)
    method_legend(figure, names)
    return figure
