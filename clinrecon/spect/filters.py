"""Smoothing after reconstruction."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy import fft, ndimage

from clinrecon.core.settings import Settings
from clinrecon.core.volume import Volume

_FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))
_PADDING = 12
"""Voxels mirrored at each face, so that the FFT does not wrap one side of the image onto the other."""


class Gaussian(Settings):
    """An isotropic Gaussian filter."""

    type: Literal["gaussian"] = "gaussian"
    """Selects this filter."""
    fwhm_mm: PositiveFloat
    """The kernel's full width at half maximum."""

    def apply(self, image: Volume) -> Volume:
        sigma = self.fwhm_mm / _FWHM_PER_SIGMA / image.spacing[::-1]
        return image.with_slices(ndimage.gaussian_filter(image.slices, (0, *sigma)))


class Butterworth(Settings):
    """A 3-D Butterworth filter of gain 1 / sqrt(1 + (f / cutoff)^(2 order)). Negative ringing is set to zero."""

    type: Literal["butterworth"] = "butterworth"
    """Selects this filter."""
    cutoff_per_cm: PositiveFloat = 0.37
    """The frequency, in cycles per centimetre, at which the gain is 0.707."""
    order: Annotated[float, Field(gt=0, le=50)] = 7
    """The steepness. Software that states a "power" means twice the order."""

    def apply(self, image: Volume) -> Volume:
        padded = np.pad(image.slices, [(0, 0)] + [(_PADDING, _PADDING)] * 3, mode="symmetric")
        shape, spacing_cm = padded.shape[1:], image.spacing[::-1] / 10
        k, j, i = np.ix_(*(fft.fftfreq(size, step) for size, step in zip(shape, spacing_cm, strict=True)))
        squared = k**2 + j**2 + i[..., : shape[2] // 2 + 1] ** 2
        gain = (1 + (squared / self.cutoff_per_cm**2) ** self.order) ** -0.5
        smooth = fft.irfftn(fft.rfftn(padded, shape) * gain.astype(np.float32), shape)
        inner = slice(_PADDING, -_PADDING)
        return image.with_slices(np.maximum(smooth[:, inner, inner, inner], 0))


PostFilter = Annotated[Gaussian | Butterworth, Field(discriminator="type")]
