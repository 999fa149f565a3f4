"""From a run directory to its statistics and its report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic
from clinrecon.core.record import AnalysisRecord, RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.tables import write_table
from clinrecon.report.context import Context
from clinrecon.report.export import export
from clinrecon.report.model import Block, Items, Report, Verdict
from clinrecon.report.outline import compose
from clinrecon.report.readers.document import joined, reader_report, with_history
from clinrecon.report.render import html_parts, to_pdf
from clinrecon.report.wording import sentence
from clinrecon.stats.analysis import analyse
from clinrecon.stats.comparison import Comparison, to_frame
from clinrecon.stats.readers.analysis import ReaderResults, analyse_readings
from clinrecon.stats.readers.imrmc import write_imrmc
from clinrecon.stats.readers.store import ReadingsRecord, load_readings
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study

_CODED = ["subject", "case", "stratum", "condition", "method", "target", "metric", "value", "note", "failed"]


@dataclass(frozen=True, eq=False)
class ReportResult:
    """What a report concluded, and where it lies.

    Attributes:
        verdict: In plain language: a headline, a paragraph and the caveats, on lines of their own.
        comparisons: As in ``comparisons.csv``.
        readers: The analysis of the readers' scores, if the directory holds any.
    """

    verdict: str
    comparisons: pd.DataFrame
    html: Path
    pdf: Path
    readers: ReaderResults | None = None


def last_analysis(run: RunDirectory, record: RunRecord) -> AnalysisSettings | None:
    """The settings in force in a run directory, if it was ever analysed."""
    try:
        return AnalysisSettings.model_validate(record.analyses[-1].settings) if record.analyses else None
    except ValidationError:
        raise InputError("the stored analysis settings are not valid", "Run the study again.", run.record) from None


def write_report(
    root: Path, analysis: AnalysisSettings | None = None, *, templates: Path | None = None
) -> ReportResult:
    """Analyse a run directory, and write its comparisons, reports, tables and figures.

    Args:
        analysis: By default, the settings last used there. Others join the history that the report shows.
        templates: A folder whose files take the place of the bundled templates of the same name.
    """
    run = RunDirectory(root)
    record = run.read_record()
    readers, date = _readers(run) if record.command == "readers" or run.readings_record.exists() else (None, "")
    if readers and record.command == "readers":
        if analysis not in (None, AnalysisSettings()):
            fix = "Run 'clinrecon readers analyse' again with other options."
            raise InputError("a reader study does not take these settings", fix, root)
        report = reader_report(readers, record.name, date)
        return _publish(run, report, readers.comparisons, readers.readings.coded(), readers, templates)
    last = last_analysis(run, record)
    settings = analysis or last or AnalysisSettings()
    if settings != last:
        date = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        entry = AnalysisRecord(date=date, settings=settings.model_dump(mode="json"))
        record = record.model_copy(update={"analyses": [*record.analyses, entry]})
    study = Study.read(run, record, settings)
    if settings != last:
        study.check()
    context = Context(run, analyse(study), readers)
    comparisons = [*context.analysis.comparisons, *(readers.comparisons if readers else ())]
    report = joined(compose(context), context)
    result = _publish(
        run, report, comparisons, study.rows[_CODED], readers, templates, record if settings != last else None
    )
    return replace(result, verdict=f"{record.banner}\n{result.verdict}".strip())


def _readers(run: RunDirectory) -> tuple[ReaderResults, str]:
    """The analysis of the readings that the directory holds, and the date of its settings."""
    record = ReadingsRecord.load(run.readings_record)
    last = record.analyses[-1]
    results = analyse_readings(load_readings(run, record), last.settings, run.readings)
    return with_history(results, record.analyses), f"{last.date:%Y-%m-%d}"


def _publish(
    run: RunDirectory,
    report: Report,
    comparisons: list[Comparison],
    coded: pd.DataFrame,
    readers: ReaderResults | None,
    templates: Path | None,
    record: RunRecord | None = None,
) -> ReportResult:
    """Nothing is replaced until both reports are rendered."""
    frame = to_frame(comparisons)
    with atomic(run.html) as html, atomic(run.pdf) as pdf:
        with html.open("w", encoding="utf-8") as page:
            page.writelines(html_parts(report, templates))
        pdf.write_bytes(to_pdf(report, templates))
        if record:
            run.write_record(record)
        write_table(run.comparisons, frame)
    export(run.root, report, coded)
    if readers:
        write_imrmc(run.root / "tables", readers.readings, " ".join(map(sentence, [report.title, *report.marks])))
    return ReportResult(spoken(report.sections[0].blocks), frame, run.html, run.pdf, readers)


def spoken(blocks: Sequence[Block]) -> str:
    """A verdict and its caveats as lines of text."""
    lines = []
    for block in blocks:
        if isinstance(block, Verdict):
            lines += [f"{block.headline}.", block.text]
        elif isinstance(block, Items):
            lines += [f"- {item}" for item in block.items]
    return "\n".join(lines)
