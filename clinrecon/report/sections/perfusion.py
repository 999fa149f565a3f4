"""Slices, polar maps and profiles of SPECT cases that are chosen by rule, defects and normals apart."""

from collections.abc import Iterator

import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.record import REFERENCE, CaseRecord
from clinrecon.core.text import counted
from clinrecon.io.nifti import read_nifti
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.cardiac.views import standard_views
from clinrecon.report.cardiac.figures import Perfusion
from clinrecon.report.context import Context
from clinrecon.report.examples import ranked_by, shown_arms
from clinrecon.report.figures.perfusion import Row, perfusion_panel
from clinrecon.report.model import Block, Cell, Figure, Section, Table, Text, cells
from clinrecon.report.sections.images import images
from clinrecon.report.wording import NONE, number, sentence
from clinrecon.stats.settings import stratum_of

_GROUPS = {"defect": "defect", "normal": "normal", "": "undiagnosed"}
_SUMS = ("sss", "srs", "sds")
_LISTED = {
    ("LV", "mbp"): "MBP",
    ("LV", "fwhm_mm"): "LV FWHM",
    ("RV", "fwhm_mm"): "RV FWHM",
    ("LV", "low_uptake_extent"): "Low uptake",
    ("LV", "defect_size"): "Defect size",
    ("LV", "tpd"): "TPD",
    **{("LV", name): name.upper() for name in _SUMS},
}
_LONGEST_ON_PAPER = 30
_UNRANKED = "their place in the cohort"

Values = dict[tuple[str, str, str, str, str], float]
"""By case code, condition, method, target and metric. The reference's condition is empty."""


def perfusion_images(context: Context) -> Section:
    if "LV" not in context.record.regions:
        return images(context)
    rows = context.study.rows
    values = _values(rows[rows["method"] == REFERENCE])
    blocks: list[Block] = []
    if len(context.study.methods) == 1 or not context.record.simulated:
        blocks += _listing(context, values)
    for name, title, case, rule in _examples(context, values):
        try:
            blocks.append(_figure(context, _values(rows[rows["case"] == case.code]), case, name, title, rule))
        except InputError as error:
            blocks.append(Text(f"Case {case.code} cannot be shown: {sentence(error.cause).lower()}"))
    return Section("Perfusion images", blocks)


def _values(rows: pd.DataFrame) -> Values:
    rows = rows[~rows["failed"]]
    rows = rows.assign(condition=rows["condition"].where(rows["method"] != REFERENCE, ""))
    return rows.set_index(["case", "condition", "method", "target", "metric"])["value"].to_dict()  # type: ignore[return-value]


def _listing(context: Context, values: Values) -> Iterator[Table]:
    """Each scan's own values, which are the result where nothing is compared."""
    found = {key[3:] for key in values}
    keys, body = [key for key in _LISTED if key in found], []
    for case in context.record.cases:
        own = [values.get((case.code, "", REFERENCE, *key)) for key in keys]
        if any(value is not None for value in own):
            about = [case.subject_code, stratum_of(case.attributes), case.attributes.get("diagnosis", "")]
            row = [_cell(context, value, key[1]) for value, key in zip(own, keys, strict=True)]
            body.append(cells(case.code, ", ".join(filter(None, about)), *row))
    if body:
        units = [context.unit(key[1]).strip() for key in keys]
        heads = [f"{_LISTED[key]} ({unit})" if unit else _LISTED[key] for key, unit in zip(keys, units, strict=True)]
        yield Table("scans", "Each scan", "", ["Case", "Scan", *heads], body, 2, len(body) > _LONGEST_ON_PAPER)


def _cell(context: Context, value: float | None, metric: str) -> Cell:
    if value is None:
        return Cell(NONE)
    text = number(value, 0 if metric in _SUMS else context.decimals[metric])
    return Cell("undefined") if text == NONE else Cell(text, order=value)


def _examples(context: Context, values: Values) -> Iterator[tuple[str, str, CaseRecord, str]]:
    """In each diagnostic group, the median and the extreme case among those whose images were kept."""
    focus, (ranks, measure) = context.analysis.focus, ranked_by(context)
    by = f"the {'change' if focus and context.study.metrics[focus.metric].better == 'neither' else 'loss'} in {measure}"
    if focus and not ranks:
        ranks = {key[0]: v for key, v in values.items() if key[1:] == ("", REFERENCE, focus.target, focus.metric)}
        by = f"{focus.target} {context.study.metrics[focus.metric].label}"
    elif context.for_reading and not ranks:
        failed = set(context.study.failures["case"])
        ranks = {case.code: number for number, case in enumerate(context.record.cases) if case.name not in failed}
        by = _UNRANKED
    kept = [case for case in context.record.cases if case.images_kept and case.code in ranks]
    groups = {name: [c for c in kept if c.attributes.get("diagnosis", "") == key] for key, name in _GROUPS.items()}
    for name, cases in groups.items():
        # A defect may be gone at rest.
        stressed = [case for case in cases if name != "defect" or case.attributes.get("state") != "rest"] or cases
        ranked = sorted(stressed, key=lambda case: ranks[case.code])
        places = {"median": (len(ranked) - 1) // 2} | ({} if by == _UNRANKED else {"largest": -1})
        among = counted(len(ranked), f"{name} case") + " not at rest" * (len(stressed) < len(cases))
        for which, place in list(places.items())[: len(ranked)]:
            case, rule = ranked[place], f"Chosen by rule: of {among} ranked by {by}, the {which}."
            yield f"perfusion_{name}_{which}", f"{name.capitalize()} case {case.code}", case, rule


def _figure(context: Context, values: Values, case: CaseRecord, name: str, title: str, rule: str) -> Figure:
    ventricle = Ventricle.load(context.run.case(case.name) / "ventricle.json")
    (channel,), rows = context.record.channels, []
    for arm in [("", REFERENCE), *shown_arms(context)]:
        own = {key[4]: value for key, value in values.items() if key[:4] == (case.code, *arm, "LV")}
        path = context.run.arm(case.name, *arm) / f"{channel}.nii.gz"
        if own or (context.for_reading and (path.is_file() or arm[1] == REFERENCE)):
            image = read_nifti(path)
            drawn = Perfusion(standard_views(image, ventricle), sample_uptake(image, ventricle))
            rows.append(Row(context.arm(*arm), _labels(context, own), drawn))
    caption = (
        f"{rule} Each image is scaled to its own myocardial peak. The outline is the mid-wall surface that was found "
        "on the reference and used for every arm; dashes mark the RV's profile, if it shows. Polar maps have the apex "
        "in the middle, anterior up and the septum at the left."
    )
    stratum = stratum_of(case.attributes)
    return Figure(name, f"{title}, {stratum}" if stratum else title, caption, perfusion_panel(rows))


def _labels(context: Context, own: dict[str, float]) -> str:
    metrics = ("mbp", "defect_size" if "defect_size" in own else "low_uptake_extent")
    return ", ".join(
        f"{_LISTED['LV', metric]} {number(own[metric], context.decimals[metric])}{context.unit(metric)}"
        for metric in metrics
        if metric in own
    )
