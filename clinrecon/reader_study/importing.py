"""``clinrecon readers import``: what readers sent back, added to one table of scores."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.files import write_text
from clinrecon.io.tables import locate, read_table, write_table
from clinrecon.reader_study.answers import Answer, read_answers, returned_files
from clinrecon.reader_study.key import Key
from clinrecon.reader_study.reconcile import Score, merged, reconcile
from clinrecon.reader_study.score_table import ABOUT_SUFFIX, About, answers_in, is_imported, to_table, typed


@dataclass(frozen=True, eq=False)
class Imported:
    """The table as it now stands, with all earlier imports.

    Attributes:
        progress: By reader, the answers in use and those expected.
        problems: A line for each file that could not be read, each invalid score in these files, and each conflict.
        run: The run directory that the images came from.
    """

    path: Path
    table: pd.DataFrame
    progress: dict[str, tuple[int, int]]
    problems: list[str]
    run: Path


def import_scores(
    files: Iterable[Path], *, key: Path, out: Path | None = None, prefer: Sequence[Path] = (), scripted: bool = False
) -> Imported:
    """Add viewer files and score sheets, or folders of them, to a table. No answer is ever taken out of it.

    Args:
        out: A CSV file, or a folder for ``scores.csv``. By default the table lies beside the key.
        prefer: Files whose answers overrule those that differ.
        scripted: Declares that a program gave these answers.
    """
    loaded = Key.load(key)
    path = _destination(out, key)
    answers, unread = _earlier(path, loaded), []
    known = len(answers)
    priority = 1 + max((each.priority for each in answers), default=0)
    preferred = {each.resolve() for each in returned_files(prefer)}
    own = {key.resolve(), path.resolve(), path.with_suffix(ABOUT_SUFFIX).resolve()}
    found = {each.resolve(): each for each in returned_files([*files, *prefer]) if each.resolve() not in own}
    for resolved, file in found.items():
        try:
            answers += [
                replace(each, scripted=scripted or each.scripted, priority=priority * (resolved in preferred))
                for each in read_answers(file, loaded)
            ]
        except InputError as error:
            unread.append(error)
    if unread and (len(unread) == len(found) or not answers):
        raise unread[0]
    if not answers or not found:
        raise InputError("these files hold no answers", "Give the viewer's saved files, or filled-in score sheets.")
    order = {item.code: number for number, item in enumerate(loaded.items)}
    scores = reconcile(sorted(merged(answers), key=lambda each: order.get(each.code, len(order))), loaded)
    table, about = to_table(scores, loaded), About.of(loaded)
    write_text(path.with_suffix(ABOUT_SUFFIX), about.model_dump_json(indent=1))
    write_table(path, table)
    used = Counter(score.item.reader for score in scores if score.item and score.status == "used")
    progress = {reader: (used[reader], asked) for reader, asked in about.asked.items()}
    sent = {(each.code, each.field) for each in answers[known:]}
    named = [each for each in scores if each.status == "conflict" or (each.answer.code, each.answer.field) in sent]
    problems = [f"Not read: {error}" for error in unread] + [_named(score) for score in named if score.problem]
    return Imported(path, table, progress, problems, Path(loaded.run))


def _destination(out: Path | None, key: Path) -> Path:
    if out is None:
        return key.with_name(f"{key.stem}_scores.csv")
    if out.suffix.lower() == ".csv":
        return out
    if out.is_file() or out.suffix.lower() in (".xlsx", ".tsv", ".json"):
        raise InputError("the scores are written as CSV", "Give --out a folder, or a name that ends in .csv.", out)
    return out / "scores.csv"


def _earlier(path: Path, key: Key) -> list[Answer]:
    """The answers that the table already holds. Anything else there would be lost, and is refused."""
    if not path.exists():
        return []
    text = read_table(path, expect=["reader"])
    if not is_imported(text) or set(text["export"]) != {key.export}:
        raise InputError("this is no table of this export's scores, and would be lost", "Choose another --out.", path)
    table = typed(text)
    answers = answers_in(table)
    fresh = to_table(reconcile(answers, key), key).set_axis(table.index)
    edited = [fresh[name].astype(float).fillna(-99) != table[name].fillna(-99) for name in ("rating", "truth")]
    for row in table.index[edited[0] | edited[1] | bool(set(text.columns) - set(table.columns))][:1]:
        fix = "Choose another --out. To correct a score, correct the reader's file and import it with --prefer."
        raise InputError("the table was edited, and the change would be lost", fix, locate(text, row))
    return answers


def _named(score: Score) -> str:
    answer, reader = score.answer, f"reader {score.item.reader}, " if score.item else ""
    place = f"{reader}code {answer.code!r}, {answer.field!r}"
    return f"{score.status.capitalize()}: {answer.source}: {place} is {answer.given!r}: {score.problem}."
