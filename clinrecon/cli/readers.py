"""``clinrecon readers``: blinded reader studies."""

from pathlib import Path
from typing import Annotated

import typer

from clinrecon.cli import reader_scores
from clinrecon.cli.options import Overrides
from clinrecon.core.text import counted

readers = typer.Typer(no_args_is_help=True, help="Blinded reader studies: export, import and analyse.")
app = typer.Typer()
app.add_typer(readers, name="readers")


@readers.command()
def export(
    run_dir: Annotated[Path, typer.Argument(help="A run directory.")],
    names: Annotated[str, typer.Option("--readers", help="The readers' names, separated by commas.")],
    out: Annotated[Path, typer.Option(help="A new folder, which gets a folder per reader.")],
    key: Annotated[Path, typer.Option(help="A new file outside that folder, for what each code stands for.")],
    overrides: Overrides = None,
) -> None:
    """Write a blinded viewer, DICOM series and score sheet for each reader. --set changes reader_study."""
    from clinrecon.reader_study.export import export_readers

    made = export_readers(run_dir, readers=names.split(","), out=out, key=key, overrides=overrides or (), progress=True)
    items = [item for item in made.of(made.readers[0]) if not item.practice]
    cases, arms = {item.case for item in items}, {arm for item in items for arm in item.arms}
    repeats, rounds = sum(bool(item.repeat_of) for item in items), max(item.round for item in made.items)
    print(
        f"{counted(len(cases), 'case')} in {counted(len(arms), 'arm')}: each reader has {counted(len(items), 'read')}, "
        f"with {counted(repeats, 'hidden repeat')}, in {counted(rounds, 'round')}.",
        f"Questions: {', '.join(made.design.questions)}.",
        *made.notes,
        f"The blinding audit passed. Give each reader their own folder from {out}",
        f"Keep the key from them, and keep a copy, since no score can be used without it: {key}",
        sep="\n",
    )


readers.command("import")(reader_scores.import_)
readers.command()(reader_scores.analyse)
