"""Estimates and intervals against a margin."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from clinrecon.report.figures.style import GREY, INK, TONES, WIDTH, drawing, shade_acceptable, shortened


@dataclass(frozen=True)
class Line:
    """One row. An end of the interval may be infinite, or ``None`` where there is none."""

    label: str
    estimate: float | None
    low: float | None
    high: float | None
    numbers: str
    verdict: str
    tone: str = ""
    emphasised: bool = False


@drawing
def forest(
    lines: Sequence[Line],
    *,
    axis: str,
    heading: str,
    acceptable: tuple[float, float] | None,
    limit_name: str,
    zero: bool = True,
) -> Figure:
    """Labels on the left, intervals in the middle, and the numbers and verdicts on the right."""
    labels = [shortened(line.label, 34) for line in lines]
    height = 0.8 + 0.27 * len(lines)
    left = 0.15 + 0.068 * max(map(len, labels))
    verdicts = WIDTH - 0.072 * max(len(line.verdict) for line in lines) - 0.05
    numbers = verdicts - 0.15
    right = numbers - 0.066 * max(len(heading), *(len(line.numbers) for line in lines)) - 0.1
    right = max(right, left + 1)
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left / WIDTH, 0.48 / height, (right - left) / WIDTH, 1 - 0.8 / height))
    values = [value for line in lines for value in (line.estimate, line.low, line.high) if value is not None]
    axes.update_datalim([(value, 0) for value in [*values, *[0.0] * zero] if math.isfinite(value)])
    axes.autoscale_view()
    if acceptable:
        shade_acceptable(axes, acceptable, vertical=False)
        for limit in filter(math.isfinite, acceptable):
            place = axes.get_xaxis_transform()
            axes.text(limit, 1.02, limit_name, transform=place, ha="center", va="bottom", color=TONES["good"])
    if zero:
        axes.axvline(0, color=GREY, linewidth=0.7, zorder=1)
    span = axes.get_xlim()
    axes.set(xlim=span, ylim=(len(lines) - 0.4, -0.6), yticks=[], xlabel=shortened(axis, 80))
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=max(3, round(1.4 * (right - left))))

    def write(inches: float, row: float, text: str, **style: Any) -> None:
        axes.text((inches - left) / (right - left), row, text, transform=axes.get_yaxis_transform(), **style)

    write(numbers, -0.68, heading, ha="right", va="bottom", color=GREY)
    for row, (line, label) in enumerate(zip(lines, labels, strict=True)):
        colour, weight = TONES[line.tone], "bold" if line.emphasised else "normal"
        if line.low is not None and line.high is not None:
            ends = np.clip([line.low, line.high], *span)
            axes.plot(ends, [row, row], color=colour, linewidth=2 if line.emphasised else 1.2, solid_capstyle="butt")
        if line.estimate is not None:
            marker, size = ("D", 6) if line.emphasised else ("o", 4)
            axes.plot(line.estimate, row, marker, color=colour, markersize=size)
        write(0.02, row, label, va="center", weight=weight)
        write(numbers, row, line.numbers, va="center", ha="right", color=INK)
        write(verdicts, row, line.verdict, va="center", color=colour, weight=weight)
    return figure
