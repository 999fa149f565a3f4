"""Training a network to undo undersampling."""

from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from clinrecon.cohorts.case import CaseData
from clinrecon.mri.acquisition import Undersampling, zero_fill
from clinrecon.mri.fourier import resize_centred
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.refinement import refine, slice_scale
from clinrecon.training.losses import charbonnier, frequency_charbonnier
from clinrecon.training.task import Prepared, Task

_VALIDATION_SLICES = 8


class TrainingCondition(Undersampling):
    """A condition to train on."""

    weight: PositiveFloat = 1
    """How often it is drawn, relative to the others."""
    masks: PositiveInt = 64
    """How many different masks it draws from."""


class Reconstruction(Task):
    """Zero-filled slices in, fully sampled slices out. Whole slices are undersampled and then cropped."""

    type: str = "reconstruction"
    conditions: tuple[TrainingCondition, ...] = Field(min_length=1)
    """The acquisitions to train on. The first one is used for validation."""
    crop: tuple[PositiveInt, PositiveInt] = (96, 96)
    """Rows and columns of an example."""
    pixel: NonNegativeFloat = 15
    """Weight of the Charbonnier loss on pixels."""
    frequency: NonNegativeFloat = 0.1
    """Weight of the Charbonnier loss on frequencies."""

    architectures: ClassVar[tuple[str, ...]] = ("swinmr",)
    score_name: ClassVar[str] = "PSNR (dB)"

    def prepare(self, data: CaseData, network: Architecture) -> Prepared:
        slices = torch.as_tensor(data.image.slices)
        scale = slice_scale(slices)
        # Slices are kept in proportion to their signal, since nearly empty ones teach little.
        signal = slices.clamp_min(0).sum((2, 3)) / slices.clamp_min(0).sum((2, 3)).amax(1, keepdim=True)
        filled = signal > 0
        return {"slices": (slices[filled] / scale[filled]).half(), "odds": signal[filled].sqrt().double()}

    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        weights = np.array([condition.weight for condition in self.conditions])
        pairs = []
        for case in cases:
            condition = self.conditions[rng.choice(len(weights), p=weights / weights.sum())]
            target = case["slices"][rng.choice(len(case["odds"]), p=case["odds"] / case["odds"].sum())].float()
            target = target.T if rng.random() < 0.25 else target
            target = target.flip([axis for axis in (0, 1) if rng.random() < 0.5])
            mask = _mask(condition, target.shape, int(rng.integers(condition.masks)))
            given = _zero_filled(condition, target[None], mask, rng)[0]
            pairs.append(self._crop(torch.stack([given, target]) / slice_scale(given), rng))
        return list(torch.stack(pairs).split(1, dim=1))

    def _crop(self, pair: Tensor, rng: np.random.Generator) -> Tensor:
        """A crop that lies more often in the middle, where the anatomy is."""
        pair = resize_centred(pair, np.maximum(pair.shape[1:], self.crop).tolist())
        for axis, side in enumerate(self.crop, 1):
            pair = pair.narrow(axis, round(rng.beta(1.5, 1.5) * (pair.shape[axis] - side)), side)
        return pair

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        error = output - batch[1]
        return {
            "pixel": self.pixel * charbonnier(error),
            "frequency": self.frequency * frequency_charbonnier(error),
        }

    def score(self, module: nn.Module, case: Prepared, network: Architecture) -> float:
        (full,) = torch.where(case["odds"] > 0.5)
        target = case["slices"][full[:: max(1, len(full) // _VALIDATION_SLICES)]].float()
        condition = self.conditions[0]
        given = _zero_filled(condition, target, _mask(condition, target.shape[1:], 0), np.random.default_rng(0))
        return -10 * float((refine(module, given) - target).square().mean().log10())


@lru_cache(maxsize=2048)
def _mask(condition: TrainingCondition, size: tuple[int, int], index: int) -> Tensor:
    return condition.sampling_mask(size, index)


def _zero_filled(condition: Undersampling, slices: Tensor, mask: Tensor, rng: np.random.Generator) -> Tensor:
    return resize_centred(zero_fill(condition.sample(slices, mask, rng)), slices.shape[1:])
