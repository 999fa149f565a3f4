"""The 3-D CNN of the TIP-Net paper, alone and as a chain of two.

Volumes have axes (case, channel, slice, row, column). Every network here may be given ``slices``, a (case, slice)
run of indices that is the same for all cases, and then makes only those slices: training works on such slabs.
"""

from typing import Any, ClassVar

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.networks.architecture import Architecture


class Cnn3dSize(Architecture):
    """A U-shaped network of dense blocks with channel attention, which refines an MLEM image."""

    type: str = "cnn3d"
    filters: PositiveInt = 32
    """Channels between blocks."""
    blocks: PositiveInt = 4
    """Blocks on the way down, and again on the way up."""
    dense_layers: PositiveInt = 3
    """Convolutions in a dense block."""
    growth: PositiveInt = 32
    """Channels that each of them adds."""
    reach: PositiveInt = 2
    """Slices to either side that each of them sees."""
    patch: PositiveInt = 1
    """Voxels along each axis that are stacked into channels at the start. With 2 there is an eighth of the work."""

    small: ClassVar[dict[str, Any]] = {"blocks": 2, "dense_layers": 2, "growth": 16, "reach": 1, "patch": 2}

    def build(self) -> nn.Module:
        return Chain(self, 1)


class DualCnn3dSize(Cnn3dSize):
    """TIP-Net's two 3-D CNNs without the projections."""

    type: str = "dual_cnn3d"

    def build(self) -> nn.Module:
        return Chain(self, 2)


class Chain(nn.Module):
    """CNNs in turn. Each corrects the estimate so far, and sees it beside the MLEM image and ``extra`` more volumes."""

    def __init__(self, size: Cnn3dSize, length: int, extra: int = 0) -> None:
        super().__init__()
        self.stages = nn.ModuleList(_Cnn(size, 1 + extra + (stage > 0)) for stage in range(length))

    def forward(self, given: Tensor, slices: Tensor | None = None) -> Tensor:
        """``given`` has the MLEM image as its first channel. Voxels that are blank there stay blank."""
        given = slab(given, slices)
        estimate, inputs = given[:, :1], given
        for stage in self.stages:
            estimate = (estimate + stage(inputs)) * (given[:, :1] > 0)
            inputs = torch.cat([estimate, given], 1)
        return estimate


def slab(volume: Tensor, slices: Tensor | None) -> Tensor:
    return volume if slices is None else volume.narrow(2, int(slices[0, 0]), slices.shape[1])


def xavier(module: nn.Module, head: nn.Module) -> None:
    """Xavier's initialisation, with a tenth of the gain in ``head`` so that training starts near the MLEM image."""
    for layer in module.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.Conv3d | nn.ConvTranspose3d):
            nn.init.xavier_uniform_(layer.weight, 0.1 if layer is head else 1)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


class _Cnn(nn.Module):
    """The way down trims a voxel from each edge of a slice per block, and the way up restores it."""

    def __init__(self, size: Cnn3dSize, channels: int) -> None:
        super().__init__()
        self.patch, self.thinnest, width = size.patch, size.patch * (2 * size.reach + 1), size.filters
        entering = [channels * size.patch**3] + [width] * (size.blocks - 1)
        self.down = nn.ModuleList(_Block(nn.Conv3d(each, width, (1, 3, 3)), size) for each in entering)
        self.up = nn.ModuleList(_Block(nn.ConvTranspose3d(width, width, (1, 3, 3)), size) for _ in entering)
        self.head = nn.Conv3d(width, size.patch**3, 1)
        xavier(self, self.head)

    def forward(self, volume: Tensor) -> Tensor:
        p, (depth, rows, columns) = self.patch, volume.shape[2:]
        # On a CPU, torch's bfloat16 gradients are wrong for a volume that is thinner than the kernel.
        padded = F.pad(volume, (0, -columns % p, 0, -rows % p, 0, max(-depth % p, self.thinnest - depth)))
        cells = padded.unflatten(4, (-1, p)).unflatten(3, (-1, p)).unflatten(2, (-1, p))
        features, skips = cells.permute(0, 2, 4, 6, 1, 3, 5, 7).flatten(4).movedim(4, 1), []
        for block in self.down:
            features = block(features)
            skips.append(features)
        features = self.up[0](skips.pop())
        for block in self.up[1:]:
            features = block(features + skips.pop())
        cells = self.head(features).unflatten(1, (p, p, p)).permute(0, 4, 1, 5, 2, 6, 3)
        return cells.reshape(len(volume), 1, *padded.shape[2:])[..., :depth, :rows, :columns].float()


class _Block(nn.Module):
    """A resizing convolution, a dense block, and squeeze-and-excitation within each slice."""

    def __init__(self, resize: nn.Module, size: Cnn3dSize) -> None:
        super().__init__()
        width, kernel = size.filters, (2 * size.reach + 1, 3, 3)
        self.resize = resize
        self.dense = nn.ModuleList(
            nn.Conv3d(width + layer * size.growth, size.growth, kernel, padding=(size.reach, 1, 1))
            for layer in range(size.dense_layers)
        )
        self.merge = nn.Conv3d(width + size.dense_layers * size.growth, width, 1)
        squeezed = max(1, width // 4)
        self.excite = nn.Sequential(nn.Linear(width, squeezed), nn.ReLU(), nn.Linear(squeezed, width), nn.Sigmoid())

    def forward(self, features: Tensor) -> Tensor:
        entered = features = self.resize(features).relu()
        for layer in self.dense:
            features = torch.cat([features, layer(features).relu()], 1)
        merged = self.merge(features).movedim(1, -1)
        return entered + (merged * self.excite(merged.mean((2, 3), keepdim=True))).movedim(-1, 1)
