"""``clinrecon stats``: statistics and a report for any table of measurements."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from clinrecon.core.metrics import Direction
from clinrecon.stats.choices import Correction, TestName

app = typer.Typer()


def _in(panel: str) -> Any:
    return lambda text: typer.Option(help=text, rich_help_panel=panel)


_endpoint, _analysis, _reading = _in("Endpoint"), _in("Analysis"), _in("Reading the table")


@app.command()
def stats(
    table: Annotated[Path, typer.Argument(help="CSV, TSV or xlsx, with subject, method, metric and value, or wide.")],
    reference: Annotated[str, typer.Option(help="The method that the others are compared with.")],
    out: Annotated[Path, typer.Option(help="The folder for the report.")],
    name: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    templates: Annotated[Path | None, typer.Option(help="A folder of report templates to use first.")] = None,
    metric: Annotated[str | None, _endpoint("The metric that these options are about.")] = None,
    margin: Annotated[float | None, _endpoint("The largest acceptable loss, in the metric's unit.")] = None,
    threshold: Annotated[float | None, _endpoint("The mean that the method must beat.")] = None,
    better: Annotated[Direction | None, _endpoint("Which way is better, for an unknown metric.")] = None,
    unit: Annotated[str | None, _endpoint("The metric's unit.")] = None,
    method: Annotated[str | None, _endpoint("The primary endpoint's method.")] = None,
    condition: Annotated[str | None, _endpoint("The primary endpoint's condition.")] = None,
    target: Annotated[str | None, _endpoint("The primary endpoint's region or channel.")] = None,
    stratum: Annotated[str | None, _endpoint("The primary endpoint's state and position.")] = None,
    test: Annotated[TestName | None, _analysis("By default paired_t.")] = None,
    alpha: Annotated[float | None, _analysis("The two-sided error rate, by default 0.05.")] = None,
    correction: Annotated[Correction | None, _analysis("For multiple testing, by default holm.")] = None,
    replicate: Annotated[
        Literal["mann_whitney", "welch"] | None, _analysis("Also show a paper's unpaired test.")
    ] = None,
    subgroup: Annotated[list[str] | None, _analysis("A column to break the endpoint down by. Repeatable.")] = None,
    analysis: Annotated[Path | None, _analysis("A YAML file like a protocol's analysis block.")] = None,
    sheet: Annotated[str | None, _reading("The worksheet.")] = None,
    decimal: Annotated[Literal[".", ","] | None, _reading("The decimal mark, if the values leave it open.")] = None,
    ignore: Annotated[list[str] | None, _reading("A column to leave out. Repeatable.")] = None,
) -> None:
    """Compare methods in a table of measurements, and write a report."""
    from clinrecon.core.document import load_document
    from clinrecon.report.from_table import report_table
    from clinrecon.stats.options import with_options
    from clinrecon.stats.settings import AnalysisSettings
    from clinrecon.stats.user_table import read_study

    base = load_document(analysis, AnalysisSettings) if analysis else AnalysisSettings()
    study = read_study(
        table,
        reference,
        metric=metric or (base.primary.metric if base.primary else None),
        attributes=subgroup or base.subgroups,
        ignore=ignore or (),
        sheet=sheet,
        decimal=decimal,
    )
    settings = with_options(
        base,
        study,
        metric=metric,
        endpoint={"method": method, "condition": condition, "target": target, "stratum": stratum},
        limits={"margin": margin, "threshold": threshold},
        declared={"better": better, "unit": unit},
        general={"test": test, "alpha": alpha, "correction": correction, "replicate": replicate, "subgroups": subgroup},
    )
    record = study.record.model_copy(update={"name": name or study.record.name})
    result = report_table(replace(study, record=record, settings=settings), table, out, templates=templates)
    print(f"{result.verdict}\n\nReport: {result.html} and {result.pdf.name}")
