"""The table of imported scores, a row for every answer that came back, and the file that describes it."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
from pydantic import AwareDatetime

from clinrecon.core.errors import InputError, newer_format
from clinrecon.core.record import REFERENCE
from clinrecon.core.stored import Stored
from clinrecon.io.numbers import as_number
from clinrecon.io.tables import find_column, locate, require_column, to_numbers
from clinrecon.reader_study.answers import Answer
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.key import Key
from clinrecon.reader_study.reconcile import Score
from clinrecon.stats.readers.table import yes_or_no

TABLE_VERSION = 1
ABOUT_SUFFIX = ".about.json"

_MEANING = ("reader", "modality", "case", "truth", "rating", "question", "status", "problem")
_PLACE = ("condition", "against", "subject", "stratum", "round", "repeat")
COLUMNS = (*_MEANING, *_PLACE, *(each.name for each in fields(Answer)), "export", "format_version")


class About(Stored):
    """What the analysis needs of the key, apart from the items. ``asked`` counts the answers that were expected."""

    noun: ClassVar[str] = "the description of imported scores"
    made_by: ClassVar[str] = "clinrecon readers import"

    export: str
    exported: AwareDatetime
    study: str
    run: str
    simulated: bool
    design: Design
    asked: dict[str, int]
    sources: dict[str, str]
    notes: tuple[str, ...]
    procedure: str

    @classmethod
    def of(cls, key: Key) -> Self:
        widths = {name: len(question.fields(name)) for name, question in key.design.questions.items()}
        asked = {
            reader: sum(widths[name] for item in key.of(reader) if not item.practice for name in item.questions)
            for reader in key.readers
        }
        shared = {name: getattr(key, name) for name in cls.model_fields.keys() & Key.model_fields.keys()}
        del shared["format_version"]
        return cls(**shared, exported=key.created, asked=asked)

    @classmethod
    def beside(cls, path: Path, table: pd.DataFrame) -> Self:
        """The description of ``table``, which was read from ``path``. The table may have been renamed."""
        exports = set(table["export"])
        if len(exports) > 1:
            raise InputError("the table mixes the scores of several exports", "Analyse each by itself.", path)
        own = path.with_suffix(ABOUT_SUFFIX)
        for candidate in sorted(path.parent.glob(f"*{ABOUT_SUFFIX}"), key=lambda each: each != own):
            if (about := cls.load(candidate)).export in exports:
                return about
        fix = f"Copy the file that ends in {ABOUT_SUFFIX} along with it, or import the scores again."
        raise InputError("the description of these scores is not in their folder", fix, path)


def is_imported(table: pd.DataFrame) -> bool:
    return all(find_column(table, name) for name in ("export", "status", "given"))


def to_table(scores: Sequence[Score], key: Key) -> pd.DataFrame:
    """``rating`` is empty unless the score is used. A preference is above 0 where ``modality`` was preferred."""
    names = key.design.fields
    table = pd.DataFrame([_row(score, names.get(score.answer.field, ""), key) for score in scores], columns=COLUMNS)
    flags = dict.fromkeys(("truth", "round", "repeat", "scripted", "misplaced"), "Int64")
    return table.astype(flags | {"rating": float, "seconds": float})


def _row(score: Score, name: str, key: Key) -> dict[str, Any]:
    row = vars(score.answer) | {"question": name, "status": score.status, "problem": score.problem}
    row |= {"export": key.export, "format_version": TABLE_VERSION}
    if (item := score.item) is None:
        return row
    arm, question = min(item.arms, key=lambda arm: arm.method == REFERENCE), key.design.questions.get(name)
    rating: float | None = score.value if score.status == "used" else None
    truth = item.truth.get(name)
    if question and question.type == "preference" and rating is not None:
        rating = (rating - (len(question.labels) + 1) / 2) * (1 if arm == item.arms[-1] else -1) + 0
    if question and question.type == "segments" and not question.at_rest:
        truth = item.truth.get(name, item.truth.get("defect"))
    row |= {each: getattr(item, each) for each in ("reader", "case", "subject", "stratum", "round")}
    row |= {"modality": arm.method, "condition": arm.condition, "against": REFERENCE * (len(item.arms) - 1)}
    return row | {"truth": truth, "rating": rating, "repeat": bool(item.repeat_of)}


def typed(text: pd.DataFrame) -> pd.DataFrame:
    """The table, from the text that ``read_table`` gives."""
    table = pd.DataFrame({name: text[require_column(text, name)] for name in COLUMNS})
    for row, version in table["format_version"].drop_duplicates().items():
        if (as_number(version) or 0) > TABLE_VERSION:
            raise newer_format(version, locate(text, row))
    for name in ("rating", "seconds", "priority", "round"):
        table[name] = to_numbers(text, require_column(text, name))
    for name in ("repeat", "scripted", "misplaced"):
        table[name] = yes_or_no(text, require_column(text, name)) == 1
    table.attrs = text.attrs
    return table.assign(truth=yes_or_no(text, require_column(text, "truth")))


def answers_in(table: pd.DataFrame) -> list[Answer]:
    """The answers that a ``typed`` table was made from."""
    given = table[[each.name for each in fields(Answer)]].assign(priority=table["priority"].fillna(0).astype(int))
    return [Answer(*row) for row in given.astype(object).where(given.notna(), None).itertuples(False)]
