"""Every comparison of a reader study, with its verdict."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike
from typing import get_args

import numpy as np

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.metrics import Direction
from clinrecon.core.record import REFERENCE
from clinrecon.core.text import counted
from clinrecon.core.volume import Array
from clinrecon.stats.comparison import Comparison, against_margin
from clinrecon.stats.families import adjust_differences, adjust_margins
from clinrecon.stats.readers.figures import Figures, Merit, eligible, figures, merits
from clinrecon.stats.readers.inference import difference_test
from clinrecon.stats.readers.readings import Arm, Grid, Readings
from clinrecon.stats.readers.settings import ReaderAnalysis
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.user_table import respelled
from clinrecon.stats.verdicts import ACCEPTED, IDENTICAL, INCONCLUSIVE, WITHHELD, statistical_verdict

SCRIPTED = "Scripted scores, not human readings"


@dataclass(frozen=True, eq=False)
class Contrast:
    """A row of ``comparisons.csv`` with what it was computed from. ``figures`` is ``None`` if too little was read."""

    row: Comparison
    grid: Grid
    arms: tuple[Arm, Arm]
    figures: Figures | None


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
    readings = _with_settings(readings, settings, where)
    reference = _reference(readings, settings, where)
    known = [*get_args(Merit), *readings.questions]
    margins = {respelled(name, known): margin for name, margin in settings.margins.items()}
    contrasts = [
        _compare(grid, merit, arms, margins.get(_margin_name(grid, merit, margins)), settings.alpha)
        for grid in readings.grids
        for merit in merits(grid)
        for arms in _pairs(grid, reference)
    ]
    rows = _adjusted([each.row for each in contrasts], settings)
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


def _with_settings(readings: Readings, settings: ReaderAnalysis, where: str | PathLike[str]) -> Readings:
    questions = dict(readings.questions)
    for field, given in (("threshold", settings.thresholds), ("better", settings.better)):
        for spelt, value in given.items():
            if (name := respelled(spelt, questions)) not in questions:
                raise InputError(f"no scores answer a question '{name}'", suggest(name, questions), where)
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


def _pairs(grid: Grid, reference: str) -> Iterator[tuple[Arm, Arm]]:
    if grid.question.kind == "preference":
        return ((arm, Arm(arm.condition, arm.against)) for arm in grid.first)
    return grid.pairs(reference)


def _ratings(grid: Grid, arms: tuple[Arm, Arm]) -> tuple[Array, Array]:
    """A preference is already a difference, so its other arm is nought."""
    first = grid.first[arms[0]]
    return first, 0 * first if arms[0].against else grid.first[arms[1]]


def _compare(grid: Grid, merit: Merit, arms: tuple[Arm, Arm], margin: float | None, alpha: float) -> Contrast:
    ratings, question = _ratings(grid, arms), grid.question
    found = figures(grid, merit, *ratings)
    directions: dict[Merit, Direction] = {"rating": question.better, "interchangeability": "lower"}
    read = ~np.isnan(ratings) & eligible(grid, merit)
    n, everyone = found.count if found else 0, len(np.unique(grid.subjects[read.any(axis=(0, 1))]))
    row = Comparison(
        *(arms[0].condition, question.name, merit, arms[0].method, arms[1].method),
        test="orh_fixed_readers" if found and found.fixed else "orh",
        n=n,
        n_missing=everyone - n,
        stratum=grid.stratum,
        family=f"readers {merit}",
        better=directions.get(merit, "higher"),
        margin=margin,
    )
    if unpaired := int((read[0] != read[1]).sum()):
        row = row.noting(f"Left out for want of the same reader's other reading: {counted(unpaired, 'reading')}.")
    if found is None:
        return Contrast(row.noting("No reader read enough subjects under both arms."), grid, arms, None)
    if short := int(read.any(axis=(0, 2)).sum()) - len(found.readers):
        row = row.noting(f"Left out for having read too few subjects: {counted(short, 'reader')}.")
    if found.fixed:
        row = row.noting(f"With {counted(len(found.readers), 'reader')}, the result says nothing of other readers.")
    test, widened = difference_test(found)
    if widened:
        row = row.noting("The subjects hardly vary in this difference, so the interval allows for rare ones who would.")
    (low, high), same = test.interval(1 - alpha), np.array_equal(found.values[0], found.values[1], equal_nan=True)
    row = replace(row, estimate=test.estimate, ci_low=low, ci_high=high, p=test.p, df=test.df)
    row = replace(row, statistic=test.df and test.statistic**2, constant=same)
    return Contrast(against_margin(row, test, alpha), grid, arms, found)


def _adjusted(rows: list[Comparison], settings: ReaderAnalysis) -> list[Comparison]:
    """Differences form a family for each metric, and all tests against a margin form one."""
    common, adjusted = AnalysisSettings(alpha=settings.alpha, correction=settings.correction), dict(enumerate(rows))
    families = defaultdict(list)
    for index, row in enumerate(rows):
        if row.p is not None:
            families[adjust_differences, row.family].append(index)
        if row.p_margin is not None:
            families[adjust_margins, ""].append(index)
    for (adjust, _), members in families.items():
        adjusted.update(zip(members, adjust([adjusted[index] for index in members], common), strict=True))
    return list(adjusted.values())


def _judge(row: Comparison, arms: tuple[Arm, Arm], readings: Readings, alpha: float) -> Comparison:
    if reasons := dict.fromkeys(filter(None, (readings.withheld.get(arm[:2]) for arm in arms))):
        return replace(row, verdict=WITHHELD).noting(" ".join(reasons))
    verdict = statistical_verdict(row, alpha)
    unadjusted = replace(row, p_adjusted=row.p, p_margin_adjusted=row.p_margin, p_beyond_adjusted=row.p_beyond)
    if verdict != statistical_verdict(unadjusted, alpha):
        row = row.noting("The interval alone would decide, but not once the other comparisons are allowed for.")
    if failed := readings.failed.get(arms[0][:2]):
        row = row.noting(f"{row.method} failed on {counted(failed, 'unread case')}, so no verdict can favour it.")
        verdict = INCONCLUSIVE if verdict in (*ACCEPTED, "better", IDENTICAL) else verdict
    return replace(row, verdict=verdict)
