"""Training a network to refine zero-filled images, with SwinMR's loss."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor, nn

from clinrecon.mri.acquisition import zero_fill
from clinrecon.mri.coils import simulate_coils
from clinrecon.mri.fourier import resize_centred
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.refinement import refine, slice_scale
from clinrecon.networks.weights import WeightsSource
from clinrecon.training.losses import charbonnier, frequency_charbonnier
from clinrecon.training.perceptual import Vgg, open_vgg, swinmr_distance
from clinrecon.training.slices import SliceTask, crop, draw_slice, magnitude, stack_coils
from clinrecon.training.task import Prepared


class Reconstruction(SliceTask):
    """Zero-filled slices in, fully sampled slices out. Whole slices are undersampled and then cropped."""

    type: str = "reconstruction"
    crop: tuple[PositiveInt, PositiveInt] = (96, 96)
    """Rows and columns of an example."""
    pixel: NonNegativeFloat = 15
    """Weight of the loss on pixels."""
    frequency: NonNegativeFloat = 0.1
    """Weight of the loss on frequencies."""
    perceptual: NonNegativeFloat = 0
    """Weight of the loss on the features of `vgg`. The paper has 0.0025."""
    vgg: WeightsSource = "hf://timm/vgg19.tv_in1k"
    """An ImageNet VGG in torchvision's or timm's layout: a hub id, a file or a folder. Only `perceptual` reads it."""
    loss_coils: int = Field(1, ge=1, le=64)
    """1 is the paper's nPI. More is its PI: the pixel and frequency terms compare the images of that many simulated
    coils, or of raw data's own."""

    architectures: ClassVar[tuple[str, ...]] = ("swinmr", "unet")

    def check(self) -> None:
        if self.perceptual:
            open_vgg(self.vgg)

    def downloads(self) -> list[str]:
        return [self.vgg] if self.perceptual else []

    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        """The zero-filled images, the targets and, for the multi-channel loss, the coil maps."""
        examples = []
        for case in cases:
            condition = self.draw_condition(rng)
            image = draw_slice(case, rng)
            target, size = magnitude(image), image.shape[-2:]
            kspace = condition.measure(image[None], condition.draw_mask(size, rng), rng)
            given = resize_centred(zero_fill(kspace[0]), size)
            parts = torch.stack([given, target]) / slice_scale(given)
            if self.loss_coils > 1:
                # These maps times the target are exactly the measured coil images of the paper's equation 23.
                measured = image.is_complex()
                maps = image / target.clamp_min(1e-6) if measured else simulate_coils(size, self.loss_coils, rng)
                parts = torch.cat([parts, maps])
            examples.append(crop(parts, self.crop, rng))
        batch = stack_coils(examples)
        return [*batch[:, :2].real.split(1, dim=1), *([batch[:, 2:]] if self.loss_coils > 1 else [])]

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        maps = batch[2] if self.loss_coils > 1 else 1
        pixel, frequency = self.fidelity(output * maps, batch[1] * maps)
        terms = {"pixel": self.pixel * pixel, "frequency": self.frequency * frequency}
        if self.perceptual:
            terms["perceptual"] = self.perceptual * self.appearance(
                open_vgg(self.vgg).to(output.device), output, batch[1]
            )
        return terms

    def fidelity(self, output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The unweighted pixel and frequency terms, of (batch, coil, row, column) images."""
        return charbonnier(output - target), frequency_charbonnier(output - target)

    def appearance(self, vgg: Vgg, output: Tensor, target: Tensor) -> Tensor:
        """The unweighted perceptual term."""
        return swinmr_distance(vgg, output, target)

    def reconstruct(self, module: nn.Module, kspace: Tensor, mask: Tensor, size: Sequence[int]) -> Tensor:
        return refine(module, resize_centred(zero_fill(kspace), size))
