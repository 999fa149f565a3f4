"""DAGAN (Yang et al. 2018), with the layers that give the SwinMR paper's parameter counts."""

from itertools import pairwise
from math import ceil, prod
from typing import Any, ClassVar

from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.encoder_decoder import SLOPE, EncoderDecoder, EncoderDecoderSize, normalised

_HALVINGS = 6


class DaganSize(EncoderDecoderSize):
    """A U-Net of 4x4 strided convolutions that refines a zero-filled magnitude image, and its discriminator."""

    type: str = "dagan"
    down: tuple[PositiveInt, ...] = (64, 128, 256, 512, 512, 512, 512, 512)
    """Features after each halving of the resolution."""
    up: tuple[PositiveInt, ...] = (512, 1024, 1024, 1024, 256, 128, 64, 64)
    """Features after each doubling."""
    discriminator: PositiveInt = 64
    """Features of the discriminator's first layer."""

    small: ClassVar[dict[str, Any]] = {"down": (32, 64, 64, 64), "up": (64, 64, 32, 16), "discriminator": 4}

    def build(self) -> EncoderDecoder:
        down = [nn.Conv2d(a, b, 4, 2, 1) for a, b in self.steps_down()]
        return EncoderDecoder(
            [nn.Sequential(c, nn.LeakyReLU(SLOPE)) if c in (down[0], down[-1]) else normalised(c) for c in down],
            [normalised(nn.ConvTranspose2d(a, b, 4, 2, 1), slope=0) for a, b in self.steps_up()],
            self.up[-1],
        )


class Discriminator(nn.Module):
    """Maps (batch, 1, row, column) images of one ``size``, on [0, 1], to the logit that each is fully sampled."""

    def __init__(self, width: int, size: tuple[int, int]) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(1, width, 3, 2, 1),
            nn.LeakyReLU(SLOPE),
            *(normalised(nn.Conv2d(a, b, 3, 2, 1)) for a, b in pairwise(width << n for n in range(_HALVINGS))),
            normalised(nn.Conv2d(32 * width, 16 * width, 1)),
            normalised(nn.Conv2d(16 * width, 8 * width, 1), slope=None),
        )
        self.branch = nn.Sequential(
            normalised(nn.Conv2d(8 * width, 2 * width, 1)),
            normalised(nn.Conv2d(2 * width, 2 * width, 3, padding=1)),
            normalised(nn.Conv2d(2 * width, 8 * width, 3, padding=1), slope=None),
        )
        self.head = nn.Linear(8 * width * prod(ceil(side / 2**_HALVINGS) for side in size), 1)

    def forward(self, image: Tensor) -> Tensor:
        features = self.body(image * 2 - 1)
        return self.head(F.leaky_relu(features + self.branch(features), SLOPE).flatten(1))
