"""A user's table, long or wide, turned into one row per value."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import pandas as pd

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.metrics import CATALOGUE
from clinrecon.io.numbers import Decimal, as_number, is_missing
from clinrecon.io.tables import find_column, fold, locate, require_column, to_numbers
from clinrecon.stats.settings import STRATA

SUBJECT = ("subject", "subject_id", "patient", "patient_id", "participant", "participant_id", "case", "case_id", "id")
_ROLES = {
    "case": ("case", "case_id", "scan", "scan_id", "visit", "session", "repeat", "replicate"),
    "slice": ("slice", "slice_id", "slice_index", "slice_idx", "slice_number", "slice_no"),
    "condition": ("condition", "acceleration"),
    "method": ("method", "arm", "reconstruction", "model", "algorithm"),
    "target": ("target", "region", "structure", "roi", "channel", "contrast"),
    "metric": ("metric", "measure"),
    "value": ("value", "score", "result"),
    **{name: (name,) for name in STRATA},
}
_COVARIATES = {"age", "sex", "weight", "height", "bmi", "site", "group", "grade", "year", "code", "column1"}
_METRIC_NAMES = {fold(name): each for each in CATALOGUE.values() for name in (each.label, each.name)}
_METRIC_NAMES |= {"dsc": CATALOGUE["dice"], "dicescore": CATALOGUE["dice"], "jaccard": CATALOGUE["iou"]}


@dataclass(frozen=True)
class Layout:
    """How a table was understood.

    Attributes:
        values: A row per value, indexed by its row in the file, with a column for each role found.
        others: The table's remaining columns.
    """

    values: pd.DataFrame
    others: list[str]


def spelling(label: str) -> str:
    """What two spellings of one label share. Unlike in a column name, punctuation counts."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


def metric_name(label: str) -> str:
    """The catalogue's name for a label such as 'PSNR (dB)'; the label itself if unknown or in another unit."""
    name, unit = re.fullmatch(r"(.*?)\s*(?:[(\[]([^()\[\]]*)[)\]])?", label, re.DOTALL).groups()  # type: ignore[union-attr]
    if "%" not in label and (known := _METRIC_NAMES.get(fold(label))):
        return known.name
    known = _METRIC_NAMES.get(fold(name))
    return known.name if known and unit and spelling(unit) == spelling(known.unit) else label


def find_roles(table: pd.DataFrame, reference: str) -> dict[str, str]:
    """The column that plays each role. One that holds the reference's name among its values is the method."""
    roles = {"subject": require_column(table, *SUBJECT)}
    for role, names in _ROLES.items():
        free = table.drop(columns=list(roles.values()))
        if column := find_column(free, *names):
            roles[role] = column
    if "method" not in roles and not any(_without(column, reference) is not None for column in table.columns):
        free = table.drop(columns=[roles[role] for role in ("subject", "value") if role in roles])
        holders = [name for name in free.columns if spelling(reference) in map(spelling, free[name].unique())]
        if len(holders) == 1:
            roles = {role: column for role, column in roles.items() if column != holders[0]} | {"method": holders[0]}
    return roles


def _without(column: str, word: str) -> str | None:
    """``column`` less a leading or trailing ``word``; ``None`` if it has none."""
    word = r"[\s_]+".join(map(re.escape, word.replace("_", " ").split()))
    found = re.fullmatch(rf"{word}(?:[\s_.:-]+(.+))?|(.+?)[\s_.:-]+{word}", column, re.IGNORECASE)
    return found and (found[1] or found[2] or "")


def _numeric(table: pd.DataFrame, columns: Iterable[str]) -> list[str]:
    """The columns in which most entries start with a number, so that a stray word or unit is an error later."""
    numeric = []
    for column in columns:
        given = [cell for cell in table[column].unique()[:200] if not is_missing(cell)]
        numbers = [cell for cell in given if as_number(re.split(r"[\s%]", cell)[0].strip("()-")) is not None]
        if numbers and 2 * len(numbers) >= len(given):
            numeric.append(column)
    return numeric


def _headings(table: pd.DataFrame, columns: list[str], reference: str) -> dict[str, dict[str, str]]:
    """What each column of a table without a method column holds: a method, or a method and a metric."""
    metrics = [rest for column in columns if (rest := _without(column, reference)) is not None]
    if not metrics:
        cause = f"there is neither a 'method' column nor a column of numbers named '{reference}'"
        raise InputError(cause, suggest(reference, table.columns), locate(table))
    if "" in metrics:
        return {column: {"method": column} for column in columns}
    return {
        column: {"method": method, "metric": metric}
        for metric in sorted(metrics, key=len)
        for column in columns
        if (method := _without(column, metric))
    }


def to_long(
    table: pd.DataFrame, roles: dict[str, str], reference: str, *, attributes: Collection[str], decimal: Decimal | None
) -> Layout:
    """Gather the values of a long table, or of one with a column per metric, per method or per both.

    Args:
        attributes: Columns that hold no measurements, whatever they look like.
    """
    rest = [column for column in table.columns if column not in roles.values()]
    if "value" in roles and "method" in roles:
        headings: dict[str, dict[str, str]] = {roles["value"]: {}}
        if "metric" not in roles and (more := [c for c in _numeric(table, rest) if metric_name(c) in CATALOGUE]):
            headings = {column: {"metric": column} for column in [roles["value"], *more]}
    else:
        numeric = _numeric(table, (c for c in rest if c not in attributes and fold(c) not in _COVARIATES))
        if "method" not in roles:
            headings = _headings(table, numeric, reference)
        elif "metric" in roles:
            headings = {numeric[0] if len(numeric) == 1 else require_column(table, "value"): {}}
        else:
            by_subject = table.groupby(roles["subject"])
            repeated = by_subject.size().max() > 1
            constant = [
                c
                for c in numeric
                if repeated and by_subject[c].nunique().max() == 1 and metric_name(c) not in CATALOGUE
            ]
            measured = [column for column in numeric if column not in constant] or numeric
            headings = {column: {"metric": column} for column in measured or [require_column(table, "value")]}
    labels = pd.DataFrame({role: table[column] for role, column in roles.items() if role != "value"})
    parts = [
        labels.assign(**given, value=to_numbers(table, column, decimal=decimal)) for column, given in headings.items()
    ]
    return Layout(pd.concat(parts), [column for column in rest if column not in headings])
