"""What a reconstruction method provides."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from clinrecon.core.volume import Array, Volume
from clinrecon.study.parts import Arm, Facts, Job, Part, Setting


@dataclass(frozen=True)
class Aligned:
    """A method's result beside its reference.

    Attributes:
        image: On the reference's grid and scale.
        native: On its own grid, with ``motion`` in its affine.
        motion: 4x4, from the result's own millimetres to the reference's.
        facts: What ``summarise`` will need to say of it.
    """

    image: Volume
    native: Volume
    motion: Array = field(default_factory=lambda: np.eye(4))
    facts: Facts = field(default_factory=dict)


class Method(Part):
    """Turns an acquisition into an image. Register a subclass in ``METHODS``."""

    conditions: tuple[str, ...] | None = None
    """The conditions to run under. By default, all."""

    computes: ClassVar[bool] = True
    """False if it only reads images. Computed ones are rounded to 16 bits, kept and reused."""
    on_trial: ClassVar[bool] = True
    """False for a mere yardstick, whose likeness to the reference, such as PSNR, is not measured."""

    @property
    def refines(self) -> bool:
        """Whether it starts from the acquisition's plain reconstruction, which cases may then make together."""
        return False

    def forecast(self, setting: Setting) -> list[str]:
        """Check what ``prepare`` will do, and announce it in whole sentences."""
        return []

    def prepare(self, setting: Setting) -> None:
        """Train or tune before the first case. Every process of a run calls it, so keep the result in its folder."""

    @abstractmethod
    def reconstruct(self, job: Job) -> Volume:
        """The image, with the case's channels."""

    def reconstruct_all(self, jobs: Sequence[Job]) -> list[Volume]:
        """Override this where cases can share work."""
        return [self.reconstruct(job) for job in jobs]

    def align(self, image: Volume, reference: Volume) -> Aligned:
        """Bring the image onto the reference's grid and scale."""
        return Aligned(image, image)

    def attributes(self, arm: Arm) -> Mapping[str, str]:
        """Facts about this arm that measures read, such as ``scan_time``."""
        return {}
