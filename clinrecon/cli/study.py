"""``clinrecon run``, ``check``, ``init`` and ``report``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from clinrecon.cli.options import Data, Overrides

app = typer.Typer()

ProtocolArgument = Annotated[str, typer.Argument(help="A protocol file, or a bundled name such as brats_downstream.")]
_FAILURES_SHOWN = 10


@app.command()
def run(
    protocol: ProtocolArgument,
    data: Data = None,
    out: Annotated[Path | None, typer.Option(help="The run directory.", show_default="reports/<name>")] = None,
    overrides: Overrides = None,
) -> None:
    """Run a study and write its report. A rerun computes only what is new."""
    from clinrecon.study.runner import run

    result = run(protocol, data=data, out=out, overrides=overrides or (), progress=True)
    if excluded := sum(bool(case.excluded) for case in result.record.cases):
        print(
            f"Left out as a network's training cases: {excluded} of {len(result.record.cases)}.",
            file=sys.stderr,
        )
    for failure in result.failures.head(_FAILURES_SHOWN).itertuples():
        arm = ", ".join(str(part) for part in (failure.case, failure.condition, failure.method) if part)
        print(f"Failed ({arm}): {failure.error}", file=sys.stderr)
    if len(result.failures):
        print(
            f"Failures: {len(result.failures)}, listed in {result.directory / 'failures.csv'}",
            file=sys.stderr,
        )
    print(f"{result.verdict}\nReport: {result.html}")
    raise typer.Exit(1 if len(result.failures) or result.measurements.empty else 0)


@app.command()
def check(protocol: ProtocolArgument, data: Data = None, overrides: Overrides = None) -> None:
    """Validate a protocol, its cohort and its weights, and show the plan."""
    from clinrecon.study.outline import outline
    from clinrecon.study.plan import make_plan
    from clinrecon.study.protocol import load_protocol

    print(outline(make_plan(load_protocol(protocol, data=data, overrides=overrides or ()))))


@app.command()
def init(
    file: Annotated[Path, typer.Argument(help="The protocol to write.")] = Path("protocol.yaml"),
    template: Annotated[str, typer.Option("--from", help="The bundled protocol to start from.")] = "brats_downstream",
) -> None:
    """Start a protocol from a bundled one."""
    from clinrecon.study.starter import write_starter

    write_starter(file, template)
    print(f"Wrote {file}. Edit it, then run: clinrecon check {file}")


@app.command()
def report(run_dir: Annotated[Path, typer.Argument(help="A run directory.")], overrides: Overrides = None) -> None:
    """Redo a run's statistics and report, recomputing no image. --set changes analysis or templates."""
    from clinrecon.study.reanalysis import reanalyse

    result = reanalyse(run_dir, overrides or ())
    print(f"{result.verdict}\nReport: {result.html}")
