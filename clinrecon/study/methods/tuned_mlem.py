"""MLEM with the post-filter that does best on validation cases: the baseline that a network has to beat."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import cast

import numpy as np
from pydantic import Field, TypeAdapter

from clinrecon.cohorts import CohortSettings
from clinrecon.cohorts.case import Case
from clinrecon.cohorts.identity import case_digest
from clinrecon.cohorts.perfusion import perfusion_cohort
from clinrecon.cohorts.projections import ProjectionCase, ProjectionData
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import code_digest, derive_seed, digest
from clinrecon.core.rundir import RunDirectory
from clinrecon.core.text import counted
from clinrecon.core.volume import Volume
from clinrecon.spect.acquisition import reconstruct_together
from clinrecon.spect.filters import Butterworth, Gaussian, PostFilter
from clinrecon.study.methods.mlem import ProjectionMethod, describe_filter
from clinrecon.study.parts import Job, Setting
from clinrecon.study.store import Store

_CANDIDATES: tuple[PostFilter, ...] = (
    *(Gaussian(fwhm_mm=width) for width in (3, 4, 5, 6, 7, 8, 10, 12, 15)),
    *(Butterworth(cutoff_per_cm=cut, order=order) for order in (2, 7) for cut in (0.3, 0.37, 0.45, 0.55, 0.7, 0.9)),
)


def smooth_within(image: Volume, post_filter: PostFilter | None) -> Volume:
    """The filtered image, which neither leaks into its blank rim nor fades toward it."""
    if post_filter is None:
        return image
    shown = image.slices > 0
    weight = post_filter.apply(image.with_slices(shown.astype(np.float32))).slices
    return image.with_slices(np.where(shown, post_filter.apply(image).slices / np.maximum(weight, 0.1), 0))


class TunedMlem(ProjectionMethod):
    """The plain reconstruction with, for each condition, the post-filter of the highest mean PSNR on other cases."""

    type: str = "tuned_mlem"
    validation: CohortSettings = CohortSettings(source="phantom", cases=8)
    """The cases that choose the filter: phantoms from the seeds that no study uses, or a `path` of projections."""
    filters: tuple[PostFilter, ...] = Field(_CANDIDATES, min_length=1, repr=False)
    """The candidates, besides no filter. By default 9 Gaussian and 12 Butterworth filters."""

    @property
    def refines(self) -> bool:
        return True

    def describe(self) -> str:
        chosen = "; ".join(f"for {name}, {describe_filter(each)}" for name, each in self._chosen.items())
        source = "phantoms" if self.validation.source else "scans"
        return (
            f"The scan's plain reconstruction was smoothed with the best of {len(self.filters) + 1} choices of "
            f"post-filter, by mean PSNR on validation {source} that are no part of the study: {chosen}. Filters were "
            "normalised within the reconstructed region."
        )

    def identity(self, store: Store) -> str:
        return digest(
            super().identity(store), {name: each and each.model_dump() for name, each in self._chosen.items()}
        )

    def forecast(self, setting: Setting) -> list[str]:
        return [f"{setting.name} first tunes its post-filter on {counted(len(self._cases(setting)), 'case')}."]

    def prepare(self, setting: Setting) -> None:
        protocol, cases, store = setting.protocol, self._cases(setting), Store(RunDirectory(setting.directory).store)
        names = list(self.conditions or protocol.conditions)
        conditions = {name: protocol.condition_identity(name) for name in names}
        key = digest(
            self.model_dump(include={"filters"}), conditions, list(map(case_digest, cases)), code_digest(__name__)
        )
        if (chosen := store.get(key)) is None:
            chosen = {name: each and each.model_dump() for name, each in self._tune(setting, cases, names).items()}
            store.put(key, chosen)
        self._chosen.update(TypeAdapter(dict[str, PostFilter | None]).validate_python(chosen))

    def reconstruct_all(self, jobs: Sequence[Job]) -> list[Volume]:
        if not self._chosen:
            raise InputError("tuned_mlem chooses its filter within a study", "Use mlem with a post_filter.")
        return [smooth_within(job.acquire().image, self._chosen[job.arm.condition]) for job in jobs]

    def _cases(self, setting: Setting) -> Sequence[Case]:
        protocol = setting.protocol
        cases = perfusion_cohort(
            self.validation, protocol.simulation, protocol.camera, seed=protocol.seed, training=True
        ).cases
        if not all(isinstance(case, ProjectionCase) for case in cases):
            raise InputError("the validation cases are images", "Give projections.", self.validation.path or "")
        if self.validation.path and set(map(case_digest, cases)) & set(map(case_digest, setting.cases)):
            raise InputError("some validation cases are in the study too", "Keep them apart.", self.validation.path)
        return cases

    def _tune(self, setting: Setting, cases: Sequence[Case], names: Sequence[str]) -> Mapping[str, PostFilter | None]:
        protocol, candidates = setting.protocol, (None, *self.filters)
        losses = {name: np.zeros(len(candidates)) for name in names}
        for start in range(0, len(cases), protocol.cases_at_once):
            batch = {c.name: cast(ProjectionData, c.load()) for c in cases[start : start + protocol.cases_at_once]}
            references, *conditions = (
                reconstruct_together(
                    [protocol.acquire(data, name, derive_seed(case)) for case, data in batch.items()],
                    protocol.reference,
                )
                for name in ("", *names)
            )
            for name, images in zip(names, conditions, strict=True):
                for image, reference in zip(images, references, strict=True):
                    errors = [np.square(smooth_within(image, each).data - reference.data).mean() for each in candidates]
                    losses[name] += np.log(np.maximum(errors, np.finfo(np.float32).tiny))
        return {name: candidates[int(loss.argmin())] for name, loss in losses.items()}

    @cached_property
    def _chosen(self) -> dict[str, PostFilter | None]:
        return {}
