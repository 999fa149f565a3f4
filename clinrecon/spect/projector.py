"""The system matrix and its transpose applied to many cases at once, in torch."""

import warnings
from functools import lru_cache, reduce

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from clinrecon.core.volume import Array
from clinrecon.spect.matrix import SystemMatrix

BATCH = 32
"""Cases that share one pass over the matrix. A pass for 32 costs less than four passes for one."""
_NARROW = 8
_TILE = 3072
"""Voxels projected at a time: a whole batch of them then stays in the processor's second-level cache."""


class _Product:
    """A CSR matrix that multiplies a dense (column, case) tensor."""

    def __init__(self, matrix: sparse.csr_array, device: str, alike: bool) -> None:
        self._alike = alike and device == "cpu"
        self._starts, self._columns, self._values = (
            torch.from_numpy(part).to(device) for part in (matrix.indptr, matrix.indices, matrix.data)
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            self._matrix = torch.sparse_csr_tensor(
                self._starts, self._columns, self._values, matrix.shape, check_invariants=False
            )

    def __call__(self, dense: Tensor) -> Tensor:
        cases = dense.shape[1]
        if cases == 1 and not self._alike:
            return (self._matrix @ dense[:, 0])[:, None]
        if (cases <= _NARROW and not self._alike) or dense.is_cuda:
            return self._matrix @ dense
        # A weighted sum of gathered rows is a CSR product, and for wide batches this kernel is twice as fast.
        return embedding_bag(
            self._columns,
            dense.contiguous(),
            self._starts,
            mode="sum",
            per_sample_weights=self._values,
            include_last_offset=True,
        )


class _Block:
    """The weights of some views of one angle, over the given voxels, which include all that the views see."""

    def __init__(self, weights: sparse.csc_array, voxels: Array, device: str, alike: bool) -> None:
        starts = np.append(weights.indptr[voxels], weights.indptr[-1])
        by_voxel = sparse.csr_array((weights.data, weights.indices, starts), (len(voxels), weights.shape[0]))
        self.back = _Product(by_voxel, device, alike)
        self._tile = _TILE if device == "cpu" else len(voxels)
        self._tiles = [
            _Product(by_voxel[start : start + self._tile].T.tocsr(), device, alike)
            for start in range(0, len(voxels), self._tile)
        ]

    def forward(self, image: Tensor) -> Tensor:
        parts = zip(self._tiles, image.split(self._tile), strict=True)
        return reduce(Tensor.add_, (tile(values) for tile, values in parts))


class Subset:
    """Some of a scan's views. Images are (voxel, case) over ``Projector.voxels``; data are (pixel, case).

    Attributes:
        pixels: Its rows among those of the whole scan.
        sensitivity: The sum of each voxel's weights, (voxel, 1).
        scale: The reciprocal of that, or zero for a voxel that these views do not see.
    """

    def __init__(self, parts: list[tuple[_Block, Tensor]]) -> None:
        self._blocks = [block for block, _ in parts]
        self._sizes = [len(pixels) for _, pixels in parts]
        self.pixels = torch.cat([pixels for _, pixels in parts])
        self.sensitivity = self.back(torch.ones(len(self.pixels), 1, device=self.pixels.device))
        self.scale = self.sensitivity.reciprocal().nan_to_num(posinf=0)

    def forward(self, image: Tensor) -> Tensor:
        return torch.cat([block.forward(image) for block in self._blocks])

    def back(self, data: Tensor) -> Tensor:
        parts = zip(self._blocks, data.split(self._sizes), strict=True)
        return reduce(Tensor.add_, (block.back(values) for block, values in parts))


class Projector:
    """A matrix cut down to the voxels that it sees, with its views split into ``subsets``.

    With ``alike``, the CPU uses one kernel for batches of any width. Narrow ones are then slower, and a case's last
    bits do not depend on its batch.

    Attributes:
        voxels: The grid's index of each voxel seen.
    """

    def __init__(self, matrix: SystemMatrix, subsets: int, device: str, alike: bool = False) -> None:
        self.voxels = np.flatnonzero(sum(np.diff(weights.indptr) for weights in matrix.angles))
        self._matrix, self._count, self._device, self._alike = matrix, subsets, device, alike
        self._parts: list[dict[int, tuple[_Block, Tensor]]] = []

    def subsets(self, angles: int) -> list[Subset]:
        """The subsets of the first ``angles``: subset s of n holds views s, s + n, s + 2n and so on."""
        self._parts += [self._split(angle) for angle in range(len(self._parts), angles)]
        return [
            Subset([parts[subset] for parts in self._parts[:angles] if subset in parts])
            for subset in range(self._count)
        ]

    def _split(self, angle: int) -> dict[int, tuple[_Block, Tensor]]:
        weights = self._matrix.angles[angle]
        pixels = angle * weights.shape[0] + np.arange(weights.shape[0])
        owner = pixels // self._matrix.scanner.detector.pixels**2 % self._count
        parts = {}
        for subset in np.unique(owner).tolist():
            own = owner == subset
            block = _Block(weights if own.all() else weights[own], self.voxels, self._device, self._alike)
            parts[subset] = block, torch.from_numpy(pixels[own]).to(self._device)
        return parts


projector = lru_cache(maxsize=2)(Projector)
"""``Projector``, keeping the last two, since preparing one costs as much as several iterations."""
