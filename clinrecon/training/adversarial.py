"""Training with DAGAN's loss, which PIDDGAN and the U-Net baseline share."""

from collections.abc import Sequence
from typing import ClassVar

import torch
from pydantic import Field, NonNegativeFloat
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.architecture import Architecture
from clinrecon.networks.dagan import DaganSize, Discriminator
from clinrecon.networks.piddgan import PiddganSize
from clinrecon.networks.weights import WeightsSource
from clinrecon.training.adversary import Adversary
from clinrecon.training.losses import relative_error, spectrum_error
from clinrecon.training.perceptual import Vgg, dagan_distance
from clinrecon.training.reconstruction import Reconstruction

# The mean of the two Sobel kernels. PIDDGAN's authors take its absolute response, not the gradient's magnitude.
_SOBEL = ((-1.0, -1.0, 0.0), (-1.0, 0.0, 1.0), (0.0, 1.0, 1.0))


class Adversarial(Reconstruction):
    """The relative error, the error of the spectrum's modulus, VGG features, and the network's discriminators."""

    type: str = "adversarial"
    vgg: WeightsSource = "hf://timm/vgg16.tv_in1k"
    """An ImageNet VGG in torchvision's or timm's layout: a hub id, a file or a folder. Only `perceptual` reads it."""
    adversarial: NonNegativeFloat = 1
    """Weight of the discriminators' verdict. `unet` has none."""
    edges: float = Field(0.4, gt=0, lt=1)
    """For `piddgan`, the share of that weight that goes to the discriminator of edges."""

    architectures: ClassVar[tuple[str, ...]] = ("dagan", "piddgan", "unet")

    def fidelity(self, output: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return relative_error(output, target), spectrum_error(output, target)

    def appearance(self, vgg: Vgg, output: Tensor, target: Tensor) -> Tensor:
        return dagan_distance(vgg, output, target)

    def adversary(self, network: Architecture) -> Adversary | None:
        if not self.adversarial or not isinstance(network, DaganSize | PiddganSize):
            return None
        shares = {"image": 1 - self.edges, "edges": self.edges} if isinstance(network, PiddganSize) else {"image": 1}
        weights = {view: self.adversarial * share for view, share in shares.items()}
        return _Discriminators(network.discriminator, self.crop, weights)


class _Discriminators(Adversary):
    """One discriminator for each view of the image, with the non-saturating cross-entropy."""

    def __init__(self, width: int, size: tuple[int, int], weights: dict[str, float]) -> None:
        super().__init__()
        self.weights = weights
        self.judges = nn.ModuleDict({view: Discriminator(width, size) for view in weights})

    def own_loss(self, output: Tensor, batch: Sequence[Tensor]) -> Tensor:
        terms = [
            F.softplus(self._logits(view, output)) + F.softplus(-self._logits(view, batch[1])) for view in self.judges
        ]
        return torch.stack(terms).sum(0).mean()

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        return {
            f"adversarial_{view}": weight * F.softplus(-self._logits(view, output)).mean()
            for view, weight in self.weights.items()
        }

    def _logits(self, view: str, images: Tensor) -> Tensor:
        return self.judges[view](sobel(images) if view == "edges" else images)


def sobel(images: Tensor) -> Tensor:
    """The edges of (batch, 1, row, column) images."""
    return F.conv2d(images, images.new_tensor(_SOBEL)[None, None], padding=1).abs()
