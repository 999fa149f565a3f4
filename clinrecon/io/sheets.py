"""CSV, TSV and xlsx files as plain grids of text."""

import csv
import io
import re
import sys
import warnings
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from bs4 import UnicodeDammit

from clinrecon.core import limits
from clinrecon.core.errors import InputError, missing_file
from clinrecon.io.archives import DAMAGE, inflated_size

WORKBOOK = "xlsx"
_SEPARATORS = "\t;,|"
_SAVE_AGAIN = "Save it again as .xlsx or as CSV UTF-8."


@dataclass(frozen=True)
class Sheet:
    """Rows by their number in the file, from 1. ``separator`` is ``WORKBOOK`` for a worksheet."""

    name: str
    rows: dict[int, list[str]]
    separator: str


def read_sheets(path: Path) -> list[Sheet]:
    """Every visible worksheet of a workbook, or the one sheet that a text file is."""
    try:
        limits.TABLE_BYTES.check(path.stat().st_size, path)
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise missing_file(path) from None
    except IsADirectoryError:
        raise InputError("this is a folder, not a table", "Give a CSV, TSV or xlsx file.", path) from None
    if not content:
        return []
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return _worksheets(content, path)
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if decoded.contains_replacement_characters or "\0" in text:
        raise InputError("the file is not a text table", _SAVE_AGAIN, path)
    return [_delimited(text, path)]


def _delimited(text: str, path: Path) -> Sheet:
    declared = re.match(r'"?sep=([^\r"])"?[^\w\r\n]*?[\r\n]', text, re.IGNORECASE)
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda each: _regularity(text, each))
    lines = max(text.count("\n"), text.count("\r"))
    limits.TABLE_ROWS.check(lines, path)
    limits.TABLE_CELLS.check(lines + text.count(separator), path)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows, line = {}, 1
    try:
        for row in reader:
            rows[line], line = list(map(sys.intern, row)), reader.line_num + 1
        unclosed = bool(rows) and row[-1:] != [] and text.endswith(row[-1].replace('"', '""')) and "\n" in row[-1]
    except csv.Error:
        unclosed = True
    if unclosed:
        where = f"{path}, row {max(rows, default=1)}"
        raise InputError("a quotation mark is never closed", "Close or remove it.", where)
    if declared:
        del rows[1]
    return Sheet("", rows, separator)


def _regularity(text: str, separator: str) -> int:
    """How many separators lie in the opening rows that have the commonest number of them."""
    counts: Counter[int] = Counter()
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(text[:50_000], newline=""), delimiter=separator)
        counts.update(len(row) - 1 for row in rows if len(row) > 1)
    return max((separators * rows for separators, rows in counts.items()), default=0)


def _worksheets(content: bytes, path: Path) -> list[Sheet]:
    from openpyxl import load_workbook  # slow to import, and most tables are text

    sheets, cells = [], 0
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            limits.TABLE_BYTES.check(inflated_size(archive, path, limits.SMALL_ALLOWANCE), path)
        # openpyxl warns of every style and extension that it skips; only values matter here.
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as book,
        ):
            for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                sheet.reset_dimensions()
                rows = {}
                for number, row in enumerate(sheet.rows, 1):  # Gaps before a cell are filled in, however far it lies.
                    limits.WORKBOOK_ROWS.check(number, path)
                    limits.WORKBOOK_CELLS.check(cells := cells + (len(row) or 1), path)
                    rows[number] = ["" if cell.value is None else _text(cell) for cell in row]
                sheets.append(Sheet(sheet.title, rows, WORKBOOK))
    except InputError:
        raise
    except (*DAMAGE, AttributeError):
        raise InputError("the file is damaged or is not an xlsx workbook", _SAVE_AGAIN, path) from None
    return sheets


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        padded = re.fullmatch("0+", cell.number_format)
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return str(value)
