"""The score sheet, for readers who work at a workstation or prefer a spreadsheet."""

import io
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile, ZipInfo

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.writer.excel import ExcelWriter

from clinrecon.reader_study.key import Key
from clinrecon.reader_study.questions import SEGMENT_NAMES, Question
from clinrecon.reader_study.returns import AFTER_ANSWERS, BEFORE_ANSWERS, SHEET_NAME, SHEET_VERSION

SHEET_PATH = Path("scores.xlsx")
_GREY = PatternFill("solid", fgColor="D9D9D9")
_LONGEST_HINT = 255


def score_sheet(key: Key, reader: str) -> bytes:
    """An xlsx workbook with a row per item, in reading order. The same key gives the same bytes."""
    book = Workbook()
    book.properties.creator, book.properties.created = "", datetime(2000, 1, 1)
    book.properties.modified = book.properties.created
    _scores(book.worksheets[0], key, reader)
    _legend(book.create_sheet("Questions"), key)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, ZipFile(dated, "w")).save()
    with ZipFile(dated) as source, ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name))
    return undated.getvalue()


def _add_row(sheet: Worksheet, row: int, values: Iterable[str | int | None], *, bold: bool = False) -> None:
    for column, value in enumerate(values, 1):
        cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", value) if isinstance(value, str) else value)
        if isinstance(value, str):
            cell.data_type = "s"  # Text that begins with = would be a formula.
        if bold:
            cell.font = Font(bold=True)


def _meanings(question: Question) -> list[str]:
    return [f"{answer} = {label}" for answer, label in zip(question.answers, question.labels, strict=True)]


def _scores(sheet: Worksheet, key: Key, reader: str) -> None:
    fields, items = key.design.fields, key.of(reader)
    columns = [*BEFORE_ANSWERS, *fields, *AFTER_ANSWERS]
    sheet.title, sheet.freeze_panes = SHEET_NAME, f"{get_column_letter(len(BEFORE_ANSWERS) + 1)}2"
    _add_row(sheet, 1, columns, bold=True)
    for row, item in enumerate(items, 2):
        given = item.model_dump(include={"round", "position", "code", "reader"})
        given |= {"export": key.export, "format_version": SHEET_VERSION, "scripted": "no"}
        _add_row(sheet, row, map(given.get, columns))
        for column, name in enumerate(columns, 1):
            if name != "comment" and fields.get(name) not in item.questions:
                sheet.cell(row, column).fill = _GREY
    for column, name in enumerate(columns, 1):
        letter = get_column_letter(column)
        sheet.column_dimensions[letter].width = {"comment": 40, "code": 14, "export": 14}.get(name, len(name) + 3)
        if question := key.design.questions.get(fields.get(name, "")):
            hint = ILLEGAL_CHARACTERS_RE.sub("", "\n".join([question.prompt, *_meanings(question)]))[:_LONGEST_HINT]
            rule = DataValidation("whole", str(question.answers[0]), str(question.answers[-1]), allow_blank=True)
            rule.prompt, rule.error, rule.showInputMessage, rule.showErrorMessage = hint, hint, True, True
            rule.add(f"{letter}2:{letter}{len(items) + 1}")
            sheet.add_data_validation(rule)


def _legend(sheet: Worksheet, key: Key) -> None:
    design = key.design
    lines = [
        f"Fill in the white cells of the sheet {SHEET_NAME}, from the top. Round 0 is practice, and is not analysed.",
        f"Wait {design.washout_days} days between rounds of single images." * bool(design.washout_days),
        "The images are simulated." * key.simulated,
        *design.instructions.splitlines(),
    ]
    rows = [([line], False) for line in lines if line]
    for name, question in design.questions.items():
        rows += [([], False), ([name, question.prompt], True), *((["", each], False) for each in _meanings(question))]
        if question.type == "segments":
            rows += [(list(pair), False) for pair in zip(question.fields(name), SEGMENT_NAMES, strict=True)]
    for row, (values, bold) in enumerate(rows, 1):
        _add_row(sheet, row, values, bold=bold)
    sheet.column_dimensions["A"].width, sheet.column_dimensions["B"].width = 20, 60
