"""What differs between families of networks: their examples, their loss and their score."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import SerializeAsAny
from torch import Tensor, nn

from clinrecon.cohorts import Cohort, CohortSettings, open_cohort
from clinrecon.cohorts.case import CaseData
from clinrecon.core.hashing import code_digest, digest
from clinrecon.core.registry import Registry
from clinrecon.core.settings import Settings, chosen_from
from clinrecon.core.volume import Volume
from clinrecon.networks.architecture import Architecture
from clinrecon.training.adversary import Adversary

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
    cases_at_once: ClassVar[int] = 1
    """How many cases ``prepare_all`` is given."""
    keeps_phantoms: ClassVar[bool] = False
    """Whether phantoms are so slow to prepare that they stay in the user's cache for the next training."""

    def check(self) -> None:
        """Raise ``InputError`` if something that training will need, such as a loss's weights, cannot be had."""

    def downloads(self) -> list[str]:
        """The pretrained weights that ``check`` fetches."""
        return []

    def open_cohort(self, settings: CohortSettings, seed: int) -> Cohort:
        """List patients, or phantoms from the seeds that are reserved for training."""
        return open_cohort(settings, seed=seed, training=True)

    def preparation(self, network: Architecture) -> str:
        """A digest of all that decides ``prepare_all``, apart from the case."""
        return digest(network.model_dump(), code_digest(type(self).__module__))

    def prepare_all(self, cases: Sequence[CaseData], network: Architecture) -> list[tuple[Prepared, Volume]]:
        """Each case's tensors, and the image by which a study would know it. Override it where cases share work."""
        return [(self.prepare(data, network), data.image) for data in cases]

    def card_facts(self) -> dict[str, Any]:
        """Further fields of the weights' model card."""
        return {}

    @abstractmethod
    def prepare(self, data: CaseData, network: Architecture) -> Prepared:
        """The tensors that ``draw`` and ``score`` need of a case."""

    @abstractmethod
    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        """A batch with one random example from each case."""

    def arguments(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        """The tensors of a batch that the network is called with."""
        return batch[:1]

    def adversary(self, network: Architecture) -> Adversary | None:
        """A fresh discriminator or critic, if the loss has one."""
        return None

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
        "unrolled": "clinrecon.training.unrolled:Unrolled",
        "adversarial": "clinrecon.training.adversarial:Adversarial",
        "fewview": "clinrecon.training.fewview:FewView",
        "segmentation": "clinrecon.training.segmentation:Segmentation",
    },
)

AnyTask = Annotated[SerializeAsAny[Task], chosen_from(TASKS)]
