"""Imported scores as the readings that the statistics take, with an account of what is missing."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.record import REFERENCE
from clinrecon.core.text import counted
from clinrecon.io.tables import locate
from clinrecon.reader_study import questions as asked
from clinrecon.reader_study.score_table import About
from clinrecon.stats.readers.readings import READING, Question, Readings
from clinrecon.stats.settings import ABNORMAL_FROM


def imported_readings(table: pd.DataFrame, about: About) -> Readings:
    """From a ``typed`` table. Segments become their summed score, and guesses at the arm a sentence."""
    used, design = table[table["rating"].notna()], about.design
    _check(used, about)
    parts = used.groupby([*READING, "subject", "repeat"], as_index=False).agg(
        rating=("rating", "sum"), parts=("rating", "size"), truth=("truth", "first"), seconds=("seconds", "max")
    )
    whole = parts["parts"] == parts["question"].map({name: len(q.fields(name)) for name, q in design.questions.items()})
    answered = set(parts.loc[whole, "question"])
    questions = {
        name: _question(name, each)
        for name, each in design.questions.items()
        if each.type != "guess" and name in answered
    }
    if not questions:
        fix = "Import more of the readers' files, and settle the conflicts that the import names."
        raise InputError("the table holds no score that can be used", fix, locate(table))
    notes = [*_missing(table, about), *_washout(used, design.washout_days)]
    if partial := int((~whole).sum()):
        notes.append(f"Without a score for every segment there is no summed score: {counted(partial, 'reading')}.")
    notes += [_guesses(parts[parts["question"] == name]) for name in sorted(answered - set(questions))]
    rows = parts[whole & parts["question"].isin(questions)].drop(columns="parts").reset_index(drop=True)
    scripted = bool(table["scripted"].any())
    return Readings(rows, questions, scripted, about.simulated, [*notes, *about.notes], procedure=about.procedure)


def _check(used: pd.DataFrame, about: About) -> None:
    """The table may have been edited since the import."""
    valid = {
        pair
        for name, each in about.design.questions.items()
        for pair in product([name], _question(name, each).levels if each.type == "preference" else each.answers)
    }
    for row, *pair in used[["question", "rating"]].drop_duplicates().itertuples():
        if tuple(pair) not in valid:
            raise InputError("the rating is not on its question's scale", "Correct it.", locate(used, row, "rating"))
    for row in used.index[used.duplicated([*READING, "repeat", "field"]) | (used["round"] == 0)][:1]:
        cause = "the row rates a practice case, or something that another row rates too"
        raise InputError(cause, "Empty its rating.", locate(used, row))


def _question(name: str, question: asked.Question) -> Question:
    levels = tuple(map(float, question.answers))
    if question.type == "segments":
        sums = np.arange(len(asked.SEGMENT_NAMES) * levels[-1] + 1)
        return Question(name, "score", tuple(sums.tolist()), threshold=ABNORMAL_FROM["summed_score"])
    if question.type == "preference":
        levels = tuple(level - (len(levels) + 1) / 2 for level in levels)
        return Question(name, "preference", levels, "higher")
    labels = dict(zip(levels, question.labels, strict=True))
    if question.type == "finding":
        return Question(name, "finding", levels, threshold=question.positive_from, labels=labels)
    return Question(name, "rating", levels, "higher", labels=labels)


def _missing(table: pd.DataFrame, about: About) -> Iterator[str]:
    used, expected = table["rating"].notna(), sum(about.asked.values())
    if used.sum() < expected:
        silent = len(about.asked.keys() - set(table.loc[used, "reader"]))
        yield f"Of {expected} answers asked for, {used.sum()} can be used." + (
            f" None came from {counted(silent, 'reader')}." * bool(silent)
        )
    unsettled = table[~used.groupby([table["code"], table["field"]]).transform("any")]
    for status, what in (("invalid", "was not valid"), ("conflict", "was given twice, differently")):
        if count := len(unsettled[unsettled["status"] == status].drop_duplicates(["code", "field"])):
            yield f"Left out because the answer {what}: {counted(count, 'score')}."
    if overruled := int(
        ((table["priority"] > 0) & used)
        .groupby([table["code"], table["field"]])
        .transform("any")[table["status"] == "replaced"]
        .sum()
    ):
        yield f"A file that was preferred at import overruled {counted(overruled, 'other answer')}."


def _washout(used: pd.DataFrame, planned: int) -> Iterator[str]:
    """Only the viewer records when a case was opened."""
    reads = used[(used["opened"] != "") & (used["against"] == "")].drop_duplicates("code")
    reads = reads.assign(opened=pd.to_datetime(reads["opened"], utc=True, errors="coerce", format="ISO8601"))
    gaps = reads.sort_values("opened").groupby(["reader", "case"])["opened"].diff().dropna().dt.total_seconds()
    if early := int(((days := gaps / 86400).round() < planned).sum()):
        yield (
            f"Readers saw a case again before the planned washout of {counted(planned, 'day')} in {early} of "
            f"{counted(len(days), 'reading')}, the soonest after {days.min():.1f} days, and may have remembered it."
        )


def _guesses(rows: pd.DataFrame) -> str:
    """The answers 1 and 3 are for the reference and for another arm."""
    rows = rows[~rows["repeat"]]
    is_reference = rows["modality"] == REFERENCE
    groups = {"the reference": rows[is_reference], "other arms": rows[~is_reference]}
    counts = [f"{(each['rating'] == 3).sum()} of {len(each)} readings of {name}" for name, each in groups.items()]
    unsure = (rows["rating"] == 2).sum()
    guessed = f"readers took {' and '.join(counts)} for images under test"
    return f"As a check on blinding, {guessed}; in {unsure} they could not tell."
