"""What methods and segmenters have in common."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

from clinrecon.cohorts.case import Case
from clinrecon.core.hashing import code_digest, digest
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Volume
from clinrecon.networks.inference import Precision
from clinrecon.networks.weights import Weights
from clinrecon.study.store import Store

Facts = Mapping[str, float]


class Acquired(Protocol):
    """What any modality's acquisition offers."""

    @property
    def image(self) -> Volume:
        """The plain reconstruction that image-to-image methods start from."""

    @property
    def sampling_fraction(self) -> float:
        """The share of the reference's measurements that it holds."""


@dataclass(frozen=True)
class Arm:
    """One case under one condition and method. The reference arm's condition is empty."""

    case: Case
    condition: str
    method: str


@dataclass(frozen=True)
class Job:
    """One image to reconstruct.

    Attributes:
        acquire: Simulates the acquisition at its first call.
        grid: The case's image, on which to lay files that have no geometry. Not for reconstructing from.
    """

    arm: Arm
    acquire: Callable[[], Acquired]
    grid: Callable[[], Volume]
    precision: Precision


@dataclass(frozen=True)
class Setting:
    """The study around a method, for work that precedes its cases, such as training.

    Attributes:
        name: The method's name in the protocol.
        protocol: The modality's protocol.
        directory: The run's folder, where such work is kept. It need not exist before ``prepare``.
    """

    name: str
    protocol: Any
    cases: Sequence[Case]
    directory: Path = Path()
    progress: bool = False


class Part(Settings):
    """A method or a segmenter, with its settings."""

    type: str
    """Which one it is."""

    modalities: ClassVar[tuple[str, ...]] = ()
    """Where it applies; empty for everywhere."""
    citations: ClassVar[tuple[str, ...]] = ()

    @property
    def in_memory(self) -> bool:
        """Whether it was given a live Python object, of which nothing tells whether it has changed."""
        return any(callable(getattr(self, name)) for name in type(self).model_fields)

    @abstractmethod
    def describe(self) -> str:
        """Whole sentences for the methods section, free of paths."""

    def summarise(self, facts: Sequence[Facts]) -> list[str]:
        """Further sentences, from the facts that it gave with each result."""
        return []

    def cite(self) -> list[str]:
        return list(self.citations)

    def networks(self) -> Sequence[Weights]:
        """Its networks, loaded once."""
        return ()

    def networks_for(self, case: Case) -> Sequence[Weights]:
        """Those that are applied to this case."""
        return self.networks()

    def files(self, arm: Arm) -> Sequence[Path]:
        """The files that it reads for this arm alone."""
        return ()

    def check(self, arms: Sequence[Arm]) -> None:
        """Raise ``InputError`` if it can be seen, before any computing, that it suits none of its arms."""

    def identity(self, store: Store) -> str:
        """A digest of all that decides its results, apart from the case, ``files`` and the precision."""
        modules = [type(self).__module__, *(type(each.module).__module__ for each in self.networks())]
        settings = self.model_dump(exclude={"weights", "train", "conditions", "description"})
        return digest(settings, [each.sha256 for each in self.networks()], code_digest(*modules))
