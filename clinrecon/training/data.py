"""A recipe's cases, split by subject and kept on disk so that memory does not grow with the cohort."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np
import torch

from clinrecon.cohorts import phantom_name
from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.identity import case_digest
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic, cache_folder
from clinrecon.core.hashing import code_digest, derive_seed, digest
from clinrecon.networks.fingerprint import fingerprints
from clinrecon.training.recipe import Recipe
from clinrecon.training.task import Prepared


@dataclass(frozen=True)
class TrainingData:
    """Prepared cases, memory-mapped. ``odds`` is the chance of drawing each training case, and ``phantoms``
    holds the digests of those that come from a study's seeds."""

    training: list[Prepared]
    odds: list[float]
    validation: list[Prepared]
    channels: tuple[str, ...]
    fingerprints: tuple[str, ...]
    summary: str
    simulated_only: bool
    phantoms: tuple[str, ...]

    def draw(self, count: int, rng: np.random.Generator) -> list[Prepared]:
        return [self.training[index] for index in rng.choice(len(self.training), count, p=self.odds)]


def list_cases(recipe: Recipe, given: Sequence[Case] = ()) -> list[Case]:
    """The recipe's patients, or the ``given`` cases in their place, and then its phantoms."""
    sources = [recipe.cohort] if recipe.cohort and not given else []
    if recipe.phantoms:
        sources.append(CohortSettings(source="phantom", cases=recipe.phantoms))
    if not sources and not given:
        raise InputError("there is nothing to train on", "Give --data DIR, or --set phantoms=20.")
    return [*given, *(case for source in sources for case in recipe.task.open_cohort(source, recipe.seed).cases)]


def validation_subjects(cases: Sequence[Case], share: float, seed: int) -> set[str]:
    """The subjects held out: patients if there are any, and never all of them."""
    subjects = {case.subject for case in cases if not case.simulated} or {case.subject for case in cases}
    ranked = sorted(subjects, key=lambda subject: derive_seed(seed, subject))
    return set(ranked[: min(ceil(share * len(ranked)), len(ranked) - 1)])


def prepare_data(recipe: Recipe, cases: Sequence[Case], folder: Path, advance: Callable[[int], None]) -> TrainingData:
    """Prepare each case into ``folder``, unless an interrupted run already has."""
    channels = recipe.task.channels or cases[0].channels
    held_out = validation_subjects(cases, recipe.validation, recipe.seed)
    paths, at_once = [_path(recipe, case, channels, folder) for case in cases], recipe.task.cases_at_once
    for start in range(0, len(cases), at_once):
        batch = list(zip(cases[start : start + at_once], paths[start:], strict=False))
        _prepare(recipe, {path: _load(case, channels) for case, path in batch if not path.exists()}, batch[0][0])
        advance(len(batch))
    stored = [torch.load(path, mmap=True, weights_only=True) for path in paths]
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
        phantoms=tuple(case_digest(case) for case in cases if case.simulated and not _reserved(case)),
    )


def _reserved(case: Case) -> bool:
    return case.name.startswith(phantom_name(0, training=True).rstrip("0"))


def _path(recipe: Recipe, case: Case, channels: tuple[str, ...], folder: Path) -> Path:
    preparation = recipe.task.preparation(recipe.network)
    key = digest(case.name, case_digest(case), channels, preparation, code_digest(fingerprints.__module__))
    return (cache_folder() / "phantoms" if case.simulated and recipe.task.keeps_phantoms else folder) / f"{key}.pt"


def _load(case: Case, channels: tuple[str, ...]) -> CaseData:
    if missing := set(channels) - set(case.channels):
        fix = "Set task.channels, or leave out the phantoms with --set phantoms=0."
        raise InputError(f"the case has no channel {', '.join(sorted(missing))}", fix, case.name)
    with _naming(case):
        data = case.load()
        return replace(data, image=data.image.select(channels))


def _prepare(recipe: Recipe, cases: dict[Path, CaseData], first: Case) -> None:
    with _naming(first) if recipe.task.cases_at_once == 1 else nullcontext():
        results = recipe.task.prepare_all(list(cases.values()), recipe.network)
    for path, (tensors, image) in zip(cases, results, strict=True):
        with atomic(path) as scratch:
            torch.save({"tensors": dict(tensors), "fingerprints": fingerprints(image)}, scratch)


@contextmanager
def _naming(case: Case) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, error.fix, error.where or case.name) from None
