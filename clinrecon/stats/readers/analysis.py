"""Every comparison of a reader study, with its verdict."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import get_args

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.record import REFERENCE
from clinrecon.core.text import counted
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.families import adjust_families
from clinrecon.stats.readers.contrast import Contrast, contrast, pairs
from clinrecon.stats.readers.figures import Merit, merits
from clinrecon.stats.readers.readings import Arm, Grid, Readings
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.user_table import respelled
from clinrecon.stats.verdicts import ACCEPTED, IDENTICAL, INCONCLUSIVE, WITHHELD, statistical_verdict

SCRIPTED = "Scripted scores, not human readings"


@dataclass(frozen=True, eq=False)
class ReaderResults:
    """A reader study with its comparisons.

    Attributes:
        readings: With the questions as the settings changed them.
        methods: The reference first.
        notes: What a reader of the report should know about the settings.
    """

    readings: Readings
    settings: ReaderAnalysis
    methods: list[str]
    contrasts: list[Contrast]
    notes: list[str]

    @property
    def reference(self) -> str:
        return self.methods[0]

    @property
    def comparisons(self) -> list[Comparison]:
        """The rows for ``comparisons.csv``, each of which says if its scores were scripted."""
        return [each.row.noting(f"{SCRIPTED}." * self.readings.scripted) for each in self.contrasts]

    def of(self, *metrics: Merit) -> list[Contrast]:
        return [each for each in self.contrasts if each.row.metric in metrics]


def analyse_readings(readings: Readings, settings: ReaderAnalysis, where: str | PathLike[str] = "") -> ReaderResults:
    """Compare each method with the reference on every question. ``where`` is the table, for messages."""
    readings = _with_settings(readings, settings)
    reference = _reference(readings, settings, where)
    known = [*get_args(Merit), *readings.questions]
    margins = {respelled(name, known): margin for name, margin in settings.margins.items()}
    contrasts = [
        contrast(grid, merit, arms, margins.get(_margin_name(grid, merit, margins)), settings.alpha)
        for grid in readings.grids
        for merit in merits(grid)
        for arms in pairs(grid, reference)
    ]
    family = AnalysisSettings(alpha=settings.alpha, correction=settings.correction)
    rows = adjust_families([each.row for each in contrasts], family)
    judged = [
        replace(each, row=_judge(row, each.arms, readings, settings.alpha))
        for each, row in zip(contrasts, rows, strict=True)
    ]
    used = {_margin_name(each.grid, each.row.metric, margins) for each in contrasts}
    notes = [f"The margin for '{name}' applies to no comparison." for name in margins if name not in used]
    compared = {(each.grid, each.arms[0]) for each in contrasts}
    notes += [
        f"{' '.join(filter(None, arm))} has no readings of the reference to be compared with on {grid.question.name}."
        for grid in readings.grids
        for arm in grid.first
        if arm.method != reference and (grid, arm) not in compared
    ]
    methods = list(dict.fromkeys([reference, *readings.names("modality")]))
    return ReaderResults(readings, settings, methods, judged, notes)


def _margin_name(grid: Grid, merit: str, margins: dict[str, float]) -> str:
    return grid.question.name if merit == "rating" and grid.question.name in margins else merit


def _with_settings(readings: Readings, settings: ReaderAnalysis) -> Readings:
    """A design may have declared settings for a question that nobody has answered yet."""
    questions = dict(readings.questions)
    for field, given in (("threshold", settings.thresholds), ("better", settings.better)):
        for spelt, value in given.items():
            if (name := respelled(spelt, questions)) not in questions:
                continue
            question = questions[name] = replace(questions[name], **{field: value})  # type: ignore[arg-type]
            if field == "better" and value != "neither" and question.kind == "finding":
                questions[name] = replace(question, kind="rating")
    return replace(readings, questions=questions)


def _reference(readings: Readings, settings: ReaderAnalysis, where: str | PathLike[str]) -> str:
    methods = list(dict.fromkeys(filter(None, [*readings.names("modality"), *readings.names("against")])))
    if (name := respelled(settings.reference or REFERENCE, methods)) in methods:
        return name
    if settings.reference:
        raise InputError(f"there is no modality '{name}' to serve as the reference", suggest(name, methods), where)
    if settings.margins and len(methods) > 1:
        cause = "a margin needs a reference, and no modality has that name"
        raise InputError(cause, f"Name it with --reference. {suggest('', methods)}", where)
    return methods[0]


def _judge(row: Comparison, arms: tuple[Arm, Arm], readings: Readings, alpha: float) -> Comparison:
    if reasons := dict.fromkeys(filter(None, (readings.withheld.get(arm[:2]) for arm in arms))):
        return row.but(verdict=WITHHELD).noting(" ".join(reasons))
    verdict = statistical_verdict(row, alpha)
    unadjusted = row.but(p_adjusted=row.p, p_margin_adjusted=row.p_margin, p_beyond_adjusted=row.p_beyond)
    if verdict != statistical_verdict(unadjusted, alpha):
        row = row.noting("The interval alone would decide, but not once the other comparisons are allowed for.")
    if failed := readings.failed.get(arms[0][:2]):
        row = row.noting(f"{row.method} failed on {counted(failed, 'unread case')}, so no verdict can favour it.")
        verdict = INCONCLUSIVE if verdict in (*ACCEPTED, "better", IDENTICAL) else verdict
    return row.but(verdict=verdict)
