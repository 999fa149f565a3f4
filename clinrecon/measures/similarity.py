"""The structural similarity of two slices, as scikit-image defines it by default."""

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array

WINDOW = 7
_COUNT = WINDOW**2
_K1, _K2 = 0.01, 0.03


class SliceSimilarity:
    """Mean SSIM over uniform 7x7 windows that lie wholly in the slice, with sample covariances.

    SSIM is written in terms of the sum and the difference of the slices, which needs four filtered maps in
    place of five. They are flat buffers, reused from slice to slice so that they stay in the cache.
    """

    def __init__(self, rows: int, columns: int) -> None:
        if min(rows, columns) < WINDOW:
            raise InputError(f"slices of {columns}x{rows} are smaller than SSIM's window", "Leave SSIM out.")
        self._rows, self._columns = rows, columns
        self._maps = np.zeros((4, rows * columns), np.float32)
        self._scratch = np.zeros((2, rows * columns), np.float32)

    def __call__(self, image: Array, reference: Array, data_range: float) -> float:
        both, gap, both_squared, gap_squared = self._maps
        np.add(image, reference, out=both.reshape(image.shape), dtype=np.float32)
        np.subtract(image, reference, out=gap.reshape(image.shape), dtype=np.float32)
        # Variances are taken about this level, lest an offset swamp them in single precision.
        level = float(both[::WINDOW].mean())
        both -= level
        for plain, squared in ((both, both_squared), (gap, gap_squared)):
            plain *= np.float32(1 / data_range)
            np.square(plain, out=squared)
            self._sum_windows(plain)
            self._sum_windows(squared)

        rows = self._rows - WINDOW + 1
        size = rows * self._columns - WINDOW + 1
        both, gap, both_squared, gap_squared = self._maps[:, :size]
        both_squared *= _COUNT
        both_squared -= np.square(both, out=self._scratch[0, :size])
        both += _COUNT * level / data_range
        np.square(both, out=both)
        gap_squared *= _COUNT
        gap_squared -= np.square(gap, out=gap)
        both += 2 * (_K1 * _COUNT) ** 2
        both_squared += 2 * _K2**2 * _COUNT * (_COUNT - 1)
        score = np.subtract(both, gap, out=self._scratch[0, :size])
        score *= np.subtract(both_squared, gap_squared, out=self._scratch[1, :size])
        both += gap
        both_squared += gap_squared
        both *= both_squared
        score /= both
        # The last six windows of a row wrap round into the next.
        return float(self._scratch[0].reshape(self._rows, -1)[:rows, : 1 - WINDOW].sum(axis=0).mean(dtype=float) / rows)

    def _sum_windows(self, values: Array) -> None:
        """Replace each value by the sum over the window that starts there, as 3 + 3 + 1 along each axis."""
        threes, across = self._scratch
        size = len(values)
        for source, target, step in ((values, across, 1), (across, values, self._columns)):
            three, size = threes[: size - 2 * step], size - 6 * step
            np.add(source[: len(three)], source[step:][: len(three)], out=three)
            three += source[2 * step :][: len(three)]
            np.add(three[:size], three[3 * step :][:size], out=target[:size])
            target[:size] += source[6 * step :][:size]
