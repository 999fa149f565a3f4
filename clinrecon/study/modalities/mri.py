"""MRI studies: conditions undersample each case's measured k-space, or k-space simulated from its image."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import Field

from clinrecon.cohorts import Cohort, open_cohort
from clinrecon.cohorts.case import CaseData, KspaceCase
from clinrecon.cohorts.kspace import KspaceData, require_a_reference
from clinrecon.core.hashing import code_digest, derive_seed, digest, file_digest
from clinrecon.core.record import REFERENCE, StageRecord
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Acquisition, Undersampling
from clinrecon.mri.masks import MASKS
from clinrecon.study.methods.method import Method
from clinrecon.study.methods.stored import RootSumOfSquares, Stored, Unchanged
from clinrecon.study.parts import Acquired
from clinrecon.study.protocol import Protocol


class MriCondition(Undersampling):
    """How raw k-space is undersampled, or simulated from an image. With no key set, nothing is simulated."""

    mask_per_case: bool = False
    """Whether each case draws its own mask. By default all share one, as under one scanner protocol."""

    def apply(self, given: Acquisition | Volume, *, seed: int, mask_seed: int) -> Acquired:
        """What a method sees of measured k-space or of an image."""
        if isinstance(given, Acquisition):
            return self.undersample(given, seed=seed, mask_seed=mask_seed)
        return self.acquire(given, seed=seed, mask_seed=mask_seed) if self.simulates else Unchanged(given)


class MriProtocol(Protocol):
    """A study of magnetic resonance images."""

    conditions: dict[str, MriCondition] = Field({"acquired": MriCondition()}, min_length=1)
    """The faster or degraded acquisitions, by name. `{}` simulates nothing."""

    def open_cohort(self) -> Cohort:
        cohort = open_cohort(self.cohort, seed=self.seed, phantom="brain")
        if _is_raw(cohort):
            require_a_reference(cohort.cases)
        return cohort

    def arms(self, cohort: Cohort) -> dict[str, Method]:
        return {REFERENCE: RootSumOfSquares() if _is_raw(cohort) else Stored(), **self.methods}

    def acquire(self, data: CaseData, condition: str, seed: int) -> Acquired:
        settings = self.conditions.get(condition, MriCondition())
        mask_seed = derive_seed("mask", seed if settings.mask_per_case else self.seed)
        given = data.scan if isinstance(data, KspaceData) else data.image
        return settings.apply(given, seed=seed, mask_seed=mask_seed)

    def excerpt(self, data: CaseData, slices: int) -> CaseData:
        start = max(0, (data.image.shape[2] - slices) // 2)
        middle = slice(start, start + slices)
        image, labels = (each and replace(each, data=each.data[..., middle]) for each in (data.image, data.labels))
        assert image is not None
        if isinstance(data, KspaceData):
            data = replace(data, scan=replace(data.scan, kspace=data.scan.kspace[:, middle]))
        return replace(data, image=image, labels=labels)

    def condition_identity(self, condition: str) -> str:
        if (settings := self.conditions.get(condition)) is None:
            return ""
        code = code_digest(Undersampling.__module__, *([MASKS[settings.mask].__module__] if settings.mask else []))
        mask_file = settings.mask_file and file_digest(settings.mask_file)
        return digest(settings.model_dump(exclude={"mask_file"}), mask_file, code, file_digest(Path(__file__)))

    def describe(self, condition: str) -> StageRecord:
        settings = self.conditions[condition]
        if not (settings.degrades if self._raw else settings.simulates):
            used = "the measured k-space was" if self._raw else "the images were"
            return StageRecord(description=f"Nothing was simulated: {used} used as acquired.")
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
        coils = f"k-space of {settings.coils} simulated coils, with smooth random sensitivities, was made"
        coils = f"The {coils}" if settings.coils > 1 else "Single-coil k-space was simulated"
        source = f"{coils} from each magnitude slice and {sampling}. {phase}"
        if self._raw:
            source = (
                f"The measured k-space, with its own coils and phase, was {sampling}. These samples are part of "
                "the reference's, so the two arms share some noise."
            )
        return StageRecord(description=source + noise, sampling_fraction=settings.fraction)

    @cached_property
    def _raw(self) -> bool:
        return bool(self.cohort.path) and _is_raw(open_cohort(self.cohort, seed=self.seed))


def _is_raw(cohort: Cohort) -> bool:
    return isinstance(cohort.cases[0], KspaceCase)
