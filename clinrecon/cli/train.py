"""``clinrecon train``."""

from pathlib import Path
from typing import Annotated

import typer

from clinrecon.cli.options import Data, Overrides

app = typer.Typer()


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="A recipe file, or a bundled name such as swinmr-small.")],
    out: Annotated[Path, typer.Option(help="The .safetensors file to write.")],
    data: Data = None,
    overrides: Overrides = None,
    restart: Annotated[bool, typer.Option("--restart", help="Start afresh and replace earlier weights.")] = False,
) -> None:
    """Train a network. After an interruption, the same command resumes."""
    from clinrecon.training.loop import accelerator
    from clinrecon.training.train import train

    card = train(recipe, out=out, data=data, overrides=overrides or (), restart=restart, progress=True)
    ranks = accelerator()
    ranks.print(f"Weights: {out}\n{card.training}")
    ranks.end_training()
