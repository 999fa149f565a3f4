"""Numbers as any locale spells them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Literal

from clinrecon.core.errors import InputError
from clinrecon.io.sheets import WORKBOOK

Decimal = Literal[".", ","]

MISSING = {"", "na", "n/a", "n.a.", "#n/a", "#nv", "nan", "null", "none", "-", "--", "\u2013", "\u2014", "."}


def _grammar(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{grouping} '\u2019]\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?|inf|infinity)")


_GRAMMARS: dict[Decimal, re.Pattern[str]] = {".": _grammar(".", ","), ",": _grammar(",", ".")}
# Excel separates cells with semicolons just where its decimal mark is the comma.
_USUAL_MARK: dict[str, Decimal] = {";": ",", ",": ".", "\t": ".", "|": ".", WORKBOOK: "."}


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().lower().replace("\u2212", "-").replace("\u221e", "inf")


def _readings(cell: str) -> dict[Decimal, float]:
    """The value of ``cell`` under each decimal mark that can read it."""
    text = _tidy(cell)
    if text in MISSING:
        return dict.fromkeys(_GRAMMARS, math.nan)
    return {
        mark: float(re.sub(rf"[^\w+\-{mark}]", "", text).replace(",", "."))
        for mark, grammar in _GRAMMARS.items()
        if grammar.fullmatch(text)
    }


def as_number(cell: str) -> float | None:
    """``cell`` as a number in any locale, a lone mark being the decimal one; ``None`` for anything else."""
    return min((value for value in _readings(cell).values() if not math.isnan(value)), key=abs, default=None)


def is_missing(cell: str) -> bool:
    return _tidy(cell) in MISSING


def _shown(readings: Iterable[dict[Decimal, float]]) -> set[Decimal]:
    """The decimal marks shown by values that can be read in one way only."""
    return {mark for each in readings if len(each) == 1 for mark in each}


def parse_numbers(
    cells: Mapping[object, str],
    others: Iterable[str],
    separator: str,
    decimal: Decimal | None,
    locate: Callable[[object], str],
) -> list[float]:
    """Read one column, given by row. ``others``, the rest of its table, may settle the decimal mark."""
    readings = {cell: _readings(cell) for cell in set(cells.values())}
    marks = {decimal} if decimal else _shown(readings.values()) or _shown(map(_readings, others))
    values = []
    for row, cell in cells.items():
        options = readings[cell]
        if decimal:
            options = {mark: value for mark, value in options.items() if mark == decimal}
        if not options:
            fix = "Write the bare number, or leave the cell empty if there is none."
            raise InputError("a value is not a number", f"It reads '{cell}'. {fix}", locate(row))
        if len(options) == 2 and abs(options["."] - options[","]) > 0:
            usual = _USUAL_MARK.get(separator, ".")
            settled = marks if len(marks) == 1 else {usual} if usual in _tidy(cell) else set()
            if not settled:
                small, large = sorted(options.values(), key=abs)
                cause = f"'{cell}' could be {small:g} or {large:g}"
                fix = "Remove thousands separators, or add a trailing zero to a decimal."
                raise InputError(cause, fix, locate(row))
            options = {mark: options[mark] for mark in settled}
        values.append(next(iter(options.values())))
    return values
