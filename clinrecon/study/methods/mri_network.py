"""What the MRI networks share as methods: they work slice by slice, and each contrast may have its own weights."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor, nn

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.networks.inference import Precision
from clinrecon.networks.weights import WeightsSource
from clinrecon.study.methods.network import NetworkMethod
from clinrecon.study.parts import Acquired, Arm, Job


class MriNetworkMethod(NetworkMethod):
    """A network that reconstructs each slice of each contrast."""

    channel_weights: dict[str, WeightsSource] = {}
    """Other weights for the named contrasts, for one network per contrast as in the SwinMR paper."""

    modalities: ClassVar[tuple[str, ...]] = ("mri",)

    def check(self, arms: Sequence[Arm]) -> None:
        channels = {channel for arm in arms for channel in arm.case.channels}
        if unknown := self.channel_weights.keys() - channels:
            cause = f"channel_weights names {', '.join(sorted(unknown))}, which the cohort lacks"
            raise InputError(cause, f"Choose from: {', '.join(sorted(channels))}.")
        # Only weights that will be used are opened, so that the report lists no others.
        if self.train or channels - self.channel_weights.keys():
            super().check(arms)
        for source in self.channel_weights.values():
            self.network(arms[0].case, source)

    def reconstruct(self, job: Job) -> Volume:
        acquired = job.acquire()
        image = acquired.image
        result = torch.empty(image.slices.shape)
        for index, channel in enumerate(image.channels):
            module = self.network(job.arm.case, self.channel_weights.get(channel)).module
            result[index] = self.apply(module, acquired, index, job.precision)
        return image.with_slices(result.numpy())

    @abstractmethod
    def apply(self, module: nn.Module, acquired: Acquired, channel: int, precision: Precision) -> Tensor:
        """The (slice, row, column) magnitudes of one contrast, on the image's grid."""
