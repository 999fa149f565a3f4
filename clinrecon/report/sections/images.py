"""Image panels for a median and a worst case, with a thin slab to scroll through in HTML."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.record import REFERENCE, CaseRecord
from clinrecon.core.rundir import LABELS
from clinrecon.core.volume import Array
from clinrecon.report.context import Context
from clinrecon.report.examples import Example, choose_examples, shown_arms
from clinrecon.report.figures.panel import ERROR_GAIN, Column, outline_colour, panel
from clinrecon.report.model import Block, Figure, Section, Text, Viewer, ViewerArm
from clinrecon.report.slab import Slab, slice_totals
from clinrecon.report.strips import grey_strip, outlines
from clinrecon.report.wording import number, sentence

_WINDOW_QUANTILE = 0.999
_BORDER = 8
_VIEWER_PIXELS = 7_000_000  # for one case; large images get fewer slices, which keeps the HTML small


@dataclass(frozen=True)
class _Arm:
    """Slabs with axes (slice, row, column), cropped, and with channels scaled to the reference's window."""

    condition: str
    method: str
    channels: dict[str, Array]
    regions: dict[str, Array]


def images(context: Context) -> Section:
    blocks: list[Block] = []
    for example in choose_examples(context):
        try:
            blocks.extend(list(_show(context, example)))
        except InputError as error:
            blocks.append(Text(f"Case {example.case.code} cannot be shown: {sentence(error.cause).lower()}"))
    return Section("Images", blocks)


def _files(context: Context, case: CaseRecord, arm: tuple[str, str], targets: list[str]) -> dict[str, Path]:
    paths = {target: context.run.arm(case.name, *arm) / f"{target}.nii.gz" for target in targets}
    return {target: path for target, path in paths.items() if path.is_file()}


def _focus_first(context: Context, targets: list[str]) -> list[str]:
    focus = context.analysis.focus
    return sorted(targets, key=lambda target: not focus or target != focus.target)


def _place(context: Context, case: CaseRecord, channel: Path) -> tuple[Slab, str]:
    """The slab about the slice where the region in focus is largest, or else about the image's centre."""
    regions = _focus_first(context, context.record.regions)
    for source in (LABELS, REFERENCE):
        for region, path in _files(context, case, ("", source), regions).items():
            if (areas := slice_totals(path)).any():
                return Slab.around(channel, int(areas.argmax())), f"where {region} is largest"
    signal = slice_totals(channel).cumsum()
    return Slab.around(channel, int(signal.searchsorted(signal[-1] / 2))), "at its middle"


def visible_box(reference: Array) -> tuple[slice, ...]:
    """The box about whatever is visible in a windowed slab."""
    visible = reference.max(axis=0) > 0.03
    spans = [np.flatnonzero(visible.any(axis=axis) | ~visible.any()) for axis in (1, 0)]
    return slice(None), *(slice(max(span[0] - _BORDER, 0), span[-1] + 1 + _BORDER) for span in spans)


def window(reference: Array) -> tuple[float, float]:
    """The black level and the width, from the voxels that are not background."""
    values = reference[reference != 0] if reference.any() else np.ones(1)
    low, high = np.quantile(values, [1 - _WINDOW_QUANTILE, _WINDOW_QUANTILE])
    black = min(float(low), 0.0)
    return black, float(high) - black or 1.0


def _show(context: Context, example: Example) -> Iterator[Block]:
    case, record, focus = example.case, context.record, context.analysis.focus
    references = _files(context, case, ("", REFERENCE), _focus_first(context, record.channels))
    if not references:
        raise InputError("its images are no longer in the run's folder")
    channel = next(iter(references))
    slab, where = _place(context, case, references[channel])
    raw = {name: slab.read(path) for name, path in references.items()}
    windows = {name: window(data) for name, data in raw.items()}
    crop = visible_box((raw[channel] - windows[channel][0]) / windows[channel][1])

    def load(condition: str, method: str) -> _Arm:
        files = _files(context, case, (condition, method), list(references))
        slabs = raw if method == REFERENCE else {name: slab.read(path) for name, path in files.items()}
        if context.for_reading:
            slabs = {name: _as_bright(data, raw[name]) for name, data in slabs.items()}
        masks = _files(context, case, (condition, method), record.regions)
        channels = {name: (data[crop] - windows[name][0]) / windows[name][1] for name, data in slabs.items()}
        return _Arm(condition, method, channels, {name: slab.read(path)[crop] > 0 for name, path in masks.items()})

    loaded = [load(*arm) for arm in [("", REFERENCE), *shown_arms(context)]]
    arms = [arm for arm in loaded if len(arm.channels) == len(references)]
    labels = load("", LABELS).regions
    regions = [name for name in record.regions if name in labels or any(name in arm.regions for arm in arms)]
    columns = [
        Column(
            context.arm(arm.condition, arm.method, "\n"),
            arm.channels[channel][slab.key],
            {name: mask[slab.key] for name, mask in arm.regions.items()},
            _score(context, case, arm),
        )
        for arm in arms
    ]
    key_labels = {name: mask[slab.key] for name, mask in labels.items()}
    svg = panel(columns, labels=key_labels, regions=regions, spacing=slab.spacing, sides=slab.sides)
    caption = f"Slice {slab.slices[slab.key] + 1} of {'the image' if channel == 'image' else channel}, {where}."
    if len(arms) > 1:
        caption += " Each arm is scaled to the reference's mean, as for the readers." * context.for_reading
        caption += (
            " All arms share the reference's window. Errors are absolute differences from the reference, "
            f"{ERROR_GAIN} times enlarged."
        )
    if focus and any(column.score for column in columns):
        caption += f" Numbers are {context.endpoint(focus, unit=True)} over the whole case."
    caption = f"{example.rule} {caption}"
    if regions:
        caption += " Images under outlines are dimmed."
    title = f"{example.title}: {case.code}"
    yield Figure(f"images_{example.title.split()[0].lower()}", title, caption, svg)

    rows, width = arms[0].channels[channel].shape[1:]
    reach = max(_VIEWER_PIXELS // (rows * width * len(arms) * len(references)) - 1, 0) // 2
    kept = slice(max(slab.key - reach, 0), slab.key + reach + 1)
    views = [_view(context.arm(arm.condition, arm.method), arm, regions, kept) for arm in arms]
    if labels:
        views.append(ViewerArm("cohort's labels", [], outlines(labels, regions, kept)))
    legend = [(name, outline_colour(index)) for index, name in enumerate(regions)]
    aspect = width * slab.spacing[1] / (rows * slab.spacing[0])
    numbers = [index + 1 for index in slab.slices[kept]]
    lead = context.leading and (context.leading.condition, context.leading.method)
    opening = next((i for i, arm in enumerate(arms) if (arm.condition, arm.method) == lead), len(arms) - 1)
    yield Viewer(title, list(references), views, numbers, slab.key - kept.start, opening, aspect, slab.sides, legend)


def _score(context: Context, case: CaseRecord, arm: _Arm) -> str:
    focus = context.analysis.focus
    for endpoint, scores in context.study.scores.items():
        if (
            endpoint._replace(condition="") == focus
            and arm.condition in ("", endpoint.condition)
            and arm.method in scores.methods
        ):
            sample = scores.sample(arm.method)
            for value in sample.case_values[sample.cases == case.code, 0]:
                return number(value, context.decimals[endpoint.metric])
    return ""


def _view(label: str, arm: _Arm, regions: list[str], kept: slice) -> ViewerArm:
    return ViewerArm(
        label, [grey_strip(data[kept]) for data in arm.channels.values()], outlines(arm.regions, regions, kept)
    )


def _as_bright(image: Array, reference: Array) -> Array:
    """``image`` times what gives it the reference's mean over the tissue, as in a reader's export."""
    inside = np.abs(reference) >= 0.1 * window(reference)[1]
    return image * float(np.abs(reference[inside]).sum() / (np.abs(image[inside]).sum() or 1) or 1)
