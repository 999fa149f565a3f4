"""Readings in a run directory, from where every later report takes them."""

from dataclasses import replace
from pathlib import PurePosixPath
from typing import ClassVar, Self

import pandas as pd
from pydantic import AwareDatetime, BaseModel

from clinrecon.core.files import write_text
from clinrecon.core.hashing import file_digest
from clinrecon.core.record import REFERENCE
from clinrecon.core.rundir import RunDirectory, folder_name
from clinrecon.core.stored import Stored
from clinrecon.core.text import counted
from clinrecon.io.tables import read_table, require_column, to_numbers, write_table
from clinrecon.stats.readers.readings import READING, Question, Readings
from clinrecon.stats.readers.settings import ReaderAnalysis

_NUMBERS = ("truth", "rating", "repeat", "seconds")
_REDONE = "The images that were read have since been computed anew, and differ."


class DatedAnalysis(BaseModel):
    date: AwareDatetime
    settings: ReaderAnalysis


class ReadingsRecord(Stored):
    """``readings.json``: all of ``Readings`` but its table, and how it was analysed.

    Attributes:
        analyses: Oldest first. The last one is in force.
        sources: The digest of each image that was read, by its path in this directory.
    """

    noun: ClassVar[str] = "the record of a reader study"
    made_by: ClassVar[str] = "clinrecon readers analyse"

    questions: list[Question]
    scripted: bool
    simulated: bool
    notes: list[str]
    withheld: list[tuple[tuple[str, str], str]]
    failed: list[tuple[tuple[str, str], int]]
    procedure: str = ""
    analyses: list[DatedAnalysis]
    sources: dict[str, str]

    @classmethod
    def of(cls, readings: Readings, analyses: list[DatedAnalysis], sources: dict[str, str]) -> Self:
        return cls(
            questions=list(readings.questions.values()),
            scripted=readings.scripted,
            simulated=readings.simulated,
            notes=list(readings.notes),
            withheld=list(readings.withheld.items()),
            failed=list(readings.failed.items()),
            procedure=readings.procedure,
            analyses=analyses,
            sources=sources,
        )


def save_readings(run: RunDirectory, readings: Readings, record: ReadingsRecord) -> None:
    """The table keeps the user's names, with the code that stands for each reader in the report."""
    table = readings.table[[*READING, "subject", *_NUMBERS]].astype({"repeat": int})
    write_table(run.readings, table.assign(reader_code=table["reader"].map(readings.reader_codes)))
    write_text(run.readings_record, record.model_dump_json(indent=1))


def load_readings(run: RunDirectory, record: ReadingsRecord) -> Readings:
    """An arm whose images are no longer those that were read gets no verdict."""
    text = read_table(run.readings, expect=["reader"])
    table = pd.DataFrame({name: text[require_column(text, name)] for name in (*READING, "subject")})
    table = table.assign(**{name: to_numbers(text, require_column(text, name), decimal=".") for name in _NUMBERS})
    questions = {each.name: each for each in record.questions}
    about = record.scripted, record.simulated, record.notes, dict(record.withheld), dict(record.failed)
    readings = Readings(table.astype({"repeat": bool}), questions, *about, record.procedure)

    same = compare_sources(run, record.sources)
    changed = {PurePosixPath(path).parent.parts[2:] for path in same if not same[path]}
    withheld = {
        (condition, method): _REDONE
        for condition, method in table[["condition", "modality"]].drop_duplicates().itertuples(False)
        if changed & {(REFERENCE,), (folder_name(condition), folder_name(method))}
    }
    gone = len(record.sources) - len(same)
    notes = [f"The run no longer holds {counted(gone, 'image')} that readers saw."] * bool(gone)
    return replace(readings, withheld={**readings.withheld, **withheld}, notes=[*readings.notes, *notes])


def compare_sources(run: RunDirectory, sources: dict[str, str]) -> dict[str, bool]:
    """For each image that the run still holds, whether it is the one that was read."""
    return {path: file_digest(run.root / path) == each for path, each in sources.items() if (run.root / path).is_file()}
