"""A user's own table of measurements, made into a study."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from clinrecon import __version__
from clinrecon.core.errors import InputError, suggest
from clinrecon.core.record import CaseRecord, RunRecord, StageRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, MEASUREMENT_COLUMNS
from clinrecon.core.text import counted
from clinrecon.io.numbers import Decimal
from clinrecon.io.tables import fold, locate, read_table, require_column
from clinrecon.stats.layouts import SUBJECT, find_roles, metric_name, spelling, to_long
from clinrecon.stats.settings import STRATA, AnalysisSettings
from clinrecon.stats.study import Study

_SUMMARIES = {"total", "grandtotal", "sum", "mean", "meansd", "average", "avg", "median", "stdev", "overall"}
_SUMMARIES_OR_NAMES = {"sd", "std", "sem", "min", "max"}
_LABELS = ["subject", "case", "slice", *STRATA, "condition", "method", "target", "metric"]
_MOST_LEVELS = 12


def read_study(
    path: Path,
    reference: str,
    *,
    metric: str | None = None,
    attributes: Collection[str] = (),
    ignore: Collection[str] = (),
    sheet: str | None = None,
    decimal: Decimal | None = None,
) -> Study:
    """Read a long or wide table as a study with the default analysis.

    Args:
        reference: The method that the others are compared with.
        metric: What the values are, if the table does not say.
        attributes: Columns that describe the subjects, to keep for subgroups.
        ignore: Columns to leave out. Rows that differ only in them are averaged.
        decimal: The decimal mark, where the table leaves it open.
    """
    table = read_table(path, expect=SUBJECT, sheet=sheet)
    table = table.drop(columns=list({require_column(table, name) for name in ignore}))
    if table.empty:
        raise InputError("the table has a header and no rows", "Add a row per subject and method.", path)
    roles = find_roles(table, reference)
    names = table[roles["subject"]].map(fold)
    summary = names.isin(_SUMMARIES | _SUMMARIES_OR_NAMES) & any(names.isin(_SUMMARIES))
    notes = [f"Summary rows of the table were left out: {summary.sum()}."] if summary.any() else []
    table = table[~summary]
    kept = {name: require_column(table, name) for name in attributes}
    layout = to_long(table, roles, reference, attributes=kept.values(), decimal=decimal)
    rows = layout.values.assign(**({} if "metric" in layout.values else {"metric": metric or "value"}))
    rows = rows.reindex(columns=[*_LABELS, "value"], fill_value="")
    rows = rows[rows["value"].notna() | (rows[["subject", "method", "metric"]] != "").all(axis=1)]
    if not rows["value"].notna().any():
        raise InputError("the table holds no values", "Add a row per subject and method.", path)
    for role in ("subject", "method", "metric"):
        for row in rows.index[rows[role] == ""][:1]:
            raise InputError(f"a value has no {role}", "Fill in every row, or delete it.", locate(table, row))
    require_printable(rows[["method", "metric", "condition", "target"]], table)
    rows["metric"] = rows["metric"].map({label: metric_name(label) for label in rows["metric"].unique()})
    for role in _LABELS:
        rows[role] = one_spelling(rows[role])
    reference = _reference(rows, reference, path)
    rows = _shared_reference(_paired_units(rows), reference)
    unused = [column for column in layout.others if column not in kept.values()]
    notes += _repeats(rows, table, unused)
    if unused and "value" not in roles:
        notes.append(f"These columns were not read as measurements: {', '.join(unused)}.")
    rows = rows.assign(
        **{f"attribute {name}": table[column].loc[rows.index].to_numpy() for name, column in kept.items()}
    )
    return _study(rows, reference, list(kept), notes)


def require_printable(labels: pd.DataFrame, table: pd.DataFrame) -> None:
    """Refuse what no report could show among ``labels``, whose rows are those of ``table``."""
    for role, column in labels.items():
        for row in labels.index[column.str.contains(r"[\x00-\x08\x0e-\x1f]")][:1]:
            raise InputError(f"the {role} holds a control character", "Type it again.", locate(table, row))


def respelled(name: str, names: Iterable[str]) -> str:
    """The one of ``names`` that ``name`` is a spelling of, or else ``name`` itself."""
    return next((each for each in names if spelling(each) == spelling(name)), name)


def one_spelling(labels: "pd.Series[str]") -> "pd.Series[str]":
    """Labels that differ only in letter case or spacing, all in their commonest form."""
    counts = labels.value_counts()
    usual: dict[str, object] = {}
    return labels.map({label: usual.setdefault(spelling(str(label)), label) for label in counts.index})


def _reference(rows: pd.DataFrame, name: str, path: Path) -> str:
    methods = list(rows["method"].unique())
    if (name := respelled(name, methods)) not in methods:
        raise InputError(f"there is no method '{name}' to serve as the reference", suggest(name, methods), path)
    if len(methods) == 1:
        raise InputError("the table holds one method only", "Add the methods to compare with it.", path)
    return name


def _paired_units(rows: pd.DataFrame) -> pd.DataFrame:
    """Drop scan or slice names that no two methods share: they name files, and cannot match pairs."""
    for role in ("case", "slice"):
        if rows.groupby(["subject", role])["method"].nunique().max() == 1:
            rows = rows.assign(**{role: ""})
    return rows


def _shared_reference(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    """A reference that is listed once, under a condition of its own, serves every condition."""
    is_reference = rows["method"] == reference
    own, others = rows.loc[is_reference, "condition"].unique(), rows.loc[~is_reference, "condition"].unique()
    if len(own) > 1 or own[0] in others:
        return rows
    return pd.concat([*(rows[is_reference].assign(condition=name) for name in others), rows[~is_reference]])


def _repeats(rows: pd.DataFrame, table: pd.DataFrame, others: list[str]) -> list[str]:
    """Repeated rows are averaged, unless a column looks like a factor that tells them apart."""
    repeated = rows[rows.duplicated(_LABELS, keep=False)]
    if repeated.empty:
        return []
    for column in others:
        levels = repeated.assign(level=table[column].loc[repeated.index].to_numpy())
        if table[column].nunique() <= _MOST_LEVELS and levels.groupby(_LABELS)["level"].nunique().max() > 1:
            raise InputError(
                f"a subject has several values for one method and metric, which differ in '{column}'",
                f"Rename it 'condition' or 'target' to keep them apart, or average them with --ignore '{column}'.",
                locate(table, repeated.index[0]),
            )
    return [f"{counted(len(repeated), 'value')} shared a subject, method and metric with another, and were averaged."]


def natural_order(text: str) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,18})", text))]


def _study(rows: pd.DataFrame, reference: str, attributes: list[str], notes: list[str]) -> Study:
    identity = ["subject", "case", *STRATA]
    described_by = [f"attribute {name}" for name in attributes]
    firsts = rows.sort_values(described_by, ascending=False).drop_duplicates(identity)  # empty cells last
    scans = sorted(firsts.to_dict("records"), key=lambda scan: [natural_order(scan[role]) for role in identity])
    subjects = {name: f"S{index:03}" for index, name in enumerate(dict.fromkeys(s["subject"] for s in scans), 1)}
    cases: dict[tuple[str, ...], CaseRecord] = {}
    taken = set()
    for index, scan in enumerate(scans, 1):
        key = tuple(scan[role] for role in identity)
        name = " / ".join(dict.fromkeys(filter(None, key)))
        while name in taken:
            name += "'"
        taken.add(name)
        described = {role: scan[role] for role in STRATA} | {each: scan[f"attribute {each}"] for each in attributes}
        described = {each: value for each, value in described.items() if value or each in attributes}
        codes = {"code": f"C{index:03}", "subject_code": subjects[scan["subject"]]}
        cases[key] = CaseRecord(name=name, subject=scan["subject"], attributes=described, **codes)
    of_row = [cases[key] for key in zip(*(rows[role].tolist() for role in identity), strict=True)]
    rows = rows.assign(case=[case.name for case in of_row], code=[case.code for case in of_row], note="")
    rows.loc[rows["value"].isna().to_numpy(), "note"] = "the table gives no value"
    record = RunRecord(
        command="stats",
        name="Comparison of methods",
        reference=reference,
        cohort=StageRecord(description="The measurements were supplied as a table."),
        cases=list(cases.values()),
        notes=notes,
        versions={"clinrecon": __version__},
    )
    columns = [*MEASUREMENT_COLUMNS, *["slice"] * bool(rows["slice"].any())]
    return Study(
        record, rows[columns].reset_index(drop=True), pd.DataFrame(columns=FAILURE_COLUMNS), AnalysisSettings()
    )
