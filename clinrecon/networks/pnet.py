"""TIP-Net's projection network: a transformer for each slice, all run as one batched computation.

Every parameter has the slice as its first axis, so a layer of all the branches is one batched matrix product.
"""

from math import ceil, prod, sqrt

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.core.settings import Settings


class PNetSize(Settings):
    """The sizes of the projection network."""

    grid: tuple[PositiveInt, PositiveInt, PositiveInt] = (70, 70, 50)
    """The image's columns, rows and slices."""
    views: PositiveInt = 19
    """Projections in a scan."""
    pixels: PositiveInt = 32
    """Pixels along each side of a projection."""
    token: PositiveInt = 8
    """Pixels along each side of the patch that makes a token."""
    width: PositiveInt = 64
    """Features of a token."""
    heads: PositiveInt = 4
    """Attention heads."""
    layers: PositiveInt = 2
    """Transformer layers in a branch."""
    tile: PositiveInt = 7
    """Pixels along each side of the squares in which a branch draws its slice."""
    filters: PositiveInt = 32
    """Channels of the shallow 2-D CNN."""
    dilations: tuple[PositiveInt, ...] = (1, 1)
    """One for each of its hidden 3x3 convolutions after the first."""
    shared_cnn: bool = False
    """Whether the slices share that CNN. Their transformers are always their own."""


class PNet(nn.Module):
    """From counts (case, view, row, column) and their back-projection (case, 1, slice, row, column) to a volume."""

    def __init__(self, size: PNetSize) -> None:
        super().__init__()
        self.size, (columns, rows, count), width = size, size.grid, size.width
        tokens, self.tiles = (
            size.views * ceil(size.pixels / size.token) ** 2,
            (ceil(rows / size.tile), ceil(columns / size.tile)),
        )
        self.embed = _Linear(count, size.token**2, width)
        self.position = nn.Parameter(0.02 * torch.randn(count, 1, tokens, width))
        self.layers = nn.ModuleList(_Layer(count, width, size.heads) for _ in range(size.layers))
        # The fully connected layer from all tokens to the slice, in two factors: in full it has 95 M weights a slice.
        self.place = _Linear(count, tokens, prod(self.tiles))
        self.draw = _Linear(count, width, size.tile**2, gain=0.1)
        copies = 1 if size.shared_cnn else count
        self.enter = _Convolution(copies, 2 + size.views, size.filters)
        self.hidden = nn.ModuleList(_Convolution(copies, size.filters, size.filters, d) for d in size.dilations)
        self.leave = _Convolution(copies, size.filters, 1)

    def forward(self, counts: Tensor, back: Tensor, branches: slice = slice(None)) -> Tensor:
        """``back`` holds the slices of ``branches`` alone."""
        shared, (cases, _, depth, *plane) = self.size.shared_cnn, back.shape
        kernels = slice(None) if shared else branches
        # A shared CNN takes the slices as further cases, and the slices' own CNNs take them as groups of channels.
        own = torch.stack([self.transform(counts, branches), back[:, 0]], 2)
        own = own.reshape(cases * depth if shared else cases, -1, *plane).contiguous(memory_format=torch.channels_last)
        with torch.autocast(counts.device.type, enabled=False):  # The heart is a few percent of a back-projection.
            features = self.enter(own, kernels, slice(2))
        # The resized projections are the same in every slice, so their share of the first layer is made once.
        resized = F.interpolate(counts, plane, mode="bilinear").contiguous(memory_format=torch.channels_last)
        common = F.conv2d(resized, self.enter.kernel[kernels, :, 2:].flatten(0, 1), padding=1).movedim(1, -1)
        features = features.movedim(1, -1).unflatten(0, (cases, -1)) + common[:, None]
        features = features.flatten(0, 1).movedim(-1, 1).to(common.dtype).relu()
        for layer in self.hidden:
            features = features + layer(features, kernels).relu()
        return self.leave(features, kernels).reshape(back.shape).float() * (back > 0)

    def transform(self, counts: Tensor, branches: slice = slice(None)) -> Tensor:
        """Each branch's own picture of its slice: (case, slice, row, column)."""
        size = self.size
        padded = F.pad(counts, (0, -size.pixels % size.token) * 2)
        patches = F.pixel_unshuffle(padded[:, :, None], size.token).flatten(3).transpose(2, 3).flatten(1, 2)
        position = self.position[branches]
        tokens = self.embed(patches.expand(len(position), -1, -1, -1), branches) + position
        for layer in self.layers:
            tokens = layer(tokens, branches)
        tiles = self.draw(self.place(tokens.mT, branches).mT, branches)
        drawn = F.pixel_shuffle(tiles.mT.unflatten(3, self.tiles), size.tile)
        return drawn[:, :, 0, : size.grid[1], : size.grid[0]].transpose(0, 1).float()


class _Linear(nn.Module):
    """A linear layer for each branch, on (branch, case, token, feature)."""

    def __init__(self, count: int, entering: int, leaving: int, gain: float = 1) -> None:
        super().__init__()
        self.matrix = _xavier((count, entering, leaving), entering + leaving, gain)
        self.bias = nn.Parameter(torch.zeros(count, 1, leaving))

    def forward(self, tokens: Tensor, branches: slice) -> Tensor:
        flat = torch.baddbmm(self.bias[branches], tokens.flatten(1, 2), self.matrix[branches])
        return flat.unflatten(1, tokens.shape[1:3])


class _Layer(nn.Module):
    """A pre-norm transformer layer for each branch. The norms have no gain or offset: linear layers follow them."""

    def __init__(self, count: int, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.qkv, self.out = _Linear(count, width, 3 * width), _Linear(count, width, width)
        self.widen, self.narrow = _Linear(count, width, 2 * width), _Linear(count, 2 * width, width)

    def forward(self, tokens: Tensor, branches: slice) -> Tensor:
        qkv = self.qkv(F.layer_norm(tokens, tokens.shape[-1:]), branches).flatten(0, 1)
        attended = F.scaled_dot_product_attention(*qkv.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4))
        tokens = tokens + self.out(attended.transpose(1, 2).reshape(tokens.shape), branches)
        return tokens + self.narrow(F.gelu(self.widen(F.layer_norm(tokens, tokens.shape[-1:]), branches)), branches)


class _Convolution(nn.Module):
    """A 3x3 convolution for each slice, or one for all."""

    def __init__(self, count: int, entering: int, leaving: int, dilation: int = 1) -> None:
        super().__init__()
        self.dilation = dilation
        self.kernel = _xavier((count, leaving, entering, 3, 3), 9 * (entering + leaving))
        self.bias = nn.Parameter(torch.zeros(count, leaving))

    def forward(self, features: Tensor, branches: slice, channels: slice = slice(None)) -> Tensor:
        kernel, bias = self.kernel[branches, :, channels], self.bias[branches]
        return F.conv2d(features, kernel.flatten(0, 1), bias.flatten(), 1, self.dilation, self.dilation, len(kernel))


def _xavier(shape: tuple[int, ...], fans: int, gain: float = 1) -> nn.Parameter:
    bound = gain * sqrt(6 / fans)
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
