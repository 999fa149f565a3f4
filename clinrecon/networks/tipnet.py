"""TIP-Net (Xie et al., MICCAI 2023): a projection network, and two 3-D CNNs over its image and two others."""

from typing import Any, ClassVar, Self

import torch
from pydantic import model_validator
from torch import Tensor, nn

from clinrecon.networks.cnn3d import Chain, Cnn3dSize, slab
from clinrecon.networks.pnet import PNet, PNetSize


class TipNetSize(Cnn3dSize):
    """The sizes of each 3-D CNN, and those of the projection network."""

    type: str = "tipnet"
    pnet: PNetSize = PNetSize()
    """The projection network, which is tied to one scanner's projections and grid."""

    small: ClassVar[dict[str, Any]] = Cnn3dSize.small | {
        "pnet": {
            "token": 16,
            "width": 24,
            "heads": 2,
            "layers": 1,
            "filters": 16,
            "dilations": (2, 4, 1),
            "shared_cnn": True,
        }
    }

    @model_validator(mode="after")
    def _heads_divide(self) -> Self:
        if self.pnet.width % self.pnet.heads:
            raise ValueError("pnet.width must be a multiple of pnet.heads")
        return self

    def build(self) -> nn.Module:
        return TipNet(self)


class TipNet(nn.Module):
    """Its result has two channels: the final image, and the projection network's."""

    def __init__(self, size: TipNetSize) -> None:
        super().__init__()
        self.pnet, self.inet = PNet(size.pnet), Chain(size, 2, extra=2)

    def forward(self, image: Tensor, back: Tensor, counts: Tensor, slices: Tensor | None = None) -> Tensor:
        image, back = slab(image, slices), slab(back, slices)
        first = 0 if slices is None else int(slices[0, 0])
        direct = self.pnet(counts, back, slice(first, first + image.shape[2]))
        return torch.cat([self.inet(torch.cat([image, direct, back], 1)), direct], 1)
