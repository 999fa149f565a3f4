"""Does it erase lesions? Recovered contrast and detectability against size, and a slice with lesions."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.metrics.imaging import LESION_CONTRAST, LESION_DETECTABILITY, LESIONS_FOLDER
from clinrecon.core.record import REFERENCE
from clinrecon.core.rundir import folder_name
from clinrecon.report.context import Context
from clinrecon.report.figures.panel import changes
from clinrecon.report.figures.plots import Series, trends
from clinrecon.report.model import Block, Cell, Figure, Section, Table, Text, cells
from clinrecon.report.sections.images import visible_box, window
from clinrecon.report.slab import Slab, slice_totals
from clinrecon.report.wording import NONE, interval, number
from clinrecon.stats.inference import paired_t
from clinrecon.stats.scores import Endpoint

_METRICS = (LESION_CONTRAST.name, LESION_DETECTABILITY.name)
_MOST_CONDITIONS = 3
_MOST_PICTURES = 10

Estimates = dict[tuple[str, str, str], dict[float, tuple[float, float, float]]]
"""By metric, condition and method, and then by diameter: the mean over subjects and the ends of its interval."""


def lesions(context: Context) -> Section:
    if not (estimates := _estimates(context)):
        return Section("")
    study = context.study
    sizes = sorted({size for curve in estimates.values() for size in curve})
    grid: dict[tuple[str, str], list[Series]] = {}
    for condition in study.conditions[:_MOST_CONDITIONS]:
        for (metric, where, method), curve in estimates.items():
            if where == condition:
                points = np.array([(size, *values) for size, values in curve.items()])
                series = Series(method, study.methods.index(method), points)
                grid.setdefault((condition, context.quantity(metric)), []).append(series)
    text = (
        "Lesions of known size and contrast were added to each case before acquisition. They cover too few voxels to "
        "move PSNR or SSIM. Recovered contrast is 100% where a method passes a lesion on unchanged, and 0% where it "
        "erases it. Detectability (d\u2032) also counts the noise and artefacts that could hide or mimic one: at 1 the "
        "observer picks the lesion from two sites 76% of the time, and at 3, 98%. A model observer is no radiologist, "
        "and smoothing can raise its score. Differences from the reference are tested under All measures."
    )
    caption = f"Means over subjects, each with its {context.ci}."
    svg = trends(grid, sizes, "Diameter (mm)")
    blocks: list[Block] = [Text(text), Figure("lesions", "Inserted lesions against their size", caption, svg)]
    blocks += _tables(context, estimates, sizes, caption)
    with suppress(InputError):  # The section on images says when stored images are missing.
        blocks += _pictures(context)
    return Section("Does it erase lesions?", blocks)


def _estimates(context: Context) -> Estimates:
    estimates: Estimates = {}
    focus = context.analysis.focus
    for endpoint, scores in context.study.scores.items():
        if endpoint.metric in _METRICS and context.record.modality and focus and endpoint.stratum == focus.stratum:
            for method in (method for method in scores.methods if scores.sample(method)):
                values = scores.sample(method).values[:, 0]
                ends = (
                    paired_t(values).interval(1 - context.settings.alpha) if np.ptp(values) > 1e-3 else (np.nan, np.nan)
                )
                curve = estimates.setdefault((endpoint.metric, endpoint.condition, method), {})
                curve[_diameter(endpoint)] = (float(values.mean()), *ends)
    return estimates


def _diameter(endpoint: Endpoint) -> float:
    return float(endpoint.target.removesuffix("mm"))


def _tables(context: Context, estimates: Estimates, sizes: list[float], caption: str) -> Iterator[Table]:
    def cell(metric: str, mean: float = np.nan, low: float = np.nan, high: float = np.nan) -> Cell:
        decimals = context.decimals[metric]
        ends = "" if np.isnan(low) else interval(low, high, decimals, signed=False)
        return Cell(NONE) if np.isnan(mean) else Cell(number(mean, decimals), ends, order=mean)

    for name in _METRICS:
        rows = {
            context.arm(condition, method): [cell(name, *curve.get(size, ())) for size in sizes]
            for (metric, condition, method), curve in estimates.items()
            if metric == name
        }
        columns, body = ["Arm", *(f"{size:g} mm" for size in sizes)], [cells(arm, *row) for arm, row in rows.items()]
        if body:
            yield Table(f"{name}_by_size", f"{context.quantity(name)} by diameter", caption, columns, body)


def _pictures(context: Context) -> Iterator[Figure]:
    """The slice that the lesions change most, in the first case whose images were kept."""
    case = next((case for case in context.record.cases if case.images_kept), None)
    if case is None:
        return
    condition = context.leading.condition if context.leading else context.study.conditions[0]

    def files(method: str, channel: str) -> tuple[Path, Path]:
        folder, name = context.run.arm(case.name, condition, method), f"{folder_name(channel)}.nii.gz"
        return folder / name, folder / LESIONS_FOLDER / name

    added = {name: np.abs(np.subtract(*map(slice_totals, files(REFERENCE, name)))) for name in context.record.channels}
    channel = max(added, key=lambda name: added[name].max())
    slab = Slab.around(files(REFERENCE, channel)[0], int(added[channel].argmax()))
    shown = [method for method in context.study.methods if all(path.is_file() for path in files(method, channel))]
    slices = {method: [slab.read(path)[slab.key] for path in files(method, channel)] for method in shown}
    plain, altered = slices[REFERENCE]
    (black, width), peak = window(altered), np.abs(altered - plain).max()
    box = visible_box((altered[None] - black) / width)[1:]
    pictures = {
        method: ((after[box] - black) / width, (after - before)[box] / peak)
        for method, (before, after) in list(slices.items())[:_MOST_PICTURES]
    }
    caption = (
        f"Case {case.code} at {condition}, in the slice that the lesions change most. Above: each result with the "
        "lesions. Below: that result minus the one without them, where grey is no change."
    )
    yield Figure("lesion_images", "What each method keeps of the lesions", caption, changes(pictures, slab.spacing))
