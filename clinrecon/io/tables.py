"""Tables as people save them, read as text; and tables written so that a spreadsheet runs nothing in them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path

import pandas as pd

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.files import atomic
from clinrecon.core.limits import TABLE_CELLS, TABLE_COLUMNS
from clinrecon.io.numbers import Decimal, parse_numbers
from clinrecon.io.sheets import Sheet, read_sheets

_UNSAFE = re.compile(r"'*[\s=+\-@]|.*\s\Z", re.DOTALL)
_PLAIN_NUMBER = re.compile(r"[+-](\d+\.?\d*(e[+-]?\d+)?|inf)", re.IGNORECASE)


def fold(name: str) -> str:
    """``name`` without letter case, spacing or punctuation, so that 'Subject ID' equals 'subject_id'."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def read_table(path: Path, *, expect: Collection[str] = (), sheet: str | None = None) -> pd.DataFrame:
    """Read a CSV, TSV or xlsx table. Every cell is text, and an empty cell is ``""``.

    Titles above the header, empty rows and columns, comment lines and repeated headers are left out. The
    index holds each row's number in the file, from 1; ``locate`` turns it into the place for a message.

    Args:
        expect: Names of which the header holds at least one. They help to find the header and the worksheet.
        sheet: The worksheet, where a workbook holds several tables.
    """
    sheets = read_sheets(path)
    if sheet is not None:
        if not (named := [each for each in sheets if fold(each.name) == fold(sheet)]):
            raise InputError(f"there is no sheet '{sheet}'", suggest(sheet, (s.name for s in sheets)), path)
        sheets = named
    sheets = [cleaned for each in sheets if (cleaned := _without_blanks(each)).rows]
    if not sheets:
        raise InputError("the file is empty", "Give a table with a header row.", path)
    wanted = {fold(name) for name in expect}
    chosen = _choose(sheets, wanted, path)
    return _frame(chosen, _header(chosen, wanted), path)


def _without_blanks(sheet: Sheet) -> Sheet:
    restore = cache(restore_cell)
    rows = {number: [restore(cell) for cell in row] for number, row in sheet.rows.items()}
    kept = {n: row for n, row in rows.items() if any(row[1:]) or (any(row) and not row[0].startswith("# "))}
    return Sheet(sheet.name, kept, sheet.separator)


def _header(sheet: Sheet, wanted: set[str]) -> int:
    """The number of the first row that names most of the columns in use, an expected name for preference."""
    opening = dict(list(sheet.rows.items())[:200])
    filled = {number: {i for i, cell in enumerate(row) if cell} for number, row in opening.items()}
    use = Counter(column for columns in filled.values() for column in columns)
    dense = {column for column, count in use.items() if 2 * count >= len(opening)}
    full = [n for n, columns in filled.items() if len(dense - columns) <= (0 not in columns) * (len(dense) > 2)]
    named = [n for n, row in opening.items() if wanted & set(map(fold, row)) and 2 * len(filled[n]) > len(dense)]
    return ([n for n in named if n in full] or named or full or list(opening))[0]


def _choose(sheets: list[Sheet], wanted: set[str], path: Path) -> Sheet:
    headers = [{fold(cell) for cell in sheet.rows[_header(sheet, wanted)] if cell} for sheet in sheets]
    sizes = [sum(map(len, sheet.rows.values())) for sheet in sheets]
    best = max(range(len(sheets)), key=lambda i: (bool(headers[i] & wanted), sizes[i]))
    key = headers[best] & wanted or headers[best]
    rivals = [sheet.name for sheet, header in zip(sheets, headers, strict=True) if key <= header]
    if len(rivals) > 1:
        raise InputError("several sheets hold such a table", f"Keep or name one of: {', '.join(rivals)}.", path)
    return sheets[best]


def _frame(sheet: Sheet, first: int, path: Path) -> pd.DataFrame:
    header = sheet.rows[first]
    width = max(i for i, cell in enumerate(header) if cell) + 1
    TABLE_COLUMNS.check(width, path)
    TABLE_CELLS.check(width * len(sheet.rows), path)
    body = {}
    for number, row in sheet.rows.items():
        if number > first and row != header:
            if any(row[width:]):
                fix = "Name every column, and put quotation marks round a cell that holds the separator."
                raise InputError("the row has more cells than the header", fix, f"{path}, row {number}")
            body[number] = row[:width] + [""] * (width - len(row))
    names = [name or f"column {i + 1}" for i, name in enumerate(header[:width])]
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            fix = "Use one header row, with a different name for each column."
            raise InputError(f"{count} columns are named '{name}'", fix, f"{path}, row {first}")
    frame = pd.DataFrame(list(body.values()), index=list(body), columns=names, dtype=str)
    frame = frame[[name for name, given in zip(names, header, strict=False) if given or frame[name].any()]]
    frame.attrs = {"path": str(path), "separator": sheet.separator}
    return frame


def locate(table: pd.DataFrame, row: object = None, column: str | None = None) -> str:
    """The file, row and column, as the ``where`` of an ``InputError``."""
    parts = (table.attrs.get("path"), row is not None and f"row {row}", column and f"column '{column}'")
    return ", ".join(part for part in parts if part)


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """The column called by the first of ``names`` that any is, regardless of case and spacing."""
    for name in names:
        matches = [column for column in table.columns if fold(column) == fold(name)]
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns could be '{name}'", "Rename all but one.", locate(table))
        if matches:
            return matches[0]
    return None


def require_column(table: pd.DataFrame, *names: str) -> str:
    """As ``find_column``, but a missing column is an error."""
    if (column := find_column(table, *names)) is None:
        fix = f"Add it, or rename one of: {', '.join(table.columns)}."
        raise InputError(f"there is no column '{names[0]}'", fix, locate(table))
    return column


def to_numbers(table: pd.DataFrame, column: str, *, decimal: Decimal | None = None) -> "pd.Series[float]":
    """A text column as floats, with NaN for an empty cell or a mark such as NA.

    The decimal mark is ``decimal``, or else the one that the values themselves show. A value such as 1,234,
    which nothing in the table settles, is refused with its row.
    """
    separator = table.attrs.get("separator", ",")
    cells: Mapping[object, str] = dict(zip(table.index, table[column].tolist(), strict=True))
    others: Iterable[str] = (cell for name in table.columns for cell in table[name].unique())
    values = parse_numbers(cells, others, separator, decimal, lambda row: locate(table, row, column))
    return pd.Series(values, table.index, float, column)


def _escape(cell: object) -> object:
    risky = isinstance(cell, str) and _UNSAFE.match(cell) and not _PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell


def restore_cell(cell: str) -> str:
    """A cell's text without padding, or without the apostrophe that ``write_table`` put before it."""
    return cell[1:] if cell.startswith("'") and _UNSAFE.match(cell[1:]) else cell.strip()


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """Write a CSV file atomically, floats in full and missing values as empty cells.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which ``read_table`` removes.
    A file that is not plain ASCII gets the byte-order mark that Excel needs.
    """
    safe = frame.rename(columns=_escape)
    textual = [position for position, dtype in enumerate(safe.dtypes) if not pd.api.types.is_numeric_dtype(dtype)]
    for position in textual:
        safe.isetitem(position, safe.iloc[:, position].map(cache(_escape)))  # type: ignore[arg-type]
    texts = [safe.columns, *(safe.iloc[:, position].unique() for position in textual)]
    plain = all(str(cell).isascii() for cells in texts for cell in cells)
    with atomic(path) as scratch:
        safe.to_csv(scratch, index=False, lineterminator="\r\n", encoding="ascii" if plain else "utf-8-sig")
