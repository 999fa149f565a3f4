"""A run's own ``measurements.csv``."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.limits import TABLE_BYTES
from clinrecon.core.record import RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.tables import read_table, require_column, restore_cell, to_numbers

NAMES = ("case", "condition", "method", "target", "metric")
_FIX = "Run the study again, or give an edited table to 'clinrecon stats'."


def read_measurements(run: RunDirectory, record: RunRecord) -> pd.DataFrame:
    """Text columns, among them ``NAMES``, and the float ``value``."""
    path = run.measurements
    if not path.is_file():
        raise InputError("the file does not exist", "Run the study again.", path)
    table = _as_written(path)
    if table is None:  # A spreadsheet has saved it again.
        table = read_table(path, expect=["subject"])
        for name in NAMES:
            require_column(table, name)
        table["value"] = to_numbers(table, require_column(table, "value"))
    for row in table.index[~table["case"].isin([case.name for case in record.cases])][:1]:
        raise InputError("the case is not in run.json", _FIX, f"{path}, row {row}")
    return table.reset_index(drop=True)


def _as_written(path: Path) -> pd.DataFrame | None:
    """By pandas' parser, in a tenth of the time and memory that a user's table takes. The index is the row's number."""
    TABLE_BYTES.check(path.stat().st_size, path)
    try:
        table = pd.read_csv(
            path,
            dtype=defaultdict(lambda: "str", value="float64"),
            keep_default_na=False,
            na_values={"value": ["", "NA", "NaN", "nan"]},
        )
    except ValueError:
        return None
    if not {*NAMES, "value"} <= set(table.columns) or not table["case"].all():
        return None
    for name in table.columns.drop("value"):
        at, cells = pd.factorize(table[name].fillna(""))
        table[name] = pd.array(list(map(restore_cell, cells)), dtype=str)[at]
    return table.set_axis(range(2, len(table) + 2))
