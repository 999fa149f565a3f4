"""MLEM and OSEM as a method."""

from collections.abc import Sequence
from typing import ClassVar, cast

from clinrecon.cohorts.projections import ProjectionCase
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.spect.acquisition import SpectAcquisition, reconstruct_together
from clinrecon.spect.filters import Gaussian, PostFilter
from clinrecon.spect.mlem import MlemSettings
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Arm, Job


class ProjectionMethod(Method):
    """A SPECT method that starts from counts, and takes a batch of cases at a time."""

    modalities: ClassVar[tuple[str, ...]] = ("spect",)

    def check(self, arms: Sequence[Arm]) -> None:
        if not all(isinstance(arm.case, ProjectionCase) for arm in arms):
            cause = f"{self.type} needs projections, and was given reconstructed images"
            raise InputError(cause, "Give .npy or .npz files of counts, or choose a method that works on images.")

    def reconstruct(self, job: Job) -> Volume:
        return self.reconstruct_all([job])[0]

    @staticmethod
    def scans(jobs: Sequence[Job]) -> list[SpectAcquisition]:
        return [cast(SpectAcquisition, job.acquire()) for job in jobs]


def describe_filter(post_filter: PostFilter | None) -> str:
    if isinstance(post_filter, Gaussian):
        return f"a Gaussian post-filter of {post_filter.fwhm_mm:g} mm FWHM"
    if post_filter:
        return f"a Butterworth post-filter of order {post_filter.order:g} at {post_filter.cutoff_per_cm:g} cycles/cm"
    return "no post-filter"


class Mlem(MlemSettings, ProjectionMethod):
    """Maximum-likelihood expectation maximisation, or OSEM with several subsets."""

    type: str = "mlem"

    citations: ClassVar[tuple[str, ...]] = (
        "Shepp LA, Vardi Y. Maximum likelihood reconstruction for emission tomography. "
        "IEEE Trans Med Imaging 1982;1:113-122.",
    )

    def describe(self) -> str:
        kind = "MLEM" if self.subsets == 1 else f"OSEM in {self.subsets} subsets"
        smoothing = describe_filter(self.post_filter)
        return (
            f"{kind} ran for {self.iterations} iterations, with {smoothing} and no attenuation or scatter correction."
        )

    def reconstruct_all(self, jobs: Sequence[Job]) -> list[Volume]:
        return reconstruct_together(self.scans(jobs), self)


class WholeScanMlem(Mlem):
    """The reference arm of cases that hold projections."""

    def describe(self) -> str:
        return f"The reference arm is reconstructed from every angle and count of the scan. {super().describe()}"
