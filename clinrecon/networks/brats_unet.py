"""The tumour network of the SwinMR paper (Noori et al. 2019): a residual U-Net with squeeze-and-excitation."""

from typing import Any, ClassVar, Literal

import torch
from monai.networks.blocks import ChannelSELayer, Convolution
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.architecture import Architecture

_LEVELS = 3


class BratsUNetSize(Architecture):
    """A 2-D network that sorts voxels into background, oedema, necrotic core and enhancing tumour."""

    type: str = "brats_unet"
    width: int = Field(64, ge=4)
    """Features at full resolution, doubled at each of three levels."""
    contrasts: PositiveInt = 4
    """Image channels."""
    context_mm: float = Field(0, ge=0)
    """If not 0, the network also sees the slices this far below and above."""
    normalisation: Literal["slice", "foreground"] = "slice"
    """How intensities are standardised: per slice as in the paper, or over the brain found in the volume."""

    small: ClassVar[dict[str, Any]] = {"width": 16, "context_mm": 4, "normalisation": "foreground"}

    def build(self) -> "BratsUNet":
        return BratsUNet(self)


class BratsUNet(nn.Module):
    """Maps (batch, channel, row, column) slices of any size to the logits of four exclusive classes."""

    def __init__(self, size: BratsUNetSize | None = None) -> None:
        super().__init__()
        self.size = size = size or BratsUNetSize()
        widths = [size.width * 2**level for level in range(_LEVELS)]
        self.stem = _same_2x2(size.contrasts * (3 if size.context_mm else 1), size.width)
        self.encoders = nn.ModuleList(_ResidualUnit(width, width) for width in widths)
        self.downs = nn.ModuleList(nn.Conv2d(width, 2 * width, 2, stride=2) for width in widths)
        self.bottom = _ResidualUnit(2 * widths[-1], 2 * widths[-1])
        self.ups = nn.ModuleList(
            nn.Sequential(nn.Upsample(scale_factor=2), _same_2x2(2 * width, width)) for width in widths[::-1]
        )
        self.decoders = nn.ModuleList(
            nn.Sequential(_excitation(2 * width), _ResidualUnit(2 * width, width)) for width in widths[::-1]
        )
        self.head = nn.Sequential(_activation(size.width), nn.Conv2d(size.width, 4, 1))

    def forward(self, slices: Tensor) -> Tensor:
        rows, columns = slices.shape[-2:]
        x = F.pad(slices, (0, -columns % 2**_LEVELS, 0, -rows % 2**_LEVELS))
        x = self.stem(x.contiguous(memory_format=torch.channels_last))
        skips = []
        for encoder, down in zip(self.encoders, self.downs, strict=True):
            skips.append(encoder(x))
            x = down(skips[-1])
        x = self.bottom(x)
        for up, decoder in zip(self.ups, self.decoders, strict=True):
            x = decoder(torch.cat([skips.pop(), up(x)], 1))
        return self.head(x)[..., :rows, :columns]


class _ResidualUnit(nn.Module):
    """Twice norm, PReLU and convolution, added to the input or to its projection."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _activation(inputs),
            Convolution(2, inputs, outputs, conv_only=True),
            _activation(outputs),
            Convolution(2, outputs, outputs, conv_only=True),
        )
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.shortcut(x) + self.body(x)


class _RowPReLU(nn.PReLU):
    """PReLU along whole rows of channels-last features, which torch vectorises on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        last = x.permute(0, 2, 3, 1)
        rows = F.prelu(last.flatten(2).flatten(0, 1), self.weight.repeat(x.shape[3]))
        return rows.view(last.shape).permute(0, 3, 1, 2)


def _activation(width: int) -> nn.Sequential:
    return nn.Sequential(nn.BatchNorm2d(width, eps=1e-3), _RowPReLU(width, init=0))


def _same_2x2(inputs: int, outputs: int) -> nn.Sequential:
    """A 2x2 convolution padded at the right and bottom, as Keras pads it."""
    return nn.Sequential(nn.ZeroPad2d((0, 1, 0, 1)), nn.Conv2d(inputs, outputs, 2))


def _excitation(width: int) -> ChannelSELayer:
    layer = ChannelSELayer(2, width, r=8)
    for module in layer.modules():
        if isinstance(module, nn.Linear):
            module.register_parameter("bias", None)
    return layer
