"""What a segmenter provides."""

from abc import abstractmethod
from collections.abc import Sequence

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.networks.inference import Precision
from clinrecon.study.methods.method import Aligned
from clinrecon.study.parts import Arm, Part


class Segmenter(Part):
    """Finds regions in an arm's image, the same way for every arm. Register a subclass in ``SEGMENTERS``."""

    @property
    @abstractmethod
    def regions(self) -> tuple[str, ...]:
        """The names of the regions that it finds."""

    @abstractmethod
    def segment(self, image: Aligned, arm: Arm, precision: Precision) -> Volume:
        """Boolean regions on the reference's grid."""

    @property
    def inputs(self) -> tuple[str, ...]:
        """The channels that it reads, in order."""
        return ()

    def check(self, arms: Sequence[Arm]) -> None:
        if not any(set(self.inputs) <= set(arm.case.channels) for arm in arms):
            cause = (
                f"the segmenter reads {', '.join(self.inputs)}, and the cases have {', '.join(arms[0].case.channels)}"
            )
            raise InputError(cause, "Give a cohort with those channels, or a protocol without this segmenter.")
