"""What the MRI reconstruction tasks share: their conditions, their slices and their score.

A case's images are real (slice, row, column) magnitudes or, from raw data, complex (slice, coil, row, column).
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from clinrecon.cohorts.case import CaseData
from clinrecon.cohorts.kspace import KspaceData
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.fourier import fft2c, ifft2c, power, resize_centred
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

    def measure(self, images: Tensor, mask: Tensor, rng: np.random.Generator) -> Tensor:
        """The masked (slice, coil, row, column) k-space of a case's images."""
        if images.is_complex():
            return self.degrade(fft2c(resize_centred(images, mask.shape)), mask, rng)
        return self.sample(images, mask, rng)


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
        if isinstance(data, KspaceData):
            scans = dict(zip(data.scan.channels, data.scan.kspace, strict=True))
            kspace = (part for name in data.image.channels for part in scans[name])
            coils = [
                torch.view_as_real(resize_centred(ifft2c(part), data.scan.size) / peak).half()
                for part, peak, kept in zip(kspace, scale.flatten(), filled.flatten(), strict=True)
                if kept
            ]
            return {"slices": torch.stack(coils), "odds": signal[filled].sqrt().double()}
        return {"slices": (slices[filled] / scale[filled]).half(), "odds": signal[filled].sqrt().double()}

    def score(self, module: nn.Module, case: Prepared, network: Architecture) -> float:
        (full,) = torch.where(case["odds"] > 0.5)
        images, condition = _images(case, full[:: max(1, len(full) // _VALIDATION_SLICES)]), self.conditions[0]
        mask = condition.mask_number(0, images.shape[-2:])
        kspace = condition.measure(images, mask, np.random.default_rng(0))
        error = self.reconstruct(module, kspace, mask, images.shape[-2:]) - magnitude(images)
        return -10 * float(error.square().mean().log10())

    @abstractmethod
    def reconstruct(self, module: nn.Module, kspace: Tensor, mask: Tensor, size: Sequence[int]) -> Tensor:
        """The network's (slice, row, column) magnitudes, of ``size``, as a study would get them."""

    def draw_condition(self, rng: np.random.Generator) -> TrainingCondition:
        weights = np.array([condition.weight for condition in self.conditions])
        return self.conditions[rng.choice(len(weights), p=weights / weights.sum())]


def draw_slice(case: Prepared, rng: np.random.Generator) -> Tensor:
    """One of a case's images, without the slice axis, flipped at random and one time in four transposed."""
    odds = case["odds"].numpy()
    image = _images(case, int(rng.choice(len(odds), p=odds / odds.sum())))
    image = image.mT if rng.random() < 0.25 else image
    return image.flip([axis for axis in (-2, -1) if rng.random() < 0.5])


def magnitude(images: Tensor) -> Tensor:
    """Real images as they are, or the root sum of squares of complex (..., coil, row, column) ones."""
    return power(images).sum(-3).sqrt() if images.is_complex() else images


def stack_coils(examples: Sequence[Tensor]) -> Tensor:
    """Stack (coil, row, column) tensors, giving those with fewer coils empty ones."""
    return pad_sequence(list(examples), batch_first=True)


def crop(images: Tensor, size: tuple[int, ...], rng: np.random.Generator, *, central: float = 1.5) -> Tensor:
    """One crop of (..., row, column) images. The larger ``central`` is, the more often it lies in the middle."""
    images = resize_centred(images, np.maximum(images.shape[-2:], size).tolist())
    for axis, side in enumerate(size, -2):
        images = images.narrow(axis, round(rng.beta(central, central) * (images.shape[axis] - side)), side)
    return images


def _images(case: Prepared, index: Tensor | int) -> Tensor:
    images = case["slices"][index].float()
    return torch.view_as_complex(images) if case["slices"].ndim > 3 else images


@lru_cache(maxsize=8192)
def _mask(condition: TrainingCondition, size: tuple[int, int], index: int) -> Tensor:
    return condition.sampling_mask(size, index)
