"""``clinrecon reconstruct`` and ``clinrecon segment``."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from clinrecon.cli.options import Overrides

app = typer.Typer()

Out = Annotated[Path, typer.Option(help="The NIfTI file to write.")]
Precision = Annotated[Literal["auto", "fp32"], typer.Option(help="auto uses bfloat16 where it is checked to be safe.")]


@app.command()
def reconstruct(
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="An image. Without a mask, a zero-filled one.")],
    method: Annotated[str, typer.Option(help="A method type, such as swinmr. --set changes its settings.")],
    out: Out,
    weights: Annotated[str | None, typer.Option(help="A bundled name, a file or a hub id.")] = None,
    mask: Annotated[str | None, typer.Option(help="Undersample the image first, with a mask of this kind.")] = None,
    fraction: Annotated[float | None, typer.Option(help="The share of k-space that --mask samples.")] = None,
    mask_file: Annotated[Path | None, typer.Option(help="Undersample the image first, with this mask.")] = None,
    phase: Annotated[Literal["synthetic", "none"], typer.Option(help="The simulated phase.")] = "synthetic",
    noise: Annotated[float, typer.Option(help="Simulated noise, as a share of the total power.")] = 0,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the mask, phase and noise.")] = 0,
    precision: Precision = "auto",
    overrides: Overrides = None,
) -> None:
    """Reconstruct one image."""
    from clinrecon.study.single import reconstruct

    condition: dict[str, Any] = {
        "mask": mask,
        "fraction": fraction,
        "mask_file": mask_file,
        "phase": phase,
        "noise": noise,
    }
    settings = {"type": method} | ({"weights": weights} if weights else {})
    reconstruct(source, out, settings, condition=condition, overrides=overrides or (), seed=seed, precision=precision)
    print(f"Wrote {out}")


@app.command()
def segment(
    sources: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="A case's folder, a 4-D file, or FLAIR, T1, T1CE and T2 files."),
    ],
    out: Out,
    weights: Annotated[str, typer.Option(help="A bundled name, a file or a hub id.")] = "brats-unet-small",
    precision: Precision = "auto",
) -> None:
    """Segment the tumour in one skull-stripped case."""
    from clinrecon.study.single import segment

    volumes = segment(sources, out, weights=weights, precision=precision)
    print(", ".join(f"{region} {millilitres:.1f} mL" for region, millilitres in volumes.items()))
    print(f"Wrote {out} (1 necrotic core, 2 oedema, 3 enhancing tumour)")
