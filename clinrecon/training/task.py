"""What differs between families of networks: their examples, their loss and their score."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

import numpy as np
from pydantic import SerializeAsAny
from torch import Tensor, nn

from clinrecon.cohorts.case import CaseData
from clinrecon.core.registry import Registry
from clinrecon.core.settings import Settings, chosen_from
from clinrecon.networks.architecture import Architecture

Prepared = Mapping[str, Tensor]
"""One case as its task keeps it on disk between steps."""


class Task(Settings):
    """A kind of training."""

    type: str
    """The task's name."""
    channels: tuple[str, ...] | None = None
    """The contrasts to train on, in order. By default, all of the cohort's."""

    architectures: ClassVar[tuple[str, ...]]
    """The networks that it can train."""
    score_name: ClassVar[str]
    """The validation score, of which more is better."""
    phantom: ClassVar[str] = "brain"

    @abstractmethod
    def prepare(self, data: CaseData, network: Architecture) -> Prepared:
        """The tensors that ``draw`` and ``score`` need of a case."""

    @abstractmethod
    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        """A batch with one random example from each case. Its first tensor is the network's input."""

    @abstractmethod
    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        """The weighted terms of the loss, by name."""

    @abstractmethod
    def score(self, module: nn.Module, case: Prepared, network: Architecture) -> float:
        """The score on one validation case, the same at every call for the same weights."""


TASKS: Registry[type[Task]] = Registry(
    "task",
    {
        "reconstruction": "clinrecon.training.reconstruction:Reconstruction",
        "segmentation": "clinrecon.training.segmentation:Segmentation",
    },
)

AnyTask = Annotated[SerializeAsAny[Task], chosen_from(TASKS)]
