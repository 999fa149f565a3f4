import numpy as np
import pytest

from clinrecon.core.volume import Volume
from clinrecon.spect.filters import Butterworth, Gaussian

AFFINE = np.diag([2.0, 4.0, 5.0, 1.0])


def gain(smoothing, axis, cycles_per_cm):
    """The share of a cosine's amplitude that is left, away from the faces."""
    shape = [4, 4, 4]
    shape[axis] = 200
    wave = np.cos(2 * np.pi * cycles_per_cm * np.indices(shape)[axis] * AFFINE[axis, axis] / 10)
    result = smoothing.apply(Volume.stack({"image": (2 + wave).astype(np.float32)}, AFFINE))["image"] - 2
    result, wave = (np.take(array, range(50, 150), axis) for array in (result, wave))
    return (result * wave).sum() / (wave**2).sum()


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("frequency", [0, 0.2, 0.37, 0.5])
def test_gains_are_the_analytic_ones(axis, frequency):
    assert gain(Butterworth(), axis, frequency) == pytest.approx((1 + (frequency / 0.37) ** 14) ** -0.5, abs=0.005)
    expected = np.exp(-((np.pi * frequency * 1.2) ** 2) / (4 * np.log(2)))
    assert gain(Gaussian(fwhm_mm=12), axis, frequency) == pytest.approx(expected, abs=0.005)


def test_butterworth_neither_wraps_nor_goes_negative():
    image = np.zeros((40, 40, 40), np.float32)
    image[:, :, 0] = 1
    result = Butterworth().apply(Volume.stack({"image": image}, AFFINE))["image"]
    assert result.dtype == np.float32
    assert result.min() >= 0
    assert result[:, :, -1].max() < 1e-3
