"""``clinrecon readers import`` and ``analyse``."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from clinrecon.core.errors import InputError
from clinrecon.stats.choices import Correction, Weighting

Scripted = Annotated[bool, typer.Option("--scripted", help="Declare that a program, not a person, gave the scores.")]


def import_(
    files: Annotated[list[Path], typer.Argument(help="Files saved by the viewer, score sheets, or folders of them.")],
    key: Annotated[Path, typer.Option(help="The key that the export wrote.")],
    out: Annotated[Path | None, typer.Option(help="The CSV table to add to. By default, beside the key.")] = None,
    prefer: Annotated[
        list[Path] | None, typer.Option(help="A file whose answers settle conflicts. Repeatable.")
    ] = None,
    scripted: Scripted = False,
) -> None:
    """Add what readers sent back to a table of scores, and name each invalid or conflicting one."""
    from clinrecon.reader_study.importing import import_scores

    result = import_scores(files, key=key, out=out, prefer=prefer or (), scripted=scripted)
    for reader, (used, asked) in result.progress.items():
        print(f"{reader}: {used} of {asked} answers")
    statuses = result.table["status"].value_counts()
    print(f"In {result.path}: {', '.join(f'{count} {status}' for status, count in statuses.items())}.")
    if result.table["scripted"].any():
        print("Scripted scores, not human readings.")
    if result.problems:
        print("", *result.problems, sep="\n")
        print("Such scores stay in the table, unused. Import the right or a corrected file with --prefer FILE.")
    print(f"\nNext: clinrecon readers analyse {shlex.quote(str(result.path))} --out {shlex.quote(str(result.run))}")
    if result.problems:
        raise typer.Exit(1)


def _by_name(option: str, given: list[str] | None) -> dict[str, str]:
    named = {name.strip(): value.strip() for name, _, value in (each.rpartition("=") for each in given or ())}
    if len(named) < len(given or ()):
        raise InputError(f"--{option} is given twice for the same thing", f"Write --{option} NAME=VALUE for each.")
    return named


def analyse(
    table: Annotated[
        Path, typer.Argument(help="Imported scores, or a CSV or xlsx with reader, modality, case, truth and rating.")
    ],
    out: Annotated[Path, typer.Option(help="A new folder, or the run that was read, whose report the results join.")],
    reference: Annotated[str | None, typer.Option(help="The modality that the others are compared with.")] = None,
    margin: Annotated[
        list[str] | None,
        typer.Option(help="The largest acceptable loss: 0.05 for the AUC, or as in sensitivity=0.1. Repeatable."),
    ] = None,
    threshold: Annotated[
        list[str] | None, typer.Option(help="The rating that calls a finding: 3, or QUESTION=3. Repeatable.")
    ] = None,
    better: Annotated[
        list[str] | None, typer.Option(help="For ratings of quality: higher, lower, or QUESTION=higher. Repeatable.")
    ] = None,
    alpha: Annotated[float | None, typer.Option(help="The two-sided error rate, by default 0.05.")] = None,
    correction: Annotated[Correction | None, typer.Option(help="For multiple testing, by default holm.")] = None,
    weights: Annotated[Weighting | None, typer.Option(help="For kappa and AC2, by default linear.")] = None,
    power: Annotated[float | None, typer.Option(help="For planning a further study, by default 0.8.")] = None,
    name: Annotated[str | None, typer.Option(help="The report's title.")] = None,
    scripted: Scripted = False,
    sheet: Annotated[str | None, typer.Option(help="The worksheet.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="The decimal mark, if it is unclear.")] = None,
    templates: Annotated[Path | None, typer.Option(help="A folder of report templates to use first.")] = None,
) -> None:
    """Compare methods on readers' scores, with readers and cases both random, and write a report."""
    from clinrecon.reader_study.analyse import analyse_scores

    options = {
        "margins": _by_name("margin", margin),
        "thresholds": _by_name("threshold", threshold),
        "better": _by_name("better", better),
        "reference": reference,
        "alpha": alpha,
        "correction": correction,
        "weights": weights,
        "power": power,
    }
    result = analyse_scores(
        table, out, options, name=name, scripted=scripted, sheet=sheet, decimal=decimal, templates=templates
    )
    print(f"{result.verdict}\n\nReport: {result.html} and {result.pdf.name}")
