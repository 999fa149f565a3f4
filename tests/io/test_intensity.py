import numpy as np
import pytest

from clinrecon.core.errors import InputError
from clinrecon.io.intensity import describe_rule, match_intensity, scale_mismatch
from clinrecon.mri.phantom import brain_phantom


@pytest.fixture(scope="module")
def reference():
    return brain_phantom(0, shape=(96, 96, 4))[0]


def undersampled(reference, lines, noise):
    """Zero filling of an off-centre band of k-space; ``noise`` is its power over the signal's."""
    rng = np.random.default_rng(0)
    kspace = np.fft.fft2(reference.slices) * (np.abs(np.fft.fftfreq(96, 1 / 96) - 0.5) < lines / 2)
    sigma = np.sqrt(noise * np.mean(np.abs(kspace) ** 2, axis=(1, 2, 3), keepdims=True) / 2)
    kspace += sigma * (rng.normal(size=kspace.shape) + 1j * rng.normal(size=kspace.shape))
    return reference.with_slices(np.abs(np.fft.ifft2(kspace)).astype(np.float32))


@pytest.mark.parametrize("lines", [4, 10, 96])
@pytest.mark.parametrize("noise", [0, 0.25, 1])
def test_a_degraded_image_on_the_right_scale_passes(reference, lines, noise):
    image = undersampled(reference, lines, noise)
    assert match_intensity(image, reference, None) is image


@pytest.mark.parametrize("factor", [1e-3, 0.8, 1.25, 255])
def test_another_scale_is_caught(reference, factor):
    image = undersampled(reference, 30, 0)
    image = image.with_slices(image.slices * factor)
    assert scale_mismatch(image, reference)["t2"] == pytest.approx(factor, 0.03)
    with pytest.raises(InputError, match="another intensity scale"):
        match_intensity(image, reference, None)
    assert match_intensity(image, reference, "none") is image


@pytest.mark.parametrize(
    ("rule", "factor", "offset"),
    [
        ("least_squares", 0.01, 0),
        ("linear", 0.01, -3),
        ("per_slice", np.arange(1, 5)[:, None, None], 0),
        (4.0, 0.25, 0),
    ],
)
def test_each_rule_undoes_its_change(reference, rule, factor, offset):
    image = reference.with_slices((reference.slices * factor + offset).astype(np.float32))
    matched = match_intensity(image, reference, rule)
    np.testing.assert_allclose(matched.data, reference.data, atol=0.01)
    assert matched.data.dtype == np.float32
    assert describe_rule(rule) != describe_rule(None)
