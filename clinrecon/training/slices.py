"""What the MRI reconstruction tasks share: their conditions, their slices and their score."""

from abc import abstractmethod
from functools import lru_cache
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from clinrecon.cohorts.case import CaseData
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.fourier import resize_centred
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.refinement import slice_scale
from clinrecon.training.task import Prepared, Task

_VALIDATION_SLICES = 8


class TrainingCondition(Undersampling):
    """A condition to train on."""

    weight: PositiveFloat = 1
    """How often it is drawn, relative to the others."""
    masks: PositiveInt = 64
    """How many different masks it draws from."""

    def mask_number(self, index: int, size: tuple[int, ...]) -> Tensor:
        return _mask(self, size, index)

    def draw_mask(self, size: tuple[int, ...], rng: np.random.Generator) -> Tensor:
        return self.mask_number(int(rng.integers(self.masks)), size)


class SliceTask(Task):
    """Training on fully sampled slices that are undersampled as they are drawn."""

    conditions: tuple[TrainingCondition, ...] = Field(min_length=1)
    """The acquisitions to train on. The first one is used for validation."""

    score_name: ClassVar[str] = "PSNR (dB)"

    def prepare(self, data: CaseData, network: Architecture) -> Prepared:
        slices = torch.as_tensor(data.image.slices)
        scale = slice_scale(slices)
        # Slices are kept in proportion to their signal, since nearly empty ones teach little.
        signal = slices.clamp_min(0).sum((2, 3)) / slices.clamp_min(0).sum((2, 3)).amax(1, keepdim=True)
        filled = signal > 0
        return {"slices": (slices[filled] / scale[filled]).half(), "odds": signal[filled].sqrt().double()}

    def score(self, module: nn.Module, case: Prepared, network: Architecture) -> float:
        (full,) = torch.where(case["odds"] > 0.5)
        target = case["slices"][full[:: max(1, len(full) // _VALIDATION_SLICES)]].float()
        result = self.reconstruct(module, target, self.conditions[0], np.random.default_rng(0))
        return -10 * float((result - target).square().mean().log10())

    @abstractmethod
    def reconstruct(
        self, module: nn.Module, slices: Tensor, condition: TrainingCondition, rng: np.random.Generator
    ) -> Tensor:
        """The network's result for (slice, row, column) images, undersampled by the condition's first mask."""

    def draw_condition(self, rng: np.random.Generator) -> TrainingCondition:
        weights = np.array([condition.weight for condition in self.conditions])
        return self.conditions[rng.choice(len(weights), p=weights / weights.sum())]


def draw_index(case: Prepared, rng: np.random.Generator) -> int:
    odds = case["odds"].numpy()
    return int(rng.choice(len(odds), p=odds / odds.sum()))


def reorient(images: Tensor, rng: np.random.Generator) -> Tensor:
    """(..., row, column) images flipped at random, and one time in four transposed."""
    images = images.mT if rng.random() < 0.25 else images
    return images.flip([axis for axis in (-2, -1) if rng.random() < 0.5])


def crop(images: Tensor, size: tuple[int, ...], rng: np.random.Generator, *, central: float = 1.5) -> Tensor:
    """One crop of (..., row, column) images. The larger ``central`` is, the more often it lies in the middle."""
    images = resize_centred(images, np.maximum(images.shape[-2:], size).tolist())
    for axis, side in enumerate(size, -2):
        images = images.narrow(axis, round(rng.beta(central, central) * (images.shape[axis] - side)), side)
    return images


@lru_cache(maxsize=8192)
def _mask(condition: TrainingCondition, size: tuple[int, int], index: int) -> Tensor:
    return condition.sampling_mask(size, index)
