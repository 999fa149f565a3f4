"""The SwinMR paper's U-Net baseline, which has the size of PIDDGAN's generator.

Its exact layers are not public. These follow PIDDGAN's description, a U-Net with local and global residuals and
channel attention, at widths that come within 0.1% of the published parameter count.
"""

from typing import Any, ClassVar

from pydantic import Field, PositiveInt
from torch import Tensor, nn

from clinrecon.networks.encoder_decoder import EncoderDecoder, EncoderDecoderSize, normalised

_REDUCTION = 16


class UNetSize(EncoderDecoderSize):
    """A residual U-Net with channel attention that refines a zero-filled magnitude image."""

    type: str = "unet"
    down: tuple[PositiveInt, ...] = Field((128, 256, 512, 1024), min_length=1)
    """Features after each halving of the resolution."""
    up: tuple[PositiveInt, ...] = (512, 256, 128, 128)
    """Features after each doubling."""

    small: ClassVar[dict[str, Any]] = {"down": (32, 64, 96), "up": (64, 32, 16)}

    def build(self) -> EncoderDecoder:
        return EncoderDecoder(
            [_Block(nn.Conv2d(a, b, 4, 2, 1)) for a, b in self.steps_down()],
            [_Block(nn.ConvTranspose2d(a, b, 2, 2)) for a, b in self.steps_up()],
            self.up[-1],
        )


class _Block(nn.Module):
    """A change of resolution, a residual pair of convolutions, and channel attention."""

    def __init__(self, resample: nn.Conv2d | nn.ConvTranspose2d) -> None:
        super().__init__()
        width = resample.out_channels
        half, squeezed = max(width // 2, 1), max(width // _REDUCTION, 1)
        self.resample = normalised(resample)
        self.body = nn.Sequential(
            normalised(nn.Conv2d(width, half, 3, padding=1)), normalised(nn.Conv2d(half, width, 3, padding=1))
        )
        self.shortcut = normalised(nn.Conv2d(width, width, 1), slope=None)
        self.attention = nn.Sequential(
            nn.Linear(width, squeezed, bias=False), nn.ReLU(), nn.Linear(squeezed, width, bias=False), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.resample(features)
        features = self.body(features) + self.shortcut(features)
        return features * self.attention(features.mean((2, 3)))[..., None, None]
