"""A table's groups and covariates as the attributes of cases."""

import re
from collections.abc import Sequence

import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.io.numbers import as_number
from clinrecon.io.tables import locate, to_numbers

_MISSING = ("", "n/a", "na", "#n/a", "nan")


def attribute_name(column: str) -> str:
    """'Scan time' becomes ``scan_time``, so that a protocol can name a column however it was typed."""
    return re.sub(r"[\W_]+", "_", column.casefold()).strip("_")


def attributes(table: pd.DataFrame, columns: Sequence[str]) -> list[dict[str, str]]:
    """Each row's cells in these columns, less the missing ones. Decimal commas become points."""
    cells: dict[str, list[str]] = {}
    for column in columns:
        if (name := attribute_name(column)) in cells:
            raise InputError(f"two columns could be '{name}'", "Rename one.", locate(table, column=column))
        cells[name] = ["" if cell.casefold() in _MISSING else cell for cell in table[column]]
        numeric = all(as_number(cell) is not None for cell in cells[name] if cell)
        if numeric and any("," in cell for cell in cells[name]):
            numbers = zip(cells[name], to_numbers(table, column), strict=True)
            cells[name] = [cell and f"{number:.15g}" for cell, number in numbers]
    return [{name: values[row] for name, values in cells.items() if values[row]} for row in range(len(table))]
