"""SwinMR as a method."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import torch

from clinrecon.core.citations import SWINMR
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.networks.refinement import refine
from clinrecon.networks.weights import Weights, WeightsSource, open_weights
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Arm, Job


class SwinMRMethod(Method):
    """A Swin transformer that refines each zero-filled slice."""

    type: str = "swinmr"
    weights: WeightsSource = "swinmr-small"
    """A bundled name, a file from `clinrecon train` or in the authors' layout, or a hub id."""
    channel_weights: dict[str, WeightsSource] = {}
    """Other weights for the named contrasts, for one network per contrast as in the paper."""

    modalities: ClassVar[tuple[str, ...]] = ("mri",)
    citations: ClassVar[tuple[str, ...]] = (SWINMR,)

    def describe(self) -> str:
        return (
            "A SwinMR network refined each zero-filled magnitude slice, which it saw divided by that slice's own "
            "maximum. Negative values were set to zero."
        )

    def networks(self) -> Sequence[Weights]:
        return list(self._loaded.values())

    def check(self, arms: Sequence[Arm]) -> None:
        channels = {channel for arm in arms for channel in arm.case.channels}
        if unknown := self.channel_weights.keys() - channels:
            cause = f"channel_weights names {', '.join(sorted(unknown))}, which the cohort lacks"
            raise InputError(cause, f"Choose from: {', '.join(sorted(channels))}.")
        for channel in sorted(channels):
            self._network(channel)

    def reconstruct(self, job: Job) -> Volume:
        image = job.acquire().image
        result = torch.empty(image.slices.shape)
        for channel, given, refined in zip(image.channels, torch.as_tensor(image.slices), result, strict=True):
            refined[:] = refine(self._network(channel).module, given, job.precision)
        return image.with_slices(result.numpy())

    @cached_property
    def _loaded(self) -> dict[str, Weights]:
        return {}

    def _network(self, channel: str) -> Weights:
        source = self.channel_weights.get(channel, self.weights)
        if source not in self._loaded:
            self._loaded[source] = open_weights(source, expect=self.type)
        return self._loaded[source]
