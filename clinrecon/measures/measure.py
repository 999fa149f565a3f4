"""What a measure is given and what it returns."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

from clinrecon.core.settings import Settings
from clinrecon.core.volume import Volume

T = TypeVar("T")
Need = Literal["image", "regions", "examiner", "kspace"]


@dataclass(frozen=True)
class Value:
    """One row of the measurements. ``note`` says where a rule gave the value, as for an empty mask."""

    target: str
    metric: str
    value: float
    note: str = ""


@dataclass(frozen=True)
class Evidence:
    """One arm of one case. Every volume but ``native`` lies on the reference's grid.

    Attributes:
        image: The arm's image, its intensity scale matched by the method's rule.
        reference: The reference arm's image.
        native: The arm's image on its own grid, never interpolated. Its affine includes any registration.
        regions: The arm's segmentation.
        reference_regions: The reference arm's segmentation.
        labels: The cohort's own labels.
        attributes: The case's attributes, with the arm's own (such as ``scan_time``) on top.
        is_reference: Whether this is the reference arm.
    """

    image: Volume
    reference: Volume
    native: Volume
    regions: Volume | None = None
    reference_regions: Volume | None = None
    labels: Volume | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    is_reference: bool = False
    _memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    def shared(self, compute: Callable[["Evidence"], T]) -> T:
        """``compute(self)``, worked out once for all the measures that need it."""
        if compute not in self._memo:
            self._memo[compute] = compute(self)
        return self._memo[compute]


class Measure(Settings):
    """A measure with its settings. Register a subclass in ``clinrecon.measures.MEASURES``."""

    needs: ClassVar[tuple[Need, ...]] = ("image",)
    """What it reads of the arm. One that needs regions needs a segmenter, and one that needs the modality's
    ``examiner`` gets its values from there, once every case has been read. One that needs ``kspace`` runs MRI
    methods again on data of its own."""
    citations: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def definitions(self) -> dict[str, str]:
        """Each metric that it can give, with a definition that states these settings."""

    @abstractmethod
    def compute(self, evidence: Evidence) -> list[Value]:
        """The values for one arm."""

    def targets(self, channels: Sequence[str], regions: Sequence[str]) -> list[str]:
        """The targets that its values can have, in a study with these channels and regions."""
        return list(regions if "regions" in self.needs else channels)

    def forecast(self) -> list[str]:
        """Sentences on what it must fetch, for the user to read before anything is computed."""
        return []

    def check(self, channels: Sequence[str]) -> None:
        """Load what it needs, and raise ``InputError`` if that fails or it does not suit a cohort's channels."""


class WholeArm(Measure):
    """A measure with one value for all of an arm's cases. The values go to a table of their own."""

    def compute(self, evidence: Evidence) -> list[Value]:
        return []


class Probe(Measure, Generic[T]):
    """A measure that changes each case before acquisition, and reads what every method makes of the change.

    The changed case is acquired with the same mask, phase and noise, and reconstructed beside the unchanged one,
    which all other measures read.
    """

    needs = ("image", "kspace")
    folder: ClassVar[str]
    """Where the changed case's images are kept, inside each arm's folder."""

    def compute(self, evidence: Evidence) -> list[Value]:
        return []

    @abstractmethod
    def design(self, image: Volume, labels: Volume | None, seed: int) -> T:
        """Once per case: what to change in its fully sampled image."""

    @abstractmethod
    def alter(self, design: T, image: Volume) -> Volume:
        """The fully sampled image with that change."""

    @abstractmethod
    def read(self, design: T, plain: Volume, altered: Volume) -> list[Value]:
        """The values for one arm, from its results without and with the change."""
