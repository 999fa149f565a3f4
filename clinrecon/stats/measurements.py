"""A run's own ``measurements.csv``.

clinrecon wrote it, so pandas' parser reads it, in a tenth of the time and memory that a user's table takes.
"""

from collections import defaultdict

import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.limits import TABLE_BYTES
from clinrecon.core.record import RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.tables import restore_cell

NAMES = ("case", "condition", "method", "target", "metric")
_FIX = "Run the study again, or give an edited table to 'clinrecon stats'."


def read_measurements(run: RunDirectory, record: RunRecord) -> pd.DataFrame:
    """Text columns, among them ``NAMES``, and the float ``value``."""
    path = run.measurements
    if not path.is_file():
        raise InputError("the file does not exist", "Run the study again.", path)
    TABLE_BYTES.check(path.stat().st_size, path)
    try:
        table = pd.read_csv(
            path,
            dtype=defaultdict(lambda: "str", value="float64"),
            keep_default_na=False,
            na_values={"value": ["", "NA", "NaN", "nan"]},
        )
    except ValueError:
        raise InputError("this is not the table that clinrecon wrote", _FIX, path) from None
    for name in (*NAMES, "value"):
        if name not in table:
            raise InputError(f"there is no column '{name}'", _FIX, path)
    for name in table.columns.drop("value"):
        at, cells = pd.factorize(table[name].fillna(""))
        table[name] = pd.array(list(map(restore_cell, cells)), dtype=str)[at]
    for row in (~table["case"].isin([case.name for case in record.cases])).to_numpy().nonzero()[0][:1]:
        raise InputError("the case is not in run.json", _FIX, f"{path}, row {row + 2}")
    return table
