"""SwinMR (Huang et al. 2022), as the authors' code defines it where that differs from the paper."""

from typing import Any, ClassVar, Self

import torch
from pydantic import Field, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.architecture import Architecture
from clinrecon.networks.swin_layer import SwinLayer


class SwinMRSize(Architecture):
    """Residual groups of Swin layers that refine a zero-filled magnitude image."""

    type: str = "swinmr"
    width: PositiveInt = 180
    """Features per token."""
    depths: tuple[PositiveInt, ...] = (6, 6, 6, 6, 6, 6)
    """Swin layers in each residual group."""
    heads: PositiveInt = 6
    """Attention heads."""
    window: int = Field(8, ge=2, le=32)
    """Side of an attention window, in tokens."""
    mlp_ratio: float = Field(2, gt=0)
    """Hidden width of each layer's perceptron, as a multiple of `width`."""
    token: PositiveInt = 1
    """Side of a token, in pixels. The paper has 1; doubling it quarters the work."""
    drop_path: float = Field(0.1, ge=0, lt=1)
    """Stochastic depth at the last layer, rising from 0 at the first."""

    small: ClassVar[dict[str, Any]] = {
        "width": 64,
        "depths": (2, 2, 2),
        "heads": 2,
        "token": 2,
        "drop_path": 0,
    }

    @model_validator(mode="after")
    def _whole_heads(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width {self.width} must be a multiple of heads, {self.heads}")
        return self

    def build(self) -> "SwinMR":
        return SwinMR(self)


class SwinMR(nn.Module):
    """Maps (batch, 1, row, column) images of any size, scaled to about [0, 1], to images of the same size."""

    def __init__(self, size: SwinMRSize | None = None) -> None:
        super().__init__()
        self.size = size = size or SwinMRSize()
        width, pixels = size.width, size.token**2
        rates = torch.linspace(0, size.drop_path, sum(size.depths)).split(list(size.depths))
        self.conv_first = nn.Conv2d(pixels, width, 3, padding=1)
        self.norm_first = nn.LayerNorm(width)
        self.groups = nn.Sequential(*(_ResidualGroup(size, group.tolist()) for group in rates))
        self.norm = nn.LayerNorm(width)
        self.conv_after_body = nn.Conv2d(width, width, 3, padding=1)
        self.conv_last = nn.Conv2d(width, pixels, 3, padding=1)
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.trunc_normal_(module.weight, std=0.02)
                nn.init.zeros_(module.bias)

    def forward(self, image: Tensor) -> Tensor:
        padded = F.pixel_unshuffle(_reflect(image, self.size.window * self.size.token), self.size.token)
        # Even under autocast the ends run in float32: rounding there would go straight into the image.
        exact = torch.autocast(image.device.type, enabled=False)
        with exact:
            shallow = _convolve(self.conv_first, padded.permute(0, 2, 3, 1).contiguous())
        features = self.groups(self.norm_first(shallow))
        with exact:
            features = _convolve(self.conv_after_body, self.norm(features)).add_(shallow)
            residual = F.pixel_shuffle(_convolve(self.conv_last, features).permute(0, 3, 1, 2), self.size.token)
        return image + residual[..., : image.shape[-2], : image.shape[-1]]


class _ResidualGroup(nn.Module):
    """The paper's RSTB. The authors' code adds the input after the convolution, not before it."""

    def __init__(self, size: SwinMRSize, drop_rates: list[float]) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for index, rate in enumerate(drop_rates):
            shifted = index % 2 == 1
            self.layers.append(
                SwinLayer(
                    size.width,
                    size.heads,
                    size.window,
                    shifted=shifted,
                    mlp_ratio=size.mlp_ratio,
                    drop_path=rate,
                )
            )
        self.conv = nn.Conv2d(size.width, size.width, 3, padding=1)

    def forward(self, features: Tensor) -> Tensor:
        return _convolve(self.conv, self.layers(features.clone())).to(features.dtype).add_(features)


def _convolve(convolution: nn.Conv2d, features: Tensor) -> Tensor:
    """Convolve (batch, row, column, width) features, which torch sees as channels-last without a copy."""
    return convolution(features.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).contiguous()


def _reflect(image: Tensor, multiple: int) -> Tensor:
    """Mirror the bottom and right edges until both sides are multiples of ``multiple``, however small they are."""
    for axis in (-2, -1):
        side = image.shape[axis]
        if side % multiple:
            period = max(2 * side - 2, 1)
            index = torch.arange(side + -side % multiple, device=image.device) % period
            image = image.index_select(axis, torch.minimum(index, period - index))
    return image
