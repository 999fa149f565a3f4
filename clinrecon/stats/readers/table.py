"""Any table with the columns ``reader, modality, case, rating`` and perhaps ``truth``, made into readings."""

import math

import numpy as np
import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.text import counted
from clinrecon.io.numbers import Decimal, as_number, is_missing
from clinrecon.io.tables import find_column, fold, locate, require_column, to_numbers
from clinrecon.stats.readers.readings import MOST_LEVELS, READING, Question, Readings
from clinrecon.stats.settings import STRATA
from clinrecon.stats.user_table import one_spelling, require_printable

READER = ("reader", "reader_id", "rater", "observer", "radiologist")
_SUBJECT = ("subject", "subject_id", "patient", "patient_id", "participant")
_NEEDED = {
    "reader": READER,
    "modality": ("modality", "modality_id", "method", "treatment", "arm"),
    "case": ("case", "case_id", "scan", "scan_id", "image", "image_id", *_SUBJECT),
}
_OPTIONAL = {"subject": _SUBJECT, "condition": ("condition",), "question": ("question", "criterion")}
_RATING = ("rating", "score", "value", "answer")
_TRUTH = ("truth", "ground_truth", "true_status", "gold_standard", "reference_standard", "disease", "diseased")
_WORDS = dict.fromkeys(
    ("yes", "y", "true", "positive", "pos", "present", "diseased", "disease", "abnormal", "defect"), 1.0
) | dict.fromkeys(("no", "n", "false", "negative", "neg", "absent", "nondiseased", "healthy", "normal"), 0.0)


def as_flag(cell: str) -> bool | None:
    """``cell`` as 1 or 0, or a word for either; ``None`` for anything else."""
    value = _WORDS.get(fold(cell), as_number(cell))
    return bool(value) if value in (0, 1) else None


def yes_or_no(table: pd.DataFrame, column: str | None) -> "pd.Series[float]":
    """A column of 1 and 0, or words for them, with NaN where it is empty or absent."""
    if column is None:
        return pd.Series(math.nan, table.index)
    meanings = {}
    for row, cell in table[column].drop_duplicates().items():
        meanings[cell] = as_flag(cell)
        if meanings[cell] is None and not is_missing(cell):
            fix = f"It reads '{cell}'. Write 1 or 0, or leave the cell empty."
            raise InputError("a value is neither yes nor no", fix, locate(table, row, column))
    return table[column].map(meanings).astype(float)


def plain_readings(table: pd.DataFrame, *, decimal: Decimal | None = None) -> Readings:
    """From the text that ``read_table`` gives. ``decimal`` is the decimal mark, where the table leaves it open."""
    columns = {role: require_column(table, *names) for role, names in _NEEDED.items()}
    columns |= {role: column for role, names in _OPTIONAL.items() if (column := find_column(table, *names))}
    labels = table[columns["reader"]] + table[columns["modality"]] + table[columns["case"]]
    table = table[~labels.str.lower().str.strip(" :").isin(["total", "sum", "mean", "average"])]
    rows = pd.DataFrame({role: one_spelling(table[column]) for role, column in columns.items()})
    states = [table[column].str.lower() for name in ("stratum", *STRATA) if (column := find_column(table, name))]
    rows["stratum"] = [" ".join(filter(None, each)) for each in zip(*states, strict=True)] if states else ""
    rows["rating"] = _ratings(table, require_column(table, *_RATING), decimal)
    rows["truth"] = yes_or_no(table, find_column(table, *_TRUTH))
    rows = rows.assign(**{role: "" for role in (*_OPTIONAL, "against") if role not in rows}, seconds=math.nan)
    for role in [role for role in columns if role != "condition"]:
        for row in rows.index[(rows[role] == "") & rows["rating"].notna()][:1]:
            raise InputError(f"a rating has no {role}", "Fill in every row, or delete it.", locate(table, row))
    require_printable(rows[["modality", "condition", "question", "stratum"]], table)
    if columns.get("subject", columns["case"]) == columns["case"]:
        rows["subject"] = rows["case"]
    elif rows["modality"].nunique() > 1 == rows.groupby(["subject", "case"])["modality"].nunique().max():
        rows["case"] = rows["subject"]  # Names that no two modalities share are those of files, and cannot pair.
    else:
        rows["case"] = rows["subject"] + " / " + rows["case"]
    rows["truth"] = _one_truth(rows, table)
    blank = int(rows["rating"].isna().sum())
    if (rows := rows[rows["rating"].notna()]).empty:
        raise InputError("the table holds no ratings", "Add a row per reader, modality and case.", locate(table))
    rows["question"] = rows["question"].replace("", "finding" if rows["truth"].notna().any() else "rating")
    rows, notes = _repeats(rows, table)
    notes += [f"{counted(blank, 'row')} of the table held no rating."] * bool(blank)
    questions = {str(name): _question(str(name), each) for name, each in rows.groupby("question")}
    scripted = bool((yes_or_no(table, find_column(table, "scripted")) == 1).any())
    return Readings(rows.reset_index(drop=True), questions, scripted=scripted, notes=notes)


def _ratings(table: pd.DataFrame, column: str, decimal: Decimal | None) -> "pd.Series[float]":
    if all(is_missing(cell) or fold(cell) in _WORDS for cell in table[column].unique()):
        return yes_or_no(table, column)
    ratings = to_numbers(table, column, decimal=decimal)
    for row in ratings.index[np.isinf(ratings)][:1]:
        raise InputError("a rating is infinite", "Write a number, or leave it empty.", locate(table, row, column))
    return ratings


def _one_truth(rows: pd.DataFrame, table: pd.DataFrame) -> "pd.Series[float]":
    """A case's truth, wherever it is stated, on all of its rows."""
    truth = rows.groupby(["question", "stratum", "case"])["truth"].transform("first")
    for row in rows.index[(truth - rows["truth"]).abs() > 0][:1]:
        fix = "Correct it. If diseased and normal cases are numbered apart, give each case a name of its own."
        raise InputError("the truth differs from that on an earlier row of this case", fix, locate(table, row))
    return truth


def _repeats(rows: pd.DataFrame, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Mark second readings, and count once a row that stands twice."""
    column = find_column(table, "repeat", "replicate", "reading")
    turns = table[column].map(lambda cell: _WORDS.get(fold(cell), as_number(cell) or 0)) if column else 0
    rows = rows.assign(turn=turns if column is None else pd.Series(turns).loc[rows.index])
    doubled = rows.duplicated([*READING, "turn", "rating"])
    rows = rows[~doubled]
    for row in rows.index[rows.duplicated([*READING, "turn"])][:1]:
        earlier = rows.index[(rows[[*READING, "turn"]] == rows.loc[row, [*READING, "turn"]]).all(axis=1)][0]
        raise InputError(
            f"the reader gave this case and modality another rating on row {earlier}",
            "Delete one, or tell them apart in a column named 'repeat', 'question', 'condition' or 'state'. "
            "For several parts of one patient, name the part in 'case' and the patient in 'subject'.",
            locate(table, row),
        )
    order = rows.groupby(READING)["turn"].rank()
    counts = {
        "repeated another exactly, and counted once": doubled.sum(),
        "held a third reading or later, which is not used": (order > 2).sum(),
    }
    notes = [f"{counted(int(count), 'row')} of the table {what}." for what, count in counts.items() if count]
    return rows.assign(repeat=order == 2)[order <= 2].drop(columns="turn"), notes


def _question(name: str, rows: pd.DataFrame) -> Question:
    """A short scale of whole numbers is taken to be complete and, given the truth, to be split at its middle."""
    levels = np.unique(rows["rating"])
    short = (levels == levels.round()).all() and np.ptp(levels) < MOST_LEVELS
    if short:
        levels = np.arange(levels[0], levels[-1] + 1)
    threshold = math.ceil(levels.mean()) if short and len(levels) > 1 and rows["truth"].notna().any() else None
    assumed = threshold is not None and len(levels) > 2
    return Question(name, "finding", tuple(levels.tolist()), threshold=threshold, assumed=assumed)
