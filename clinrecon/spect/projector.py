"""The system matrix and its transpose applied to many cases at once, in torch."""

import warnings
from functools import lru_cache

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from clinrecon.spect.matrix import SystemMatrix

BATCH = 32
"""Cases that share one pass over the matrix. A pass costs about the same for 3 cases as for 16."""
_LANES = 16
"""Floats in a cache line. Batches are padded to a multiple, so that a voxel's cases never straddle two."""


class _Product:
    """A CSR matrix that multiplies a dense (column, case) tensor."""

    def __init__(self, matrix: sparse.csr_array, device: str) -> None:
        self._starts, self._columns, self._values = (
            torch.from_numpy(part).to(device) for part in (matrix.indptr, matrix.indices, matrix.data)
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
            self._matrix = torch.sparse_csr_tensor(
                self._starts, self._columns, self._values, matrix.shape, check_invariants=False
            )

    def __call__(self, dense: Tensor) -> Tensor:
        if dense.shape[1] <= 2:
            return torch.stack([self._matrix @ case.contiguous() for case in dense.T], dim=1)
        # A weighted sum of gathered rows is a CSR product, and this kernel outruns torch.sparse.mm.
        return embedding_bag(
            self._columns,
            dense.contiguous(),
            self._starts,
            mode="sum",
            per_sample_weights=self._values,
            include_last_offset=True,
        )


class Subset:
    """Some of a scan's views. Images are (voxel, case) over ``Projector.voxels``; data are (pixel, case).

    Attributes:
        pixels: Its rows among those of the whole scan.
        sensitivity: The sum of each voxel's weights, (voxel, 1).
    """

    def __init__(self, weights: sparse.csr_array, pixels: Tensor, device: str) -> None:
        self.pixels = pixels.to(device)
        self.forward = _Product(weights, device)
        self.back = _Product(weights.T.tocsr(), device)
        self.sensitivity = self.back(torch.ones(len(pixels), 1, device=device))


class Projector:
    """The first ``angles`` of a matrix, cut down to the voxels that they see and split into subsets.

    Attributes:
        voxels: The grid's index of each voxel seen.
        subsets: Subset s of n holds views s, s + n, s + 2n and so on.
    """

    def __init__(self, matrix: SystemMatrix, angles: int, subsets: int, device: str) -> None:
        weights = sparse.vstack(matrix.angles[:angles], format="csr")
        self.voxels = np.flatnonzero(weights.T @ np.ones(weights.shape[0], np.float32))
        weights = weights[:, self.voxels]
        views = torch.arange(weights.shape[0]).reshape(angles * len(matrix.scanner.pinholes), -1)
        self.subsets = [
            Subset(weights[pixels.numpy()] if subsets > 1 else weights, pixels, device)
            for pixels in (views[first::subsets].flatten() for first in range(subsets))
        ]


projector = lru_cache(maxsize=2)(Projector)
"""``Projector``, keeping the last two: a study alternates between its few-angle and its reference arm."""
