"""The tables of a run whose rows are whole arms."""

from pathlib import Path

from clinrecon.core.rundir import RunDirectory

FID, COST = "fid", "cost"


def table_path(directory: RunDirectory, table: str) -> Path:
    return directory.root / f"{table}.csv"
