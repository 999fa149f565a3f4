"""A design's questions and margins, held against the run before anyone reads."""

from collections.abc import Iterable, Sequence
from typing import get_args

from clinrecon.core.errors import InputError, respell, suggest
from clinrecon.core.record import CaseRecord
from clinrecon.reader_study.design import Design
from clinrecon.reader_study.key import Arm
from clinrecon.reader_study.questions import BUILT_IN, Question
from clinrecon.stats.readers.figures import Merit
from clinrecon.stats.readers.table import as_flag
from clinrecon.stats.user_table import respelled

_DIAGNOSIS = "diagnosis"


def fitted_questions(
    design: Design,
    groups: Sequence[tuple[CaseRecord, ...]],
    arms: Sequence[Arm],
    regions: Iterable[str],
    *,
    spect: bool,
) -> dict[str, Question]:
    """The design's questions or else the usual ones, each with its source of truth.

    Args:
        groups: The scans that are shown together.
        regions: Those that the cohort's labels mark.
    """
    scans, rested = [group[0] for group in groups], any(len(group) > 1 for group in groups)
    diagnoses = {as_flag(value) for scan in scans if (value := scan.attributes.get(_DIAGNOSIS))}
    diagnosed = bool(diagnoses) and None not in diagnoses
    own = ["defect", "segments", *["rest_segments"] * rested] if spect else ["abnormality"] * diagnosed
    usual = {name: Question(**BUILT_IN[name]) for name in ["quality", "artefacts", *own, "confidence"]}
    sources = dict.fromkeys([*(name for scan in scans for name in scan.attributes), *regions])
    questions = {}
    for name, question in (design.questions or usual).items():
        where, fix = f"reader_study.questions.{name}", "Remove the question."
        if question.type == "segments" and not (rested if question.at_rest else spect):
            raise InputError(f"{where} needs {'paired stress and rest' if spect else 'SPECT'} scans", fix)
        if question.type in ("preference", "guess") and len(arms) < 2:
            raise InputError(f"{where} needs a method beside the reference", fix)
        truth = question.truth or _DIAGNOSIS * (diagnosed and question.type == "finding" and name in BUILT_IN)
        if truth and (truth := respell(truth, sources)) not in sources:
            cause = f"{where}.truth is '{truth}', which is neither a column of the cohort nor a labelled region"
            raise InputError(cause, suggest(truth, sources) or "Add such a column to the manifest.")
        questions[name] = question.model_copy(update={"truth": truth})
    return questions


def listed_truth(scan: CaseRecord, questions: dict[str, Question]) -> dict[str, bool]:
    """By question, what the cohort's columns say of ``scan``."""
    truth = {}
    for name, question in questions.items():
        if value := scan.attributes.get(question.truth, "").strip():
            if (present := as_flag(value)) is None:
                cause = f"the column '{question.truth}' holds '{value}', which says neither present nor absent"
                raise InputError(cause, "Write yes or no, and run the study again.", f"case {scan.name}")
            truth[name] = present
    return truth


def check_analysis(design: Design, arms: Sequence[Arm]) -> None:
    """A misspelt margin that came to light after the reading could no longer be declared beforehand."""
    analysis, questions = design.analysis, list(design.questions)
    for key, names, known in (
        ("margins", list(analysis.margins), [*questions, *get_args(Merit)]),
        ("thresholds", list(analysis.thresholds), questions),
        ("better", list(analysis.better), questions),
        ("reference", [analysis.reference] if analysis.reference else [], [arm.method for arm in arms]),
    ):
        for name in names:
            if respelled(name, known) not in known:
                cause = f"reader_study.analysis.{key} names '{name}', which this study does not have"
                raise InputError(cause, suggest(name, known))
