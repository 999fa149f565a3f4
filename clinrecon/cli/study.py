"""``clinrecon run``, ``check``, ``init`` and ``report``."""

import sys
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from clinrecon.cli.options import Data, Overrides
from clinrecon.core.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from clinrecon.study.results import Result

app = typer.Typer()

ProtocolArgument = Annotated[str, typer.Argument(help="A protocol file, or a bundled name such as brats_downstream.")]
Out = Annotated[Path | None, typer.Option(help="The run directory.", show_default="reports/<name>")]
_FAILURES_SHOWN = 10


@app.command()
def run(
    protocol: ProtocolArgument,
    data: Data = None,
    out: Out = None,
    overrides: Overrides = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that share the cases.", show_default="1, or one for each GPU")
    ] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Compute on this Dask cluster.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Compute every N-th case. 'clinrecon report' merges the shards.")
    ] = None,
) -> None:
    """Run a study and write its report. A rerun computes only what is new."""
    from clinrecon.study.runner import Options, run

    options: Options = {
        "data": data,
        "out": out,
        "overrides": overrides or (),
        "progress": True,
        "workers": workers,
        "scheduler": scheduler,
    }
    if shard is None:
        _conclude(run(protocol, **options))
    part = run(protocol, shard=shard, **options)
    _show(part.failures)
    print(f"Shard {shard} has finished its {counted(len(part.cases), 'case')}.")
    print(f"When all have, run: clinrecon report {quote(str(part.directory))}")
    raise typer.Exit(1 if len(part.failures) else 0)


@app.command()
def check(
    protocol: ProtocolArgument,
    data: Data = None,
    out: Out = None,
    overrides: Overrides = None,
    estimate: Annotated[bool, typer.Option(help="Estimate time, memory and disk from a trial of one case.")] = True,
) -> None:
    """Validate a protocol, its cohort and its weights, and show the plan with what it will take."""
    from clinrecon.study import estimate as trial
    from clinrecon.study.outline import outline
    from clinrecon.study.plan import make_plan
    from clinrecon.study.protocol import load_protocol

    plan = make_plan(load_protocol(protocol, data=data, overrides=overrides or ()))
    print(outline(plan), flush=True)
    if estimate:
        print(*trial.estimate(plan, out or Path("reports")), sep="\n")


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
    """Redo a run's statistics and report, or merge its shards, recomputing no image. --set changes the analysis."""
    from clinrecon.study.reanalysis import awaits_merging, reanalyse

    if awaits_merging(run_dir):
        from clinrecon.study.runner import merge

        merged = merge(run_dir)
        _conclude(replace(merged, verdict=reanalyse(run_dir, overrides).verdict) if overrides else merged)
    result = reanalyse(run_dir, overrides or ())
    print(f"{result.verdict}\nReport: {result.html}")


def _conclude(result: "Result") -> NoReturn:
    if excluded := sum(bool(case.excluded) for case in result.record.cases):
        print(f"Left out as a network's training cases: {excluded} of {len(result.record.cases)}.", file=sys.stderr)
    _show(result.failures)
    if len(result.failures):
        print(f"Failures: {len(result.failures)}, listed in {result.directory / 'failures.csv'}", file=sys.stderr)
    print(f"{result.verdict}\nReport: {result.html}")
    raise typer.Exit(0 if result.complete else 1)


def _show(failures: "pd.DataFrame") -> None:
    for failure in failures.head(_FAILURES_SHOWN).itertuples():
        arm = ", ".join(str(part) for part in (failure.case, failure.condition, failure.method) if part)
        print(f"Failed ({arm}): {failure.error}", file=sys.stderr)
