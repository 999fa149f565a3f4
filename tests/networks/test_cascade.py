import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from clinrecon import networks
from clinrecon.mri.acquisition import Undersampling, zero_fill
from clinrecon.mri.fourier import fft2c
from clinrecon.mri.phantom import brain_phantom
from clinrecon.networks.inference import take_precision_log
from clinrecon.networks.refinement import from_kspace
from clinrecon.training.variation import rough_phase

CONDITION = Undersampling(mask="gaussian1d", fraction=0.3)


@pytest.fixture(scope="module")
def cascade():
    return networks.load("cascade-small")


@pytest.fixture(scope="module")
def truth():
    slices = torch.tensor(brain_phantom(7, shape=(160, 160, 3))[0].slices[:2, 1]).float()
    return slices / slices.amax((1, 2), keepdim=True)


def psnr(image, truth):
    return -10 * float((image - truth).square().mean().log10())


@settings(max_examples=8)
@given(st.integers(1, 23), st.integers(1, 23), st.sampled_from([1, 3]), st.floats(-3, 3), st.integers(-6, 6))
def test_the_result_follows_the_scale_and_ignores_the_phase_offset(cascade, rows, columns, coils, angle, exponent):
    torch.manual_seed(0)
    maps = torch.ones(2, coils, rows, columns, dtype=torch.cfloat) / coils**0.5
    mask = CONDITION.sampling_mask((rows, columns), 0)
    kspace = fft2c((1 + torch.rand(2, 1, rows, columns)) * maps) * mask
    kspace[1] = 0
    plain, turned = (
        from_kspace(cascade, kspace * factor, mask, maps if coils > 1 else None, "fp32")
        for factor in (1, complex(10.0**exponent * np.exp(1j * angle)))
    )
    assert plain[0].any()
    assert not plain[1].any()
    torch.testing.assert_close(turned / 10.0**exponent, plain, atol=5e-3, rtol=0)


def test_it_does_not_need_conjugate_symmetry_or_a_smooth_phase(cascade, truth):
    rng, mask = np.random.default_rng(0), CONDITION.sampling_mask(truth.shape[1:], 999)
    kspace = fft2c(torch.stack([rough_phase(image, rng) for image in truth]))[:, None] * mask
    assert psnr(from_kspace(cascade, kspace, mask), truth) > psnr(zero_fill(kspace), truth) + 5
    assert not take_precision_log(cascade).failed


def test_a_fully_sampled_image_is_kept(cascade, truth):
    mask = torch.ones(truth.shape[1:], dtype=torch.bool)
    assert psnr(from_kspace(cascade, fft2c(truth)[:, None], mask), truth) > 45


def test_unsampled_points_are_not_read(cascade, truth):
    mask, kspace = CONDITION.sampling_mask(truth.shape[1:], 0), fft2c(truth[:1, None])
    masked, whole = (networks.predict(cascade, (k, mask[None, None]), "fp32") for k in (kspace * mask, kspace))
    torch.testing.assert_close(masked, whole)
