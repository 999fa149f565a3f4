"""``clinrecon train``: from a recipe to a weights file."""

import shutil
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import torch

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.identity import case_digest
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest, file_digest
from clinrecon.core.progress import progress_bar
from clinrecon.core.text import counted
from clinrecon.networks.weights import ModelCard, Weights, locate, open_weights, save_weights
from clinrecon.training.curves import write_curves
from clinrecon.training.data import list_cases, prepare_data
from clinrecon.training.loop import Trainer, accelerator
from clinrecon.training.recipe import Recipe, load_recipe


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
    out, settings = Path(out), load_recipe(recipe, data=data, overrides=overrides)
    if out.suffix != ".safetensors":
        raise InputError("weights are saved as safetensors", "End the name in .safetensors.", out)
    if out.exists() and not restart and not _work(out).exists():
        raise InputError("the file exists", "Choose another --out, or replace it with --restart.", out)
    return fit(settings, list_cases(settings), out, restart=restart, progress=progress)


def training_digest(recipe: Recipe, cases: Sequence[Case], *, budget: bool = False) -> str:
    """A digest of what a training does, with or without how long it goes on."""
    apart = {"cohort", "start_from"} | (set() if budget else {"steps", "minutes"})
    start = recipe.start_from and file_digest(locate(recipe.start_from))
    return digest(recipe.model_dump(exclude=apart), start, recipe.task.card_facts(), [case_digest(c) for c in cases])


def fit(
    recipe: Recipe,
    cases: Sequence[Case],
    out: Path,
    *,
    restart: bool = False,
    label: str = "Training",
    progress: bool = False,
) -> ModelCard:
    """Train on ``cases``, whatever cohort the recipe names."""
    start, work, ranks = _starting_weights(recipe), _work(out), accelerator()
    recipe.task.check()
    if recipe.batch % ranks.num_processes:
        cause = f"a batch of {recipe.batch} cannot be shared among {ranks.num_processes} processes"
        raise InputError(cause, f"Add --set batch={ranks.num_processes}, or a multiple of it.")
    checkpoint, progress = (
        work / f"checkpoint-{training_digest(recipe, cases)[:16]}.pt",
        progress and ranks.is_main_process,
    )
    with ranks.main_process_first():
        for earlier in work.glob("checkpoint-*.pt"):
            if restart:
                earlier.unlink()
            elif earlier != checkpoint:
                cause = "an unfinished training here used another recipe or other data"
                raise InputError(cause, "Choose another --out, or discard it with --restart.", work)
        with progress_bar("Preparing cases", len(cases), shown=progress) as bar:
            prepared = prepare_data(recipe, cases, work, bar.advance)
    trainer = Trainer(recipe, prepared, checkpoint, start)
    with progress_bar(label, 1, shown=progress) as bar:
        result = trainer.run(lambda now: bar.update(now.spent, _status(now)))
    card = _card(trainer, start)
    if ranks.is_main_process:
        save_weights(out, result.best, card, getattr(torch, recipe.store_as))
        write_curves(result.history, recipe.task.score_name, out)
        shutil.rmtree(work, ignore_errors=True)
    ranks.wait_for_everyone()
    return card


def _work(out: Path) -> Path:
    return out.with_name(f"{out.name}.training")


def _starting_weights(recipe: Recipe) -> Weights | None:
    start = open_weights(recipe.start_from, expect=recipe.network.type) if recipe.start_from else None
    if start and start.card and start.card.architecture != recipe.network:
        cause = "these weights belong to a network of other sizes than the recipe's"
        raise InputError(cause, "Use the recipe that made them.", start.name)
    return start


def _card(trainer: Trainer, start: Weights | None) -> ModelCard:
    recipe, data, result = trainer.recipe, trainer.data, trainer.progress
    hardware = "CPU" if trainer.accelerator.device.type == "cpu" else "GPU"
    minutes = (result.cpu_seconds if hardware == "CPU" else result.seconds) / 60
    budget = f"{result.step:,} steps of {counted(recipe.batch, 'example')} ({minutes:.0f} {hardware} minutes)"
    card = ModelCard(
        architecture=recipe.network,
        training=f"It was trained for {budget} on {data.summary}.",
        channels=data.channels,
        fingerprints=data.fingerprints,
        simulated_only=data.simulated_only,
        domain=recipe.domain,
        phantoms=data.phantoms,
        **recipe.task.card_facts(),
    )
    if start is None or start.card is None:
        return card
    before = start.card
    inherited = {
        "training": f"{before.training} It was then fine-tuned for {budget} on {data.summary}.",
        "fingerprints": None if before.fingerprints is None else before.fingerprints + data.fingerprints,
        "simulated_only": before.simulated_only and data.simulated_only,
        "phantoms": before.phantoms + data.phantoms,
    }
    return card.model_copy(update=inherited)


def _status(trainer: Trainer) -> str:
    status = f"step {trainer.progress.step:,}"
    if trainer.progress.validated and trainer.data.validation:
        status += f", best {trainer.recipe.task.score_name} {trainer.progress.best_score:.3f}"
    return status
