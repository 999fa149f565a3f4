"""A torso phantom's true activity as an arm."""

from collections.abc import Sequence
from typing import ClassVar

from clinrecon.cohorts.case import Case
from clinrecon.cohorts.projections import ProjectionCase
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Arm, Job


def has_truth(case: Case) -> bool:
    return isinstance(case, ProjectionCase) and case.simulated


class Truth(Method):
    """What a perfect scan would show. A study of patients leaves this arm out."""

    type: str = "truth"

    modalities: ClassVar[tuple[str, ...]] = ("spect",)
    computes: ClassVar[bool] = False
    on_trial: ClassVar[bool] = False

    def describe(self) -> str:
        return (
            "This arm is no reconstruction: it is the phantom's own activity on the image grid, without motion, "
            "attenuation or noise, and is measured like the others."
        )

    def check(self, arms: Sequence[Arm]) -> None:
        if not all(has_truth(arm.case) for arm in arms):
            raise InputError("only a study's own phantoms have a known truth", "Choose another method.")

    def reconstruct(self, job: Job) -> Volume:
        return job.grid()
