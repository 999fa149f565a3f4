"""The arms of a cardiac study side by side: the TIP-Net paper's Table 1, and what phantoms add to it."""

from collections.abc import Iterator, Sequence

from clinrecon.report.context import Context
from clinrecon.report.model import Cell, Section, Table, cells
from clinrecon.report.sections.diagnosis import arms_in_order, mean_cell
from clinrecon.report.wording import NONE, interval, number, stars
from clinrecon.stats.diagnosis import Accuracy, accuracies
from clinrecon.stats.scores import Endpoint

_QUALITY = {
    ("ssim", "image"): "SSIM",
    ("psnr", "image"): "PSNR (dB)",
    ("heart_psnr", "LV"): "Heart PSNR (dB)",
    ("rmse", "image"): "RMSE",
    ("mbp", "LV"): "MBP",
}
_ERRORS = {
    ("mbp_deviation", "LV"): "MBP, from reference",
    ("mbp_error", "LV"): "MBP, from truth",
    ("defect_size_error", "LV"): "Defect size, from truth (%LV)",
}
_DETECTOR = "defect_size"


def perfusion_summary(context: Context) -> Section:
    study, focus = context.study, context.analysis.focus
    if focus is None or len(study.methods) < 4 or "LV" not in context.record.regions:
        return Section("")
    return Section("The arms side by side", list(_tables(context, focus.stratum)))


def _tables(context: Context, stratum: str) -> Iterator[Table]:
    study = context.study
    measured = {endpoint[:3] for endpoint in study.scores}
    quality, errors = (
        {Endpoint(*key, stratum): head for key, head in part.items() if (*key, stratum) in measured}
        for part in (_QUALITY, _ERRORS)
    )
    alpha = context.settings.alpha
    key = (
        f"Mean (SD) over subjects{f' ({stratum})' * bool(stratum)}. Stars mark the adjusted p-value against "
        f"{study.methods[1]} where that pair was compared: * at most {alpha:g}, ** at most {alpha / 5:g}."
    )
    if quality:
        body = [cells(context.arm(*arm), *_row(context, list(quality), *arm)) for arm in arms_in_order(context)]
        yield _table("arms_quality", "Image quality", key, list(quality.values()), body)
    if errors:
        found = {
            (row.endpoint.condition, row.method): row
            for row in accuracies(study)
            if (row.endpoint.metric, row.endpoint.stratum) == (_DETECTOR, stratum)
        }
        body = [
            cells(context.arm(*arm), *_row(context, list(errors), *arm), *(_detection(found.get(arm)) if found else ()))
            for arm in arms_in_order(context)
        ]
        caption = f"Absolute errors, so that overshooting counts. {key}"
        if found:
            threshold = next(iter(found.values())).threshold
            caption += (
                f" A false defect is a defect size of {threshold:g} %LV or more in a normal heart, and the AUC is "
                f"that of defect size, with its {context.ci}."
            )
        heads = [*errors.values(), *["False defects", "Detection AUC"] * bool(found)]
        yield _table("arms_errors", "Errors and detection", caption, heads, body)


def _table(name: str, title: str, caption: str, heads: list[str], body: list[list[Cell]]) -> Table:
    return Table(name, title, caption, ["Arm", *heads], [row for row in body if any(c.text != NONE for c in row[1:])])


def _row(context: Context, parts: Sequence[Endpoint], condition: str, method: str) -> Iterator[Cell]:
    pair = (method, context.study.methods[1])
    for endpoint in (part._replace(condition=condition) for part in parts):
        cell = mean_cell(context, endpoint, method)
        tests = [
            row
            for row in context.analysis.comparisons
            if row.endpoint == endpoint and (row.method, row.reference) == pair
        ]
        marks = "".join(stars(row.p_adjusted, context.settings.alpha) for row in tests if row.role != "replication")
        yield Cell(cell.text + marks, cell.detail, order=cell.order)


def _detection(row: Accuracy | None) -> tuple[Cell, Cell]:
    rate, area = (row.normalcy, row.auc) if row else (None, None)
    return (
        Cell(f"{rate.total - rate.hits} of {rate.total}" if rate else NONE),
        Cell(number(area.value, 3), interval(area.low, area.high, 3, signed=False), order=area.value)
        if area
        else Cell(NONE),
    )
