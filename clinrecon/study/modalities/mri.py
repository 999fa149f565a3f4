"""MRI studies: k-space is simulated from each case's fully sampled image."""

from pathlib import Path

from pydantic import Field

from clinrecon.cohorts import Cohort, open_cohort
from clinrecon.cohorts.case import CaseData
from clinrecon.core.hashing import code_digest, derive_seed, digest, file_digest
from clinrecon.core.record import REFERENCE, StageRecord
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.masks import MASKS
from clinrecon.study.methods.method import Method
from clinrecon.study.methods.stored import Stored, Unchanged
from clinrecon.study.parts import Acquired
from clinrecon.study.protocol import Protocol


class MriCondition(Undersampling):
    """How k-space is simulated from a fully sampled image. With no key set, nothing is simulated."""

    mask_per_case: bool = False
    """Whether each case draws its own mask. By default all share one, as under one scanner protocol."""


class MriProtocol(Protocol):
    """A study of magnetic resonance images."""

    conditions: dict[str, MriCondition] = Field({"acquired": MriCondition()}, min_length=1)
    """The faster or degraded acquisitions, by name. `{}` simulates nothing."""

    def open_cohort(self) -> Cohort:
        return open_cohort(self.cohort, seed=self.seed, phantom="brain")

    def arms(self, cohort: Cohort) -> dict[str, Method]:
        return {REFERENCE: Stored(), **self.methods}

    def acquire(self, data: CaseData, condition: str, seed: int) -> Acquired:
        settings = self.conditions.get(condition)
        if settings is None or not settings.simulates:
            return Unchanged(data.image)
        mask_seed = derive_seed("mask", seed if settings.mask_per_case else self.seed)
        return settings.acquire(data.image, seed=seed, mask_seed=mask_seed)

    def condition_identity(self, condition: str) -> str:
        if (settings := self.conditions.get(condition)) is None:
            return ""
        code = code_digest(Undersampling.__module__, *([MASKS[settings.mask].__module__] if settings.mask else []))
        mask_file = settings.mask_file and file_digest(settings.mask_file)
        return digest(settings.model_dump(exclude={"mask_file"}), mask_file, code, file_digest(Path(__file__)))

    def describe(self, condition: str) -> StageRecord:
        settings = self.conditions[condition]
        if not settings.simulates:
            return StageRecord(description="Nothing was simulated: the images were used as acquired.")
        sampling = "fully sampled"
        if settings.mask_file:
            sampling = "sampled with a mask from a file"
        elif settings.mask:
            shared = "drawn for each case" if settings.mask_per_case else "shared by all cases"
            sampling = f"sampled with a {settings.mask} mask {shared} (nominally {settings.fraction:.0%})"
        phase = {
            "synthetic": "A smooth random phase was added first, so that k-space is not conjugate-symmetric.",
            "none": "No phase was added, so k-space is conjugate-symmetric, which flatters reconstructions.",
        }[settings.phase]
        noise = {
            "equation27": f" Complex Gaussian noise made up {settings.noise:.0%} of each slice's sampled power.",
            "swinmr_code": f" Noise of nominal level {settings.noise:.0%} was added as in the SwinMR authors' code.",
        }[settings.noise_model] * bool(settings.noise)
        return StageRecord(
            description=f"Single-coil k-space was simulated from each magnitude slice and {sampling}. {phase}{noise}",
            sampling_fraction=settings.fraction,
        )
