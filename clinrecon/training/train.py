"""``clinrecon train``: from a recipe to a weights file."""

import shutil
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import torch

from clinrecon.cohorts.identity import at_path, case_digest
from clinrecon.core.document import find_document, load_document
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest
from clinrecon.core.progress import progress_bar
from clinrecon.networks.weights import ModelCard, save_weights
from clinrecon.training.curves import write_curves
from clinrecon.training.data import list_cases, prepare_data
from clinrecon.training.loop import Trainer
from clinrecon.training.recipe import RECIPES, Recipe


def train(
    recipe: str | PathLike[str],
    *,
    out: str | PathLike[str],
    data: str | PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    restart: bool = False,
    progress: bool = False,
) -> ModelCard:
    """Train a bundled recipe or a recipe file, and write the weights with their loss curves beside them.

    Work in progress lies in ``<out>.training``. The same call after an interruption resumes from there.

    Args:
        recipe: A bundled name or a file.
        out: The ``.safetensors`` file to write.
        data: A cohort that replaces the recipe's.
        overrides: ``a.b=value`` changes to the recipe.
        restart: Start afresh, and replace earlier weights once the new ones are finished.
        progress: Show progress bars.
    """
    out = Path(out)
    settings = load_document(find_document(recipe, RECIPES), Recipe, overrides)
    if data is not None:
        settings = settings.model_copy(update={"cohort": at_path(settings.cohort, data)})
    if out.suffix != ".safetensors":
        raise InputError("weights are saved as safetensors", "End the name in .safetensors.", out)
    work = out.with_name(f"{out.name}.training")
    if out.exists() and not restart and not work.exists():
        raise InputError("the file exists", "Choose another --out, or replace it with --restart.", out)
    cases = list_cases(settings)
    identity = digest(settings.model_dump(exclude={"steps", "minutes", "cohort"}), [case_digest(c) for c in cases])
    checkpoint = work / f"checkpoint-{identity[:16]}.pt"
    for earlier in work.glob("checkpoint-*.pt"):
        if restart:
            earlier.unlink()
        elif earlier != checkpoint:
            cause = "an unfinished training here used another recipe or other data"
            raise InputError(cause, "Choose another --out, or discard it with --restart.", work)

    with progress_bar("Preparing cases", len(cases), shown=progress) as bar:
        prepared = prepare_data(settings, cases, work, bar.advance)
    trainer = Trainer(settings, prepared, checkpoint)
    with progress_bar("Training", 1, shown=progress) as bar:
        result = trainer.run(lambda now: bar.update(now.spent, _status(now)))

    hardware = "CPU" if trainer.accelerator.device.type == "cpu" else "GPU"
    minutes = (result.cpu_seconds if hardware == "CPU" else result.seconds) / 60
    card = ModelCard(
        architecture=settings.network,
        training=f"It was trained for {result.step:,} steps of {settings.batch} examples "
        f"({minutes:.0f} {hardware} minutes) on {prepared.summary}.",
        channels=prepared.channels,
        fingerprints=prepared.fingerprints,
        simulated_only=prepared.simulated_only,
        domain=settings.domain,
    )
    save_weights(out, result.best, card, getattr(torch, settings.store_as))
    write_curves(result.history, settings.task.score_name, out)
    shutil.rmtree(work, ignore_errors=True)
    return card


def _status(trainer: Trainer) -> str:
    status = f"step {trainer.progress.step:,}"
    if trainer.progress.validated and trainer.data.validation:
        status += f", best {trainer.recipe.task.score_name} {trainer.progress.best_score:.3f}"
    return status
