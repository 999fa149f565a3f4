"""Readers' scores, and their arrangement by arm, reader and case."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from clinrecon.core.hashing import digest
from clinrecon.core.metrics import Direction
from clinrecon.core.volume import Array
from clinrecon.stats.user_table import natural_order

Kind = Literal["finding", "score", "rating", "preference"]

MOST_LEVELS = 11
"""A scale with more steps than this is treated as continuous."""

READING = ["question", "stratum", "condition", "modality", "against", "reader", "case"]
"""The columns that name one reading."""


@dataclass(frozen=True)
class Question:
    """What was asked.

    Attributes:
        kind: A ``finding`` is a suspicion and a ``score`` an amount of disease; both rise with disease. A ``rating``
            judges the image. A ``preference`` is above 0 if ``modality`` was preferred to ``against``.
        levels: Every value on the scale, ascending.
        threshold: The value from which a finding counts as called.
        labels: The words that readers saw, by value.
        assumed: Whether nobody chose the threshold, so that it is the middle of the scale.
    """

    name: str
    kind: Kind
    levels: tuple[float, ...]
    better: Direction = "neither"
    threshold: float | None = None
    labels: Mapping[float, str] = field(default_factory=dict)
    assumed: bool = False

    @property
    def discrete(self) -> bool:
        return len(self.levels) <= MOST_LEVELS


class Arm(NamedTuple):
    """``against`` is the other method of a side-by-side reading."""

    condition: str
    method: str
    against: str = ""


@dataclass(frozen=True, eq=False)
class Grid:
    """The answers to one question in one stratum. Arrays have axes (reader, case), with NaN for no answer.

    Attributes:
        readers: Codes.
        first: Each reader's first reading, which every comparison uses.
        again: The hidden repeats.
        truth: 1, 0 or NaN for each case.
        subjects: Each case's subject, numbered from 0.
    """

    question: Question
    stratum: str
    readers: Array
    first: Mapping[Arm, Array]
    again: Mapping[Arm, Array]
    truth: Array
    subjects: Array

    def pairs(self, reference: str) -> Iterator[tuple[Arm, Arm]]:
        """Each other arm with the reference of its own condition, or else with the only one."""
        references = [arm for arm in self.first if arm.method == reference]
        for arm in self.first:
            matching = [each for each in references if each.condition == arm.condition or len(references) == 1]
            if arm.method != reference and matching:
                yield arm, matching[0]


@dataclass(frozen=True, eq=False)
class Readings:
    """Every usable score of a study.

    Attributes:
        table: The text columns of ``READING`` and ``subject``, the floats ``truth``, ``rating`` and ``seconds``,
            and ``repeat``, which is true for a second reading.
        scripted: Whether a program gave any of the scores.
        simulated: Whether the cases are phantoms.
        notes: What was left out on the way here, free of identifiers.
        withheld: By (condition, method), why no verdict may rest on the arm.
        failed: By (condition, method), the cases that went unread because the method failed on them.
        procedure: How the images were read, for the report's methods; empty if that is unknown.
    """

    table: pd.DataFrame
    questions: Mapping[str, Question]
    scripted: bool = False
    simulated: bool = False
    notes: Sequence[str] = ()
    withheld: Mapping[tuple[str, str], str] = field(default_factory=dict)
    failed: Mapping[tuple[str, str], int] = field(default_factory=dict)
    procedure: str = ""

    def names(self, column: str) -> list[str]:
        """A column's values in an order that does not depend on that of the rows."""
        return sorted(self.table[column].unique(), key=natural_order)

    @cached_property
    def reader_codes(self) -> dict[str, str]:
        """Numbered readers keep their order. Names do not, since colleagues could tell them from it."""
        names = self.names("reader")
        if not all(re.fullmatch(r"(r|reader)?[\W_]*(\d+|[a-z])", name.lower()) for name in names):
            ratings = self.table.groupby("reader")["rating"]
            names.sort(key=lambda name: digest(sorted(ratings.get_group(name))))
        return {name: f"R{number}" for number, name in enumerate(names, 1)}

    def coded(self) -> pd.DataFrame:
        """The table with codes in place of the names of readers, cases and subjects."""
        codes = {"reader": self.reader_codes}
        for column, letter in (("case", "C"), ("subject", "S")):
            codes[column] = {name: f"{letter}{number:03}" for number, name in enumerate(self.names(column), 1)}
        table = self.table.assign(**{column: self.table[column].map(codes[column]) for column in codes})
        return table[[*READING, "subject", "truth", "rating", "repeat"]].assign(scripted=self.scripted)

    @cached_property
    def grids(self) -> list[Grid]:
        return [
            self._grid(question, str(stratum), rows)
            for name, question in self.questions.items()
            for stratum, rows in self.table[self.table["question"] == name].groupby("stratum")
        ]

    def _grid(self, question: Question, stratum: str, rows: pd.DataFrame) -> Grid:
        present = set(rows["reader"].unique())
        readers = [name for name in self.reader_codes if name in present]
        cases = pd.Index(sorted(rows["case"].unique(), key=natural_order))
        at = pd.Index(readers).get_indexer(pd.Index(rows["reader"])), cases.get_indexer(pd.Index(rows["case"]))
        about = rows.groupby("case")[["subject", "truth"]].first().loc[cases]
        groups = rows.groupby(list(READING[2:5])).indices
        rating, repeat = rows["rating"].to_numpy(float), rows["repeat"].to_numpy(int)
        first, again = {}, {}
        for key in sorted(groups, key=lambda key: list(map(natural_order, Arm(*key)))):  # type: ignore[misc]
            values, chosen, arm = np.full((2, len(readers), len(cases)), np.nan), groups[key], Arm(*key)  # type: ignore[misc]
            values[repeat[chosen], at[0][chosen], at[1][chosen]] = rating[chosen]
            first[arm], again[arm] = values
        codes = np.array([self.reader_codes[name] for name in readers])
        return Grid(
            question, stratum, codes, first, again, about["truth"].to_numpy(float), about["subject"].factorize()[0]
        )
