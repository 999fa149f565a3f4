"""A stand-in for SSTrans-3D (Xie et al., 2023), built from its abstract: the layers are not public."""

from typing import Any, ClassVar, Self

import torch
from pydantic import PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.architecture import Architecture
from clinrecon.networks.cnn3d import slab, xavier

_FED_BACK = 2


class SSTrans3dSize(Architecture):
    """A transformer that rebuilds a volume slice by slice, attending to all of it and seeing the slices it has made."""

    type: str = "sstrans3d"
    width: PositiveInt = 128
    """Features of a token."""
    heads: PositiveInt = 4
    """Attention heads."""
    layers: PositiveInt = 4
    """Transformer layers over the whole volume's tokens."""
    token: PositiveInt = 5
    """Voxels along each side of the cube that makes a token, and pixels along each side of a slice's query."""
    filters: PositiveInt = 64
    """Channels of the 2-D convolutions that make a slice."""
    convolutions: PositiveInt = 6
    """How many of them precede the attention. Two more follow it."""
    reach: PositiveInt = 4
    """Slices to either side that they see."""
    patch: PositiveInt = 1
    """Pixels along each side that are stacked into channels at the start."""

    small: ClassVar[dict[str, Any]] = {
        "width": 48,
        "layers": 1,
        "token": 10,
        "filters": 48,
        "convolutions": 4,
        "patch": 2,
    }

    @model_validator(mode="after")
    def _divisible(self) -> Self:
        if self.width % self.heads or self.token % self.patch:
            raise ValueError("width must be a multiple of heads, and token of patch")
        return self

    def build(self) -> nn.Module:
        return SSTrans3d(self)


class SSTrans3d(nn.Module):
    """Takes and gives (case, 1, slice, row, column) volumes of any size. ``slices`` is as for the 3-D CNNs."""

    def __init__(self, size: SSTrans3dSize) -> None:
        super().__init__()
        self.size, width, filters, cell = size, size.width, size.filters, size.patch**2
        self.embed, self.locate = nn.Linear(size.token**3, width), nn.Linear(3, width)
        self.encoder = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(width, size.heads, 2 * width, 0, "gelu", batch_first=True, norm_first=True)
                for _ in range(size.layers)
            )
        )
        self.memory = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.enter = nn.Conv2d((2 * size.reach + 1) * cell, filters, 3, padding=1)
        self.local = nn.ModuleList(nn.Conv2d(filters, filters, 3, padding=1) for _ in range(size.convolutions - 1))
        self.feedback = nn.Conv2d(_FED_BACK * cell, filters, 3, padding=1)
        self.ask, self.answer = nn.Linear(filters, width), nn.Linear(width, filters)
        self.mix, self.head = nn.Conv2d(filters, filters, 3, padding=1), nn.Conv2d(filters, cell, 3, padding=1)
        xavier(self, self.head)

    def forward(self, image: Tensor, slices: Tensor | None = None) -> Tensor:
        size, (depth, rows, columns) = self.size, image.shape[2:]
        padded = F.pad(image, (0, -columns % size.token, 0, -rows % size.token, 0, -depth % size.token))
        keys, values = map(self._heads, self._remember(padded).chunk(2, -1))
        around = slab(
            F.pad(padded[:, :, :depth], (0, 0, 0, 0, size.reach, size.reach)).unfold(2, 2 * size.reach + 1, 1), slices
        )
        stacks = F.pixel_unshuffle(around[:, 0].movedim(-1, 2).transpose(0, 1).flatten(0, 1), size.patch)
        features = self.enter(stacks.contiguous(memory_format=torch.channels_last)).relu()
        for layer in self.local:
            features = features + layer(features).relu()
        places = self.locate(slab(self._places(padded, 1)[:, :, :depth], slices)[0].flatten(2).permute(1, 2, 0))
        side = size.token // size.patch
        made = [features.new_zeros(len(image), size.patch**2, *features.shape[2:])] * _FED_BACK
        for own, place in zip(features.split(len(image)), places, strict=True):
            own = own + self.feedback(torch.cat(made[-_FED_BACK:], 1))
            pooled = F.avg_pool2d(own, side)
            queries = self._heads(self.ask(pooled.flatten(2).mT) + place)
            heard = self.answer(F.scaled_dot_product_attention(queries, keys, values).transpose(1, 2).flatten(2))
            own = own + F.interpolate(heard.mT.unflatten(2, pooled.shape[2:]), scale_factor=side)
            made.append(self.head(own + self.mix(own).relu()))
        change = F.pixel_shuffle(torch.stack(made[_FED_BACK:], 1), size.patch).transpose(1, 2)[..., :rows, :columns]
        given = slab(image, slices)
        return (given + change) * (given > 0)

    def _remember(self, volume: Tensor) -> Tensor:
        side = self.size.token
        cubes = volume[:, 0].unfold(1, side, side).unfold(2, side, side).unfold(3, side, side).flatten(4).flatten(1, 3)
        return self.memory(self.encoder(self.embed(cubes) + self.locate(self._places(volume, side)[0].flatten(1).T)))

    def _places(self, volume: Tensor, slice_step: int) -> Tensor:
        """Where tokens or queries lie, from -1 to 1 along each axis: (1, 3, slice, row, column)."""
        steps = (slice_step, self.size.token, self.size.token)
        axes = [
            (torch.arange(0, n, step, device=volume.device) + step / 2) * 2 / n - 1
            for n, step in zip(volume.shape[2:], steps, strict=True)
        ]
        return torch.stack(torch.meshgrid(axes, indexing="ij"))[None]

    def _heads(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(2, (self.size.heads, -1)).transpose(1, 2)
