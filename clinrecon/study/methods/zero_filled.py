"""The baseline of MRI reconstruction."""

from typing import ClassVar

from clinrecon.core.volume import Volume
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Job


class ZeroFilled(Method):
    """The magnitude of the inverse Fourier transform, with zeros for the points not sampled."""

    type: str = "zero_filled"

    modalities: ClassVar[tuple[str, ...]] = ("mri",)

    def describe(self) -> str:
        return (
            "Zero filling takes the magnitude of the inverse Fourier transform of the sampled k-space, or with "
            "several coils their root sum of squares."
        )

    def reconstruct(self, job: Job) -> Volume:
        return job.acquire().image
