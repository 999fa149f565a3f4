import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter
from skimage.metrics import normalized_root_mse, peak_signal_noise_ratio, structural_similarity

from clinrecon.core.errors import InputError
from clinrecon.core.metrics import CATALOGUE
from clinrecon.core.volume import Volume
from clinrecon.measures import MEASURES, Evidence
from clinrecon.mri.phantom import brain_phantom

FIDELITY = ("psnr", "ssim", "rmse", "nmse", "psnr_paper", "ssim_paper")


def evidence(image, reference, **fields):
    ours, theirs = (Volume(array.astype(np.float32)[None], np.eye(4)) for array in (image, reference))
    return Evidence(ours, theirs, ours, **fields)


def score(name, image, reference, **settings):
    (value,) = MEASURES[name](**settings).compute(evidence(image, reference))
    return value.value


@pytest.fixture(scope="module")
def images():
    reference = np.pad(brain_phantom(2, shape=(91, 120, 4))[0]["t2"], ((0, 0), (0, 0), (1, 1))).astype(float)
    return gaussian_filter(reference, (2, 0, 0)) + np.random.default_rng(0).normal(5, 9, reference.shape), reference


@pytest.mark.parametrize("scale", [1e-8, 1, 1e5])
def test_equal_to_scikit_image(images, scale):
    image, reference = (array * scale for array in images)
    peak = reference.max()
    ssim = [structural_similarity(image[..., k], reference[..., k], data_range=peak) for k in range(1, 5)]
    assert score("ssim", image, reference) == pytest.approx(np.mean(ssim), abs=1e-6)
    assert score("psnr", image, reference) == pytest.approx(peak_signal_noise_ratio(reference, image, data_range=peak))
    assert score("nmse", image, reference) == pytest.approx(normalized_root_mse(reference, image) ** 2, 1e-5)


@given(st.integers(7, 30), st.integers(7, 30), st.floats(-0.5, 20), st.floats(0.001, 2))
def test_ssim_at_any_size_and_offset(columns, rows, offset, noise):
    rng = np.random.default_rng(columns)
    reference = rng.random((columns, rows, 2)) + offset
    image = reference + noise * rng.normal(size=reference.shape)
    expected = structural_similarity(image, reference, data_range=reference.max(), channel_axis=2)
    assert score("ssim", image, reference) == pytest.approx(expected, abs=1e-5)


def test_the_papers_conventions(images):
    image, reference = (array[..., 1:5] + 30 for array in images)
    low, span = reference.min(axis=(0, 1)), np.ptp(reference, axis=(0, 1))
    slices = list(zip(((reference - low) / span).T, ((image - low) / span).T, strict=True))
    psnr = np.mean([peak_signal_noise_ratio(*pair, data_range=1) for pair in slices])
    ssim = np.mean([structural_similarity(*pair, data_range=2) for pair in slices])
    assert score("psnr_paper", *(array + 30 for array in images)) == pytest.approx(psnr)
    assert score("ssim_paper", *(array + 30 for array in images)) == pytest.approx(ssim, abs=1e-6)


def test_rmse_of_a_constant_error(images):
    reference = images[1]
    assert score("rmse", reference + 3, reference, unit="image") == pytest.approx(3, 1e-5)
    assert score("rmse", reference + 3, reference) == pytest.approx(3 / reference.max(), 1e-5)


def test_an_identical_image_has_a_finite_psnr_with_a_note(images):
    (value,) = MEASURES["psnr"]().compute(evidence(images[1], images[1]))
    assert value.value == 100
    assert "capped" in value.note


@pytest.mark.parametrize("name", FIDELITY)
def test_the_reference_arm_and_faulty_images(images, name):
    image, reference = images
    assert MEASURES[name]().compute(evidence(reference, reference, is_reference=True)) == []
    for arrays, cause in (
        ((image * np.nan, reference), "NaN"),
        ((image, reference * 0), "no positive signal"),
    ):
        with pytest.raises(InputError, match=cause):
            score(name, *arrays)


@pytest.mark.parametrize("name", list(MEASURES))
def test_every_metric_is_in_the_catalogue(name):
    definitions = MEASURES[name]().definitions()
    assert definitions
    assert set(definitions) <= set(CATALOGUE)
