"""The figure of one image of a case."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinrecon.measures.cardiac.scores import Scores
from clinrecon.measures.cardiac.uptake import Uptake
from clinrecon.measures.cardiac.views import View
from clinrecon.report.cardiac.panels import TEXT, draw_circumferential, draw_polar, draw_profiles, draw_view
from clinrecon.report.figures.style import WIDTH


@dataclass(frozen=True)
class Perfusion:
    """What there is to draw of one image. ``scores`` is None without matching limits."""

    views: Sequence[View]
    uptake: Uptake
    scores: Scores | None = None

    @property
    def summary(self) -> str:
        if self.scores:
            return f"MBP {self.uptake.mbp:.2f}, defect size {self.scores.defect_size['LV']:.1f} %LV"
        return f"MBP {self.uptake.mbp:.2f}, low uptake {self.uptake.low_uptake_extent['LV']:.1f} %LV"


def case_figure(perfusion: Perfusion, title: str) -> Figure:
    """The five views with the fitted wall, above the polar map, the profiles and any comparison with limits."""
    figure = Figure((WIDTH, 3.7))
    figure.suptitle(f"{title}: {perfusion.summary}", size=TEXT + 2, y=0.985, parse_math=False)
    uptake, scores = perfusion.uptake, perfusion.scores
    top = figure.subplots(1, 5, gridspec_kw={"left": 0.005, "right": 0.93, "top": 0.88, "bottom": 0.52, "wspace": 0.02})
    for axes, view in zip(top, perfusion.views, strict=True):
        image = draw_view(axes, view, uptake.peak)
        _title(axes, view.title)
    bar = figure.colorbar(image, figure.add_axes((0.935, 0.525, 0.01, 0.35)), ticks=[0, 50, 100])
    bar.ax.tick_params(labelsize=TEXT - 1, length=2, pad=1)
    bar.set_label("% of peak", size=TEXT, labelpad=0)

    def panel(left: float, width: float, bottom: float, name: str) -> Axes:
        return _title(figure.add_axes((left, bottom, width, 0.44 - bottom)), name)

    means = [f"{mean:.0f}" for mean in uptake.polar.by_segment(uptake.polar.values)]
    draw_polar(panel(0.005 if scores else 0.18, 0.22, 0.01, "Uptake by segment"), uptake.polar.values, labels=means)
    width = panel(0.79, 0.2, 0.1, "FWHM") if scores else panel(0.5, 0.32, 0.1, "FWHM")
    draw_profiles(width, uptake.profiles)
    if scores:
        axes = panel(0.235, 0.22, 0.01, "Defect (grey) and scores")
        draw_polar(axes, uptake.polar.values, labels=list(map(str, scores.segments)), blackout=scores.defect)
        draw_circumferential(panel(0.515, 0.215, 0.1, "Circumferential profiles"), scores)
    return figure


def _title(axes: Axes, text: str) -> Axes:
    axes.set_title(text, size=TEXT + 1, y=1, pad=3)
    return axes
