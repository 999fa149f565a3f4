"""Training a network that reconstructs from k-space."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from clinrecon.mri.coils import simulate_coils
from clinrecon.mri.espirit import espirit
from clinrecon.mri.fourier import fft2c, resize_centred
from clinrecon.mri.phase import add_phase
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.refinement import from_kspace
from clinrecon.training.losses import example_rms, relative_error
from clinrecon.training.slices import SliceTask, TrainingCondition, crop, draw_slice, magnitude, stack_coils
from clinrecon.training.task import Prepared
from clinrecon.training.variation import rough_phase, vary_anatomy


class Unrolled(SliceTask):
    """k-space in, fully sampled magnitudes out. Slices are cropped and then undersampled, one condition a batch."""

    type: str = "unrolled"
    crops: tuple[tuple[PositiveInt, PositiveInt], ...] = Field(((256, 256),), min_length=1)
    """Rows and columns of an example, of which each batch takes one. A strip of whole rows suits masks of columns."""
    square: PositiveInt = 256
    """The side of an example under any other mask."""
    varied: float = Field(0, ge=0, le=1)
    """The share of examples given another size and contrast, a made-up scalp and a noise floor. Raw data is not."""
    rough: float = Field(0, ge=0, le=1)
    """The share of examples with phase whose phase is steep and uneven."""
    loss: Literal["rmse", "relative"] = "rmse"
    """`rmse` adds each example's root mean square error and its mean absolute error. `relative` is ADMM-Net's."""

    architectures: ClassVar[tuple[str, ...]] = ("cascade", "admm_net")

    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        """k-space, masks, with several coils their maps, and last the targets."""
        condition, size = self.draw_condition(rng), self.crops[rng.integers(len(self.crops))]
        first = condition.mask_number(0, size)
        if not (first == first[0]).all():
            size = (self.square, self.square)
        examples = [self._example(case, condition, condition.draw_mask(size, rng), rng) for case in cases]
        kspace, masks, maps, targets = map(stack_coils, zip(*examples, strict=True))
        return [kspace, masks, maps, targets] if kspace.shape[1] > 1 else [kspace, masks, targets]

    def _example(
        self, case: Prepared, condition: TrainingCondition, mask: Tensor, rng: np.random.Generator
    ) -> list[Tensor]:
        image = draw_slice(case, rng)
        if not image.is_complex() and rng.random() < self.varied:
            image = vary_anatomy(image, rng)
        image = image * rng.uniform(0.9, 1.35)  # Undersampling lowers the peak by which a network's input is scaled.
        field = np.maximum(image.shape[-2:], mask.shape).tolist()
        if image.is_complex():
            coils = resize_centred(image, field)
            maps = espirit(fft2c(coils)[None], torch.ones(field))[0] if len(coils) > 1 else torch.ones_like(coils)
        else:
            if condition.phase == "synthetic":
                image = rough_phase(image, rng) if rng.random() < self.rough else add_phase(image, rng)
            several = condition.coils > 1
            maps = simulate_coils(field, condition.coils, rng) if several else torch.ones(1, *field, dtype=torch.cfloat)
            coils = resize_centred(image, field) * maps
        coils, maps = crop(torch.stack([coils, maps]), mask.shape, rng, central=3)
        return [condition.measure(coils[None], mask, rng)[0], mask[None], maps, magnitude(coils)[None]]

    def arguments(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        return batch[:-1]

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        if self.loss == "relative":
            return {"relative": relative_error(output, batch[-1])}
        error = output - batch[-1]
        return {"rmse": example_rms(error).mean(), "absolute": 0.5 * error.abs().mean()}

    def reconstruct(self, module: nn.Module, kspace: Tensor, mask: Tensor, size: Sequence[int]) -> Tensor:
        maps = espirit(kspace, mask) if kspace.shape[1] > 1 else None
        return resize_centred(from_kspace(module, kspace, mask, maps), size)
