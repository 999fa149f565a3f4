"""The cohort's own image, as an acquisition and as the reference arm."""

from dataclasses import dataclass
from typing import ClassVar

from clinrecon.core.volume import Volume
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Job


@dataclass(frozen=True)
class Unchanged:
    """The acquisition under a condition that simulates nothing."""

    image: Volume
    sampling_fraction: float = 1.0


class Stored(Method):
    """The image as the cohort holds it."""

    type: str = "stored"

    computes: ClassVar[bool] = False

    def describe(self) -> str:
        return "The reference arm is the cohort's own image, unchanged."

    def reconstruct(self, job: Job) -> Volume:
        return job.acquire().image


class RootSumOfSquares(Stored):
    """The image of a fully sampled raw scan."""

    def describe(self) -> str:
        return "The reference arm is the root sum of squares of the coils' images from all the measured k-space."
