"""One slice across the arms of a study: images, edges, errors and outlines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from contourpy import contour_generator
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.ndimage import sobel

from clinrecon.core.volume import Array
from clinrecon.report.figures.style import WIDTH, drawing, shortened

ERROR_GAIN = 10
_DIMMED = 0.55
_OUTLINES = ("#56b4e9", "#f0e442", "#ff6e3a", "#00d9a0", "#e89cd0")


def outline_colour(index: int) -> str:
    return _OUTLINES[index % len(_OUTLINES)]


@dataclass(frozen=True)
class Column:
    """One arm's slice, with axes (row, column), scaled so that the window runs from 0 to 1."""

    title: str
    image: Array
    regions: Mapping[str, Array]
    score: str = ""


def _edges(image: Array) -> Array:
    return np.hypot(sobel(image, 0), sobel(image, 1))


@drawing
def panel(
    columns: Sequence[Column],
    *,
    labels: Mapping[str, Array],
    regions: Sequence[str],
    spacing: tuple[float, float],
    sides: Sequence[str],
) -> Figure:
    """A column per arm, the reference first. The cohort's ``labels`` take the place of the reference's error."""
    reference = columns[0].image
    rows = ["Image", "Sobel edges", *["Segmentation"] * bool(regions)]
    rows += [f"Error \u00d7{ERROR_GAIN}"] * (len(columns) > 1 or bool(labels))
    aspect = reference.shape[0] * spacing[0] / (reference.shape[1] * spacing[1])
    width = min((WIDTH - 0.25) / len(columns), 6.0 / len(rows) / aspect, 2.0)
    height = width * aspect
    bottom = 0.42
    figure = Figure((max(0.25 + width * len(columns), 4.2), bottom + 0.36 + height * len(rows)))
    size, left = figure.get_size_inches(), (figure.get_figwidth() - width * len(columns) + 0.25) / 2
    axes = figure.add_axes(
        (left / size[0], bottom / size[1], width * len(columns) / size[0], height * len(rows) / size[1])
    )
    axes.set_axis_off()
    gap = 0.008
    edge_peak = float(np.quantile(_edges(reference), 0.985)) or 1.0

    write = partial(axes.text, ha="center", va="center")

    def tile(
        row: int, column: int, image: Array, colours: str = "gray", masks: Mapping[str, Array] | None = None
    ) -> Any:
        extent = column + gap, column + 1 - gap, row + 1 - gap / aspect, row + gap / aspect
        scale = np.array([extent[1] - extent[0], extent[2] - extent[3]]) / image.shape[::-1]
        for name, mask in (masks or {}).items():
            loops: Any = contour_generator(z=np.pad(mask, 1), line_type="Separate").lines(0.5)
            lines = [(loop - 0.5) * scale + (extent[0], extent[3]) for loop in loops]
            axes.add_collection(LineCollection(lines, colors=outline_colour(regions.index(name)), linewidths=0.7))
        return axes.imshow(image, colours, vmin=0, vmax=1, extent=extent, interpolation="none", aspect="auto")

    last, errors = len(rows) - 1, None
    for index, column in enumerate(columns):
        title = "\n".join(shortened(line, int(width * 14)) for line in column.title.split("\n"))
        write(index + 0.5, -0.04 / height, title, va="bottom", weight="bold")
        tile(0, index, column.image)
        tile(1, index, _edges(column.image) / edge_peak)
        if regions:
            tile(2, index, _DIMMED * column.image.clip(0, 1), masks=column.regions)
        if index:
            errors = tile(last, index, ERROR_GAIN * np.abs(column.image - reference), "inferno")
        backing = {"facecolor": "black", "alpha": 0.6, "pad": 1, "linewidth": 0}
        write(
            index + 0.96,
            2.97 if regions else 0.97,
            column.score,
            ha="right",
            va="bottom",
            color="white",
            size=6.5,
            bbox=backing,
        )
    if labels:
        tile(last, 0, _DIMMED * reference.clip(0, 1), masks=labels)
        write(0.04, last + 0.97, "cohort's labels", ha="left", va="bottom", color="white", size=6.5, bbox=backing)
    for row, name in enumerate(rows):
        write(-0.12 / width, row + 0.5, name, rotation=90)
    for side, x, y in zip(sides, (0.06, 0.94, 0.5, 0.5), (0.5, 0.5, 0.055, 0.945), strict=True):
        write(x, y, side, color="#ffd866", size=6.5, weight="bold")
    axes.set(xlim=(0, len(columns)), ylim=(len(rows), 0))
    if errors is not None:
        bar = figure.add_axes(
            (
                1 - (size[0] - left - width * len(columns) + 1.65) / size[0],
                0.25 / size[1],
                1.2 / size[0],
                0.07 / size[1],
            )
        )
        figure.colorbar(errors, bar, orientation="horizontal").set_ticks(
            [0, 1], labels=["0", f"{100 // ERROR_GAIN}% of window"]
        )
    if regions:
        handles = [Line2D([], [], color=outline_colour(index), linewidth=2.5) for index in range(len(regions))]
        names = [" " + shortened(name, 12) for name in regions]
        figure.legend(
            handles,
            names,
            loc="lower left",
            bbox_to_anchor=(left / size[0], 0.1 / size[1]),
            ncols=5,
            handlelength=1,
            handletextpad=0.2,
            columnspacing=1,
        )
    return figure


@drawing
def changes(pictures: Mapping[str, tuple[Array, Array]], spacing: tuple[float, float]) -> Figure:
    """By title, an image with values from 0 to 1 above a change with values from -1 to 1, in rows of up to five."""
    bands = -(-len(pictures) // 5)
    columns, shape = -(-len(pictures) // bands), next(iter(pictures.values()))[0].shape
    width = min(WIDTH / columns, 1.8)
    height = 2 * width * shape[0] * spacing[0] / (shape[1] * spacing[1])
    figure = Figure((width * columns, bands * (height + 0.25)))
    for index, (title, (image, change)) in enumerate(pictures.items()):
        band, column = divmod(index, columns)
        box = (column + 0.01) / columns, 1 - (band + 1) / bands, 0.98 / columns, height / figure.get_figheight()
        axes = figure.add_axes(box, title=shortened(title, int(width * 14)))
        axes.imshow(np.vstack([image, (change + 1) / 2]), "gray", vmin=0, vmax=1, interpolation="none", aspect="auto")
        axes.set_axis_off()
    return figure
