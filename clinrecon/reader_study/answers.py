"""Every answer in the files that readers send back, as it was given."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import JsonValue

from clinrecon.core.errors import InputError, newer_format
from clinrecon.io.numbers import as_number
from clinrecon.io.sheets import read_sheets
from clinrecon.io.tables import find_column, fold, read_table, require_column
from clinrecon.reader_study.key import Key
from clinrecon.reader_study.returns import SHEET_COLUMNS, SHEET_VERSION, SavedScores
from clinrecon.stats.readers.table import as_flag

COMMENT = "comment"
_COMMENTS = ("comments", "note", "notes", "remark", "remarks")
_SUFFIXES = (".json", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".csv", ".tsv")


@dataclass(frozen=True)
class Answer:
    """One cell of a sheet, or one answer in a viewer's file.

    Attributes:
        field: The column, as the design names it if it does.
        given: The text as it came.
        source: The file, with the row of a sheet.
        opened: When the viewer first showed the images; empty for a sheet. Times are ISO 8601, in UTC.
        changed: When the viewer last saw an answer to this item change.
        misplaced: Whether the row's round or position is not that of its code.
        priority: Above 0 for a file that the user preferred; the latest such choice is the highest.
    """

    code: str
    field: str
    given: str
    source: str
    opened: str = ""
    changed: str = ""
    seconds: float | None = None
    scripted: bool = False
    misplaced: bool = False
    priority: int = 0


def returned_files(paths: Iterable[Path]) -> Iterator[Path]:
    """The files named, and within folders those that could hold scores, without Excel's lock files."""
    for path in paths:
        if not path.exists():
            raise InputError("there is no such file or folder", "Check the path.", path)
        if not path.is_dir():
            yield path
        for each in sorted(path.rglob("[!.~]*")):
            if each.is_file() and (each.suffix.lower() in _SUFFIXES or each.match("*[sS]cores*.txt")):
                yield each


def read_answers(path: Path, key: Key) -> list[Answer]:
    """A viewer's file, or a score sheet in any form that ``read_table`` reads."""
    if ".json" in path.name.lower() and path.suffix.lower() not in _SUFFIXES[1:]:
        return list(_from_viewer(path, key))
    sheets = [each.name for each in read_sheets(path) if any("code" in map(fold, row) for row in each.rows.values())]
    if not sheets:
        raise InputError("there is no column 'code'", "Give a score sheet with its header row.", path)
    return [answer for name in sheets for answer in _from_sheet(path, name, key, named=len(sheets) > 1)]


def _other_export(path: Path) -> InputError:
    return InputError("these scores belong to another export", "Import them with the key of that export.", path)


def _time(moment: datetime | None) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds") if moment else ""


def _text(value: JsonValue) -> str:
    """Without what no CSV file can hold: a NUL, or half of a character."""
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value)
    return text.encode(errors="replace").decode().replace("\0", " ").strip()


def _from_viewer(path: Path, key: Key) -> Iterator[Answer]:
    saved = SavedScores.load(path)
    if saved.export != key.export:
        raise _other_export(path)
    for read in saved.reads:
        times = _time(read.opened), _time(read.changed), round(read.seconds, 1)
        for field, value in (read.answers | {COMMENT: read.comment}).items():
            if given := _text(value):
                yield Answer(read.code, field, given, str(path), *times, scripted=saved.scripted)


def _from_sheet(path: Path, sheet: str, key: Key, *, named: bool) -> Iterator[Answer]:
    table, items = read_table(path, expect=["code"], sheet=sheet), {item.code: item for item in key.items}
    require_column(table, "code")
    about = {name: column for name in SHEET_COLUMNS if name != COMMENT and (column := find_column(table, name))}
    known = dict.fromkeys(_COMMENTS, COMMENT) | {fold(field): field for field in [*key.design.fields, COMMENT]}
    fields = {
        column: column if column in known.values() else known.get(fold(column), column)
        for column in table.columns
        if column not in about.values()
    }
    codes = ["".join(code.split()).upper() for code in table[about["code"]]]
    if any(codes) and not items.keys() & codes:
        raise _other_export(path)
    for number, code, row in zip(table.index, codes, table.to_dict("records"), strict=True):
        stated = {name: row[column] for name, column in about.items()}
        if (as_number(stated.get("format_version", "")) or 0) > SHEET_VERSION:
            raise newer_format(stated["format_version"], path)
        misplaced = code in items and any(
            as_number(stated.get(name, "")) not in (None, getattr(items[code], name)) for name in ("round", "position")
        )
        source = f"{path}, sheet '{sheet}', row {number}" if named else f"{path}, row {number}"
        scripted = as_flag(stated.get("scripted") or "no") is not False
        for column, field in fields.items():
            if row[column]:
                yield Answer(code, field, row[column], source, scripted=scripted, misplaced=misplaced)
