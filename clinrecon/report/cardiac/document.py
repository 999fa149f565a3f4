"""The report of ``clinrecon quantify``. It is given case codes, never names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan

from clinrecon import __version__
from clinrecon.core.metrics import CATALOGUE
from clinrecon.core.record import RunRecord
from clinrecon.measures.cardiac.segments import SEGMENT_TARGETS, TERRITORIES
from clinrecon.measures.measure import Value
from clinrecon.report.model import Block, Cell, Figure, Items, Report, Section, Table, Text, cells
from clinrecon.report.wording import DOT

METHOD = (
    "The left ventricle was found by matching cup-shaped templates with local contrast, fitting an ellipsoid "
    "and a valve plane robustly to the wall, and smoothing that surface onto the wall. Polar maps hold the "
    "highest uptake across the wall, in the 17 AHA segments. Samples are weighted by surface area, so the "
    "three coronary territories add up to the whole ventricle."
)
_SUMMARY = {
    ("LV", "mbp"): "MBP",
    ("LV", "fwhm_mm"): "LV FWHM",
    ("RV", "fwhm_mm"): "RV FWHM",
    ("line", "fwhm_mm"): "Line FWHM",
    ("LV", "low_uptake_extent"): "Low uptake",
}
_AGAINST_LIMITS = {
    ("LV", "defect_size"): "Defect size",
    ("LV", "defect_extent"): "Extent",
    ("LV", "tpd"): "TPD",
    **{("LV", name): name.upper() for name in ("sss", "srs", "sds")},
    ("LV", "summed_score"): "Summed score",
}
_BY_TERRITORY = {
    (territory, metric): f"{label}, {territory}"
    for metric, label in (("low_uptake_extent", "Low uptake"), ("defect_size", "Defect size"))
    for territory in TERRITORIES
}
_BY_SEGMENT = {(target, "segment_uptake"): str(number) for number, target in enumerate(SEGMENT_TARGETS, 1)}


@dataclass(frozen=True)
class CasePage:
    """One measured scan. ``detail`` is a few words, such as its subject's code and its state."""

    code: str
    detail: str
    values: Sequence[Value]
    notes: Sequence[str]
    caption: str
    svg: str


def perfusion_report(record: RunRecord, pages: Sequence[CasePage], failed: Mapping[str, str]) -> Report:
    """``failed`` gives each failed case's cause by its code."""
    opening: list[Block] = [Text("Check the outline in each figure before using its numbers.")] if pages else []
    if failed:
        opening.append(Items([f"{code}: {cause}." for code, cause in failed.items()], "Not measured"))
    if record.notes:
        opening.append(Items(record.notes, "Notes"))
    opening += _table("uptake", "Measures that need no limits", _SUMMARY, pages)
    opening += _table("defects", "Measures against normal limits", _AGAINST_LIMITS, pages)
    opening += _table("territories", "Coronary territories", _BY_TERRITORY, pages)
    opening += _table("segments", "Uptake by AHA segment, in % of peak", _BY_SEGMENT, pages, folded=True)
    figures = [Figure(page.code, page.code, " ".join([page.caption, *page.notes]), page.svg) for page in pages]
    definitions = [f"{CATALOGUE[name].label}. {text}" for name, text in record.definitions.items()]
    sections = [
        Section("Measurements", opening),
        Section("Cases", figures),
        Section("Methods", [Text(METHOD), Items(definitions)] if pages else []),
    ]
    return Report(
        title="Myocardial perfusion",
        subtitle=f"{len(pages)} of {len(record.cases)} scans measured",
        marks=["Simulated phantoms, not patients"] if record.simulated else [],
        footer=f"clinrecon {__version__}{DOT}Research use only",
        sections=[section for section in sections if section.blocks],
    )


def _table(
    name: str,
    title: str,
    columns: Mapping[tuple[str, str], str],
    pages: Sequence[CasePage],
    *,
    folded: bool = False,
) -> list[Table]:
    """The columns for which any case has a value; no table if there are none."""
    found = [{(value.target, value.metric): value.value for value in page.values} for page in pages]
    if not (keys := [key for key in columns if any(key in values for values in found)]):
        return []
    units = ["" if folded else CATALOGUE[metric].unit for _, metric in keys]
    header = [f"{columns[key]} ({unit})" if unit else columns[key] for key, unit in zip(keys, units, strict=True)]
    rows = [
        cells(Cell(page.code, page.detail), *(_cell(values.get(key), key[1]) for key in keys))
        for page, values in zip(pages, found, strict=True)
    ]
    return [Table(name, title, "", ["Case", *header], rows, folded=folded)]


def _cell(value: float | None, metric: str) -> Cell:
    if value is None or isnan(value):
        return Cell("" if value is None else "undefined")
    return Cell(str(value) if isinstance(value, int) else f"{value:.{CATALOGUE[metric].decimals}f}", order=value)
