"""Training a network that reconstructs from k-space."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from clinrecon.mri.coils import simulate_coils
from clinrecon.mri.fourier import fft2c, resize_centred
from clinrecon.mri.phase import add_phase
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.refinement import from_kspace
from clinrecon.training.losses import example_rms, relative_error
from clinrecon.training.slices import SliceTask, TrainingCondition, crop, draw_index, reorient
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
    """The share of examples given another size and contrast, a made-up scalp and a noise floor."""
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
        return [torch.stack(tensors) for tensors in zip(*examples, strict=True)]

    def _example(
        self, case: Prepared, condition: TrainingCondition, mask: Tensor, rng: np.random.Generator
    ) -> list[Tensor]:
        image = reorient(case["slices"][draw_index(case, rng)].float(), rng)
        if rng.random() < self.varied:
            image = vary_anatomy(image, rng)
        image = image * rng.uniform(0.9, 1.35)  # Undersampling lowers the peak by which a network's input is scaled.
        if condition.phase == "synthetic":
            image = rough_phase(image, rng) if rng.random() < self.rough else add_phase(image, rng)
        field = np.maximum(image.shape, mask.shape).tolist()
        parts = resize_centred(image[None], field)
        if condition.coils > 1:
            parts = torch.cat([parts, simulate_coils(field, condition.coils, rng)])
        parts = crop(parts, mask.shape, rng, central=3)
        image, maps = parts[:1], [parts[1:]] if condition.coils > 1 else []
        kspace = condition.degrade(fft2c(image * maps[0] if maps else image)[None], mask, rng)[0]
        return [kspace, mask[None], *maps, image.abs()]

    def arguments(self, batch: Sequence[Tensor]) -> Sequence[Tensor]:
        return batch[:-1]

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        if self.loss == "relative":
            return {"relative": relative_error(output, batch[-1])}
        error = output - batch[-1]
        return {"rmse": example_rms(error).mean(), "absolute": 0.5 * error.abs().mean()}

    def reconstruct(
        self, module: nn.Module, slices: Tensor, condition: TrainingCondition, rng: np.random.Generator
    ) -> Tensor:
        mask = condition.mask_number(0, slices.shape[1:])
        maps = simulate_coils(mask.shape, condition.coils, rng) if condition.coils > 1 else None
        kspace = condition.sample(slices, mask, rng, maps=maps)
        result = from_kspace(module, kspace, mask, None if maps is None else maps.expand_as(kspace))
        return resize_centred(result, slices.shape[1:])
