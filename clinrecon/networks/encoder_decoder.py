"""The U shape that DAGAN's and PIDDGAN's generators share."""

from collections.abc import Sequence
from typing import Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.architecture import Architecture

SLOPE = 0.2


class EncoderDecoderSize(Architecture):
    """The widths of a U-shaped network."""

    down: tuple[PositiveInt, ...] = Field(min_length=1)
    """Features after each halving of the resolution."""
    up: tuple[PositiveInt, ...]
    """Features after each doubling."""

    @model_validator(mode="after")
    def _symmetric(self) -> Self:
        if len(self.down) != len(self.up):
            raise ValueError("down and up must hold as many widths as each other")
        return self

    def steps_down(self) -> list[tuple[int, int]]:
        """The features that enter and leave each step."""
        return list(zip((1, *self.down), self.down, strict=False))

    def steps_up(self) -> list[tuple[int, int]]:
        """The same on the way up, where every step but the first also takes the encoder's features."""
        entering = (a + b for a, b in zip((0, *self.up), reversed(self.down), strict=False))
        return list(zip(entering, self.up, strict=True))


class EncoderDecoder(nn.Module):
    """Maps (batch, 1, row, column) images of any size, scaled to about [0, 1], to images of the same size.

    It works on [-1, 1], and adds a tanh correction to its input. The result is not clipped at 1, as the published
    networks' is, because here 1 is the peak of the zero-filled image and the truth may be brighter.
    """

    def __init__(self, down: Sequence[nn.Module], up: Sequence[nn.Module], width: int) -> None:
        super().__init__()
        self.down, self.up, self.head = nn.ModuleList(down), nn.ModuleList(up), nn.Conv2d(width, 1, 1)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)

    def forward(self, image: Tensor) -> Tensor:
        (rows, columns), multiple = image.shape[-2:], 2 ** len(self.down)
        features, skips = F.pad(image, (0, -columns % multiple, 0, -rows % multiple)) * 2 - 1, []
        for step in self.down:
            features = step(features).contiguous(memory_format=torch.channels_last)
            skips.append(features)
        features = self.up[0](skips.pop())
        for step in self.up[1:]:
            features = step(torch.cat([features, skips.pop()], 1))
        with torch.autocast(image.device.type, enabled=False):
            correction = F.linear(features.movedim(1, -1).float(), self.head.weight.flatten(1), self.head.bias)
        return image + correction.movedim(-1, 1)[..., :rows, :columns].tanh() / 2


def normalised(layer: nn.Conv2d | nn.ConvTranspose2d, *, slope: float | None = SLOPE) -> nn.Sequential:
    """``layer``, batch normalisation and, unless ``slope`` is None, a leaky ReLU."""
    activation = [] if slope is None else [nn.LeakyReLU(slope, inplace=True)]
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), *activation)
