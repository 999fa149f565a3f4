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
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="Raw k-space, SPECT counts (.npy, .npz), or an image: without a mask, zero-filled.",
        ),
    ],
    method: Annotated[str, typer.Option(help="A method type, such as swinmr or mlem. --set changes its settings.")],
    out: Annotated[Path, typer.Option(help="NIfTI, fastMRI .h5, or .dcm: an NM file, or a folder of MR slices.")],
    weights: Annotated[str | None, typer.Option(help="A bundled name, a file or a hub id.")] = None,
    mask: Annotated[str | None, typer.Option(help="Undersample first, with a mask of this kind.")] = None,
    fraction: Annotated[float | None, typer.Option(help="The share of k-space, or of SPECT counts, to keep.")] = None,
    mask_file: Annotated[Path | None, typer.Option(help="Undersample first, with this mask.")] = None,
    phase: Annotated[
        Literal["synthetic", "none"] | None, typer.Option(help="The simulated phase.", show_default="synthetic")
    ] = None,
    coils: Annotated[int | None, typer.Option(help="Simulate this many coils for an image.")] = None,
    noise: Annotated[float | None, typer.Option(help="Simulated noise, as a share of the total power.")] = None,
    angles: Annotated[int | None, typer.Option(help="Use only this many of a SPECT scan's angles.")] = None,
    scanner: Annotated[Path | None, typer.Option(help="The SPECT camera's YAML file, if not the bundled one.")] = None,
    matrix: Annotated[Path | None, typer.Option(help="Your own SPECT system matrix.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the mask, phase, noise and thinning.")] = 0,
    precision: Precision = "auto",
    overrides: Overrides = None,
) -> None:
    """Reconstruct one scan."""
    from clinrecon.study.single import reconstruct

    condition: dict[str, Any] = {
        "mask": mask,
        "fraction": fraction,
        "mask_file": mask_file,
        "phase": phase,
        "coils": coils,
        "noise": noise,
        "angles": angles,
    }
    settings = {"type": method} | ({"weights": weights} if weights else {})
    notes = reconstruct(
        source,
        out,
        settings,
        condition=condition,
        scanner=scanner,
        matrix=matrix,
        overrides=overrides or (),
        seed=seed,
        precision=precision,
    )
    print(*notes, f"Wrote {out}", sep="\n")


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
