"""From a run directory to its statistics and its report."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic, write_text
from clinrecon.core.record import AnalysisRecord, RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.io.tables import write_table
from clinrecon.report.context import Context
from clinrecon.report.export import export
from clinrecon.report.model import Items, Verdict
from clinrecon.report.outline import compose
from clinrecon.report.render import to_html, to_pdf
from clinrecon.stats.analysis import analyse
from clinrecon.stats.comparison import to_frame
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study

_CODED = ["subject", "case", "stratum", "condition", "method", "target", "metric", "value", "note", "failed"]


@dataclass(frozen=True, eq=False)
class ReportResult:
    """What a report concluded, and where it lies.

    Attributes:
        verdict: In plain language: a headline, a paragraph and the caveats, on lines of their own.
        comparisons: As in ``comparisons.csv``.
    """

    verdict: str
    comparisons: pd.DataFrame
    html: Path
    pdf: Path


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
    last = last_analysis(run, record)
    settings = analysis or last or AnalysisSettings()
    if settings != last:
        date = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
        entry = AnalysisRecord(date=date, settings=settings.model_dump(mode="json"))
        record = record.model_copy(update={"analyses": [*record.analyses, entry]})
    study = Study.read(run, record, settings)
    if settings != last:
        study.check()
    context = Context(run, analyse(study))
    report = compose(context)
    html, pdf, comparisons = (
        to_html(report, templates),
        to_pdf(report, templates),
        to_frame(context.analysis.comparisons),
    )

    if settings != last:
        run.write_record(record)
    write_table(run.comparisons, comparisons)
    write_text(run.html, html)
    with atomic(run.pdf) as scratch:
        scratch.write_bytes(pdf)
    export(root, report, study.rows[_CODED])

    lines = [record.banner] if record.banner else []
    for block in report.sections[0].blocks:
        if isinstance(block, Verdict):
            lines += [f"{block.headline}.", block.text]
        elif isinstance(block, Items):
            lines += [f"- {item}" for item in block.items]
    return ReportResult("\n".join(lines), comparisons, run.html, run.pdf)
