"""The reader study's sections, put together as a report of their own or joined to that of the run."""

from collections.abc import Sequence
from dataclasses import replace

from clinrecon import __version__
from clinrecon.core.record import AnalysisRecord
from clinrecon.core.text import counted
from clinrecon.report.caveats import caveats, changes
from clinrecon.report.context import Context
from clinrecon.report.model import Block, Items, Report, Section
from clinrecon.report.readers import summary
from clinrecon.report.readers.accuracy import accuracy
from clinrecon.report.readers.agreement import agreement
from clinrecon.report.readers.comparisons import comparisons, forest_plot
from clinrecon.report.readers.methods import reader_methods, readings
from clinrecon.report.readers.planning import planning
from clinrecon.report.readers.ratings import ratings
from clinrecon.report.references import References
from clinrecon.report.wording import DOT, tone
from clinrecon.stats.readers.analysis import SCRIPTED, ReaderResults
from clinrecon.stats.readers.store import DatedAnalysis

_PARTS = {
    "Comparisons": (comparisons, readings),
    "Diagnostic accuracy": (accuracy,),
    "Ratings": (ratings,),
    "Agreement": (agreement,),
    "Planning": (planning,),
}


def with_history(results: ReaderResults, analyses: Sequence[DatedAnalysis]) -> ReaderResults:
    """``results`` with a note on each change to the settings."""
    history = [AnalysisRecord(date=str(each.date), settings=each.settings.model_dump(mode="json")) for each in analyses]
    notes = [text.replace("the first run", "it was first laid down") for text in changes(history)]
    return replace(results, notes=[*notes, *results.notes])


def verdict_blocks(results: ReaderResults, more: Sequence[str] = ()) -> list[Block]:
    """The verdict and its caveats, with ``more`` of those."""
    notes = list(dict.fromkeys([*summary.caveats(results), *more]))
    return [summary.statement(results), *[Items(notes, "Read this with the verdict")] * bool(notes)]


def _opening(results: ReaderResults, more: Sequence[str] = ()) -> list[Block]:
    verdict, *notes = verdict_blocks(results, more)
    return [verdict, *forest_plot(results), *notes]


def _sections(results: ReaderResults) -> list[Section]:
    return [Section(title, [block for part in parts for block in part(results)]) for title, parts in _PARTS.items()]


def _marks(results: ReaderResults) -> list[str]:
    return [SCRIPTED] * results.readings.scripted


def reader_report(results: ReaderResults, title: str, date: str) -> Report:
    table = results.readings.table
    facts = [counted(table[name].nunique(), name) for name in ("reader", "subject")]
    marks = ["Simulated phantoms, not patients"] * results.readings.simulated + _marks(results)
    references = References()
    methods = Section("Methods", [*reader_methods(results, references), *references.blocks()])
    sections = [Section("Verdict", _opening(results)), *(each for each in _sections(results) if each.blocks), methods]
    return Report(title, DOT.join([*facts, date]), marks, f"clinrecon {__version__}{DOT}Research use only", sections)


def reader_study(context: Context) -> Section:
    """The section of a run's report. Where the run measured nothing, the verdict is on page one instead."""
    if (results := context.readers) is None:
        return Section("Reader study")
    # In the run's order, each method keeps its colour.
    results = replace(
        results, methods=list(dict.fromkeys([results.reference, *context.study.methods, *results.methods]))
    )
    blocks = [block for section in _sections(results) for block in section.blocks]
    return Section("Reader study", [*(_opening(results) if context.analysis.comparisons else []), *blocks])


def joined(report: Report, context: Context) -> Report:
    """A run's report with the readers' verdict on page one, and their marks on every page."""
    if (results := context.readers) is None:
        return report
    first, *rest = report.sections
    verdict = summary.statement(results)
    harm = f" {verdict.text}" * any(tone(row) == "bad" for row in results.comparisons)
    pointer = Items([f"{verdict.headline}.{harm} See Reader study."], "Readers")
    blocks = [first.blocks[0], pointer, *first.blocks[1:]]
    if not context.analysis.comparisons:
        blocks = _opening(results, caveats(context))
    return replace(report, marks=[*report.marks, *_marks(results)], sections=[Section(first.title, blocks), *rest])
