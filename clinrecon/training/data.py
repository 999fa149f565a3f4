"""A recipe's cases, split by subject and kept on disk so that memory does not grow with the cohort."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch

from clinrecon.cohorts import open_cohort
from clinrecon.cohorts.case import Case
from clinrecon.cohorts.identity import case_digest
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic
from clinrecon.core.hashing import code_digest, derive_seed, digest
from clinrecon.networks.fingerprint import fingerprints
from clinrecon.training.recipe import Recipe
from clinrecon.training.task import Prepared


@dataclass(frozen=True)
class TrainingData:
    """Prepared cases, memory-mapped. ``odds`` is the chance of drawing each training case."""

    training: list[Prepared]
    odds: list[float]
    validation: list[Prepared]
    channels: tuple[str, ...]
    fingerprints: tuple[str, ...]
    summary: str
    simulated_only: bool

    def draw(self, count: int, rng: np.random.Generator) -> list[Prepared]:
        return [self.training[index] for index in rng.choice(len(self.training), count, p=self.odds)]


def list_cases(recipe: Recipe) -> list[Case]:
    """The recipe's patients and then its phantoms."""
    sources = [recipe.cohort] if recipe.cohort else []
    if recipe.phantoms:
        sources.append(CohortSettings(source="phantom", cases=recipe.phantoms))
    if not sources:
        raise InputError("there is nothing to train on", "Give --data DIR, or --set phantoms=20.")
    cohorts = (open_cohort(s, seed=recipe.seed, phantom=recipe.task.phantom, training=True) for s in sources)
    return [case for cohort in cohorts for case in cohort.cases]


def validation_subjects(cases: Sequence[Case], share: float, seed: int) -> set[str]:
    """The subjects held out: patients if there are any, and never all of them."""
    subjects = {case.subject for case in cases if not case.simulated} or {case.subject for case in cases}
    ranked = sorted(subjects, key=lambda subject: derive_seed(seed, subject))
    return set(ranked[: min(ceil(share * len(ranked)), len(ranked) - 1)])


def prepare_data(recipe: Recipe, cases: Sequence[Case], folder: Path, advance: Callable[[], None]) -> TrainingData:
    """Prepare each case into ``folder``, unless an interrupted run already has."""
    channels = recipe.task.channels or cases[0].channels
    held_out = validation_subjects(cases, recipe.validation, recipe.seed)
    stored = []
    for case in cases:
        stored.append(_stored(recipe, case, channels, folder))
        advance()
    used = [case for case in cases if case.subject not in held_out]
    phantoms = sum(case.simulated for case in used)
    patients = len(used) - phantoms
    share = recipe.phantom_share if patients and phantoms else float(not patients)
    return TrainingData(
        training=[s["tensors"] for case, s in zip(cases, stored, strict=True) if case.subject not in held_out],
        odds=[share / phantoms if case.simulated else (1 - share) / patients for case in used],
        validation=[s["tensors"] for case, s in zip(cases, stored, strict=True) if case.subject in held_out],
        channels=channels,
        fingerprints=tuple(fingerprint for s in stored for fingerprint in s["fingerprints"]),
        summary=f"{patients} patient scans and {phantoms} phantoms, with {len(held_out)} more subjects for validation",
        simulated_only=not patients,
    )


def _stored(recipe: Recipe, case: Case, channels: tuple[str, ...], folder: Path) -> dict[str, Any]:
    key = digest(
        case.name,
        case_digest(case),
        channels,
        recipe.network.model_dump(),
        code_digest(type(recipe.task).__module__, fingerprints.__module__),
    )
    path = folder / f"{key}.pt"
    if not path.exists():
        if missing := set(channels) - set(case.channels):
            fix = "Set task.channels, or leave out the phantoms with --set phantoms=0."
            raise InputError(f"the case has no channel {', '.join(sorted(missing))}", fix, case.name)
        try:
            data = case.load()
            tensors = recipe.task.prepare(replace(data, image=data.image.select(channels)), recipe.network)
        except InputError as error:
            raise InputError(error.cause, error.fix, error.where or case.name) from None
        with atomic(path) as scratch:
            torch.save({"tensors": dict(tensors), "fingerprints": fingerprints(data.image)}, scratch)
    return torch.load(path, mmap=True, weights_only=True)
