"""One look for every figure, in colours that readers with colour blindness can tell apart (Okabe and Ito)."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

P = ParamSpec("P")

WIDTH = 7.0
INK, GREY, FAINT, ACCEPTABLE = "#1c2733", "#66727f", "#dde3e9", "#e8f2fa"
TONES = {"good": "#0072b2", "bad": "#c24e00", "open": GREY, "": GREY}
_COLOURS = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c7a00", "#5d3a9b", "#882255", INK)
_MARKERS = "osD^vPX<>"

_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.labelcolor": INK,
    "axes.formatter.useoffset": False,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "clinrecon",
    "svg.image_inline": True,
}


def drawing(draw: Callable[P, Figure]) -> Callable[P, str]:
    """Make a function that builds a figure do so in the report's style, and return SVG."""

    @wraps(draw)
    def svg(*arguments: P.args, **options: P.kwargs) -> str:
        with rc_context(_STYLE), warnings.catch_warnings():
            # Text stays text in the SVG, so the viewer's fonts supply any glyph that DejaVu lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            text = io.StringIO()
            draw(*arguments, **options).savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()

    return svg


def method_style(index: int) -> dict[str, Any]:
    """Colour and marker of the method at ``index`` in the study's order, where 0 is the reference."""
    colour = _COLOURS[(index - 1) % len(_COLOURS)] if index else GREY
    return {"color": colour, "marker": _MARKERS[index % len(_MARKERS)]}


def shortened(label: str, most: int) -> str:
    """``label`` on one line, with its middle left out if it is too long."""
    label = " ".join(re.sub(r"[\x00-\x1f]", " ", label).split())  # SVG cannot hold control characters
    return label if len(label) <= most else f"{label[: most // 2]}\u2026{label[-((most - 1) // 2) :]}"


def panels(count: int, columns: int, height: float, *, top: float = 0.25, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A figure of ``count`` axes, each row ``height`` inches tall. Fixed margins draw far faster than fitted ones."""
    columns = min(columns, count)
    rows = -(-count // columns)
    total = rows * (height + 0.7) - 0.25 + top
    width = min(WIDTH, 1.2 + 3.2 * columns)
    figure = Figure((width, total))
    margins = {"left": 0.7 / width, "right": 1 - 0.1 / width, "bottom": 0.45 / total, "top": 1 - top / total}
    gaps = {"hspace": 0.7 / height, "wspace": (0.04 if sharing.get("sharey") is True else 0.11) * columns}
    axes = list(figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | gaps, **sharing).flat)
    for unused in axes[count:]:
        unused.remove()
    for each in axes[:count]:
        each.locator_params(nbins=4)
    return figure, axes[:count]


def shade_acceptable(axes: Axes, acceptable: tuple[float, float], *, vertical: bool) -> None:
    """Shade the accepted range and dash its limits, widening the axis to show them."""
    line, span = (axes.axhline, axes.axhspan) if vertical else (axes.axvline, axes.axvspan)
    get, put = (axes.get_ylim, axes.set_ylim) if vertical else (axes.get_xlim, axes.set_xlim)
    limits = [limit for limit in acceptable if abs(limit) < float("inf")]
    low, high = min(*get(), *limits), max(*get(), *limits)
    low, high = low - 0.05 * (high - low), high + 0.05 * (high - low)
    for limit in limits:
        line(limit, color=TONES["good"], linestyle=(0, (4, 3)), linewidth=0.8, zorder=1)
    span(max(acceptable[0], low), min(acceptable[1], high), color=ACCEPTABLE, linewidth=0, zorder=0)
    put(low, high)
