"""A second network that is trained against the first."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from torch import Tensor, nn


class Adversary(nn.Module, ABC):
    """A discriminator or critic with its two losses. The loop trains it, and it is no part of the saved weights."""

    updates = 1
    """How many times it is updated for each update of the network."""

    @abstractmethod
    def own_loss(self, output: Tensor, batch: Sequence[Tensor]) -> Tensor:
        """What it minimises, given the network's detached output."""

    @abstractmethod
    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        """The weighted terms that it adds to the network's loss, by name."""
