"""``clinrecon quantify`` and ``clinrecon normals``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from clinrecon.study.examine import Failure, QuantifySettings

app = typer.Typer()

Images = Annotated[
    list[Path] | None,
    typer.Argument(metavar="IMAGE...", help="Reconstructed NM DICOM or NIfTI files, or folders of them."),
]
Manifest = Annotated[
    Path | None,
    typer.Option(help="A table with a row per scan: image, subject, state, sex, position, and so on."),
]
SettingsFile = Annotated[
    Path | None, typer.Option("--settings", help="A YAML file of settings and per-case overrides.")
]
Source = Annotated[
    Literal["patients", "phantoms"],
    typer.Option(help="What was scanned. Limits from one are never applied to the other."),
]


@app.command()
def quantify(
    out: Annotated[Path, typer.Option(help="A new or empty folder, or an earlier result to replace.")],
    images: Images = None,
    limits: Annotated[Path | None, typer.Option(help="A file that `clinrecon normals` wrote.")] = None,
    manifest: Manifest = None,
    settings: SettingsFile = None,
    source: Source = "patients",
) -> None:
    """Find the left ventricle in myocardial perfusion scans, measure it, and write a report."""
    from clinrecon.study import quantify as work

    result = work.quantify(
        images or [], out=out, limits=limits, manifest=manifest, settings=_settings(settings), source=source
    )
    for case in result.cases:
        print(f"{case.code} {case.found.scan.name}: {case.perfusion.summary}")
        for note in case.notes:
            print(f"  {note}")
    print(f"Measured {len(result.cases)} of {len(result.cases) + len(result.failed)}: {result.directory.html}")
    _finish(result.failed)


@app.command()
def normals(
    out: Annotated[Path, typer.Option(help="The JSON file to write.")],
    source: Source,
    images: Images = None,
    manifest: Manifest = None,
    settings: SettingsFile = None,
) -> None:
    """Build normal limits for `clinrecon quantify` from scans of normal subjects."""
    from clinrecon.measures.cardiac.limits import MIN_SUBJECTS
    from clinrecon.study.normals import build_normals

    result = build_normals(images or [], out=out, source=source, manifest=manifest, settings=_settings(settings))
    for kind, count in result.subjects.items():
        print(f"{count} {kind}{'' if count >= MIN_SUBJECTS else f': no limits, which need {MIN_SUBJECTS}'}")
    print(f"Wrote {out}")
    _finish(result.failures)


def _settings(path: Path | None) -> "QuantifySettings | None":
    from clinrecon.core.document import load_document
    from clinrecon.study.examine import QuantifySettings

    return load_document(path, QuantifySettings) if path else None


def _finish(failures: Sequence["Failure"]) -> None:
    for failure in failures:
        typer.echo(f"Failed: {failure.error}", err=True)
    if failures:
        raise typer.Exit(1)
