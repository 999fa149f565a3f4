"""Training the tumour network, on fully sampled images only."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import numpy as np
import torch
from monai.losses import DiceLoss, GeneralizedDiceLoss
from monai.metrics import compute_dice
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.cohorts.case import CaseData
from clinrecon.core.errors import InputError
from clinrecon.networks.architecture import Architecture
from clinrecon.networks.brats_unet import BratsUNetSize
from clinrecon.networks.segmenter_input import prepare, with_context
from clinrecon.networks.tumour import REGIONS, region_probabilities, tumour_probabilities
from clinrecon.training.task import Prepared, Task


class Segmentation(Task):
    """Slices of four contrasts in, tumour classes out."""

    type: str = "segmentation"
    crop: tuple[PositiveInt, PositiveInt] = (192, 152)
    """Rows and columns of an example."""
    tumour_share: NonNegativeFloat = 0
    """The share of examples drawn from slices with tumour. The rest come from any slice."""
    augmentation: NonNegativeFloat = 0
    """Strength of random rotation, zoom, contrast and bias field. With 0 there are flips alone, as in the paper."""
    dice: Literal["generalised", "regions"] = "generalised"
    """The paper's generalised Dice loss over classes, or the plain one over WT, TC and ET."""
    cross_entropy: NonNegativeFloat = 1.25
    """Weight of the cross-entropy."""

    architectures: ClassVar[tuple[str, ...]] = ("brats_unet",)
    score_name: ClassVar[str] = "Mean Dice"

    def prepare(self, data: CaseData, network: Architecture) -> Prepared:
        assert isinstance(network, BratsUNetSize)
        if data.labels is None or not set(REGIONS) <= set(data.labels.channels):
            raise InputError("the case has no WT, TC and ET labels", "Train the segmenter on a labelled cohort.")
        if len(data.image.channels) != network.contrasts:
            cause = f"the case has {len(data.image.channels)} contrasts and the network takes {network.contrasts}"
            raise InputError(cause, "Set network.contrasts or task.channels.")
        image, frame = prepare(data.image, network.normalisation)
        # The regions are nested, so the number that a voxel lies in is its class.
        classes = frame.enter(data.labels.select(REGIONS)).round().sum(0).byte()
        return {
            "image": image.half(),
            "classes": classes,
            "tumour": classes.flatten(1).any(1).nonzero().flatten(),
            "slice_mm": torch.tensor(frame.slice_mm),
        }

    def draw(self, cases: Sequence[Prepared], network: Architecture, rng: np.random.Generator) -> list[Tensor]:
        assert isinstance(network, BratsUNetSize)
        images, labels = [], []
        for case in cases:
            on_tumour = len(case["tumour"]) and rng.random() < self.tumour_share
            index = int(rng.choice(case["tumour"]) if on_tumour else rng.integers(len(case["classes"])))
            reach = case["slice_mm"] * rng.uniform(1 - 0.3 * self.augmentation, 1 + 0.3 * self.augmentation)
            image = with_context(case["image"], torch.tensor([index]), network.context_mm, float(reach)).float()
            grid = self._random_grid(image.shape[2:], rng)
            image = F.grid_sample(self._vary_intensity(image, network.contrasts, rng), grid, align_corners=False)
            one_hot = F.one_hot(case["classes"][index].long(), len(REGIONS) + 1).permute(2, 0, 1)[None].float()
            images.append(image)
            labels.append(F.grid_sample(one_hot, grid, align_corners=False).max(1).indices)
        return [torch.cat(images), torch.cat(labels)]

    def _random_grid(self, size: torch.Size, rng: np.random.Generator) -> Tensor:
        """Where each pixel of a flipped, turned, zoomed and shifted crop lies in a slice of ``size``."""
        strength = self.augmentation * (rng.random() < 0.7)
        angle, zoom = rng.normal(0, 0.3 * strength), np.exp(rng.normal(0, 0.12 * strength, 2))
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        source, crop = np.array(size[::-1]), np.array(self.crop[::-1])
        linear = turn * zoom * rng.choice([-1, 1], 2) * crop / source[:, None]
        spare = source - crop
        shift = (2 * rng.integers(np.minimum(spare, 0), np.maximum(spare, 0) + 1) - spare) / source
        affine = torch.tensor(np.column_stack([linear, shift]), dtype=torch.float32)
        return F.affine_grid(affine[None], [1, 1, *self.crop], align_corners=False)

    def _vary_intensity(self, image: Tensor, contrasts: int, rng: np.random.Generator) -> Tensor:
        """Change each contrast's gain, curve and bias field, alike in the slices of its context, and add noise."""

        def normal(*shape: int) -> Tensor:
            return torch.from_numpy(rng.standard_normal(shape, np.float32))

        slices = image.view(-1, contrasts, *image.shape[2:])
        gain, curve = self.augmentation * normal(2, contrasts, 1, 1)
        bias = F.interpolate(self.augmentation * normal(1, contrasts, 3, 3), image.shape[2:], mode="bilinear")
        varied = slices * (0.15 * gain).exp() + 0.25 * curve * F.softplus(slices - 1) + 0.2 * bias
        varied += (0.01 + 0.15 * self.augmentation * rng.random() ** 2) * normal(*slices.shape)
        return varied.where(slices != 0, 0).view(image.shape)

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        logits, classes = output.contiguous(), batch[1]
        if self.dice == "generalised":
            dice = GeneralizedDiceLoss(to_onehot_y=True, softmax=True, batch=True)(logits, classes[:, None])
        else:
            dice = DiceLoss(batch=True, smooth_nr=1, smooth_dr=1)(region_probabilities(logits), _regions(classes))
        return {"dice": dice, "cross_entropy": self.cross_entropy * F.cross_entropy(logits, classes)}

    def score(self, module: nn.Module, case: Prepared, network: Architecture) -> float:
        assert isinstance(network, BratsUNetSize)
        found = tumour_probabilities(module, case["image"], network.context_mm, float(case["slice_mm"])) > 0.5
        return float(compute_dice(found[None], _regions(case["classes"][None]), ignore_empty=False).mean())


def _regions(classes: Tensor) -> Tensor:
    return torch.stack([classes > depth for depth in range(len(REGIONS))], 1)
