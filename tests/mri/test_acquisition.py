import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.data import DataLoader, Dataset, MetaTensor
from monai.transforms import Compose, ScaleIntensityd

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.fourier import fft2c, ifft2c, power, resize_centred
from clinrecon.mri.masks import make_mask
from clinrecon.mri.transforms import Undersampled, ZeroFilld

sides = st.integers(3, 21)


def noise_volume(shape=(45, 38, 3)):
    return Volume(np.random.default_rng(0).random((1, *shape), np.float32), np.eye(4))


@given(rows=sides, columns=sides)
def test_the_transform_is_centred_unitary_and_inverted(rows, columns):
    point = resize_centred(torch.ones(1, 1), (rows, columns))
    torch.testing.assert_close(fft2c(point), torch.full((rows, columns), (rows * columns) ** -0.5 + 0j))
    image = torch.randn(rows, columns, dtype=torch.complex64, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(power(fft2c(image)).sum(), power(image).sum())
    torch.testing.assert_close(ifft2c(fft2c(image)), image)


def test_zero_filling_equals_numpy_with_columns_along_the_first_axis():
    volume = noise_volume()
    acquired = Undersampling(mask="gaussian1d", fraction=0.3, phase="none").acquire(volume)
    lines = np.fft.ifftshift(acquired.mask[0].numpy())[:, None, None]
    expected = np.abs(np.fft.ifft(np.fft.fft(volume.data[0], axis=0) * lines, axis=0))
    np.testing.assert_allclose(acquired.image.data[0], expected, atol=1e-5)


def test_a_larger_mask_pads_the_slice_and_a_smaller_one_is_refused(tmp_path):
    volume, mask = noise_volume((44, 38, 2)), make_mask("gaussian2d", (64, 64), 0.3)
    np.save(tmp_path / "m.npy", mask)
    settings = Undersampling(mask_file=tmp_path / "m.npy", phase="none")
    padded = np.pad(volume.slices[0], ((0, 0), (13, 13), (10, 10)))
    expected = np.abs(np.fft.ifft2(np.fft.fft2(padded) * np.fft.ifftshift(mask)))[:, 13:-13, 10:-10]
    np.testing.assert_allclose(settings.acquire(volume).image.slices[0], expected, atol=1e-5)
    with pytest.raises(InputError, match="do not cover"):
        settings.acquire(noise_volume((70, 38, 2)))


def test_the_default_phase_breaks_symmetry_and_keeps_the_magnitude():
    volume = noise_volume((45, 45, 2))

    def asymmetry(**settings):
        acquired = Undersampling(mask="random", fraction=1, **settings).acquire(volume)
        np.testing.assert_allclose(acquired.image.data, volume.data, atol=1e-5)
        return float((acquired.kspace - acquired.kspace.flip(-2, -1).conj()).norm() / acquired.kspace.norm())

    assert asymmetry(phase="none") < 1e-5
    assert asymmetry() > 0.5


@pytest.mark.parametrize("level", [0.2, 0.8])
def test_noise_is_its_share_of_the_power_and_falls_on_sampled_points(level):
    volume, settings = noise_volume((128, 128, 6)), {"mask": "gaussian1d", "fraction": 0.3}
    clean, noisy = (Undersampling(noise=noise, **settings).acquire(volume) for noise in (0, level))
    signal, noise = power(clean.kspace).sum(), power(noisy.kspace - clean.kspace).sum()
    assert float(noise / (signal + noise)) == pytest.approx(level, abs=0.005)
    assert not noisy.kspace[..., ~noisy.mask].any()


def test_the_authors_noise_has_a_tenth_of_the_power_on_a_symmetric_image():
    volume = Volume(np.ones((1, 64, 64, 8), np.float32), np.eye(4))
    noisy = Undersampling(noise=0.5, noise_model="swinmr_code", phase="none").acquire(volume)
    assert float(power(noisy.kspace - fft2c(torch.ones(64, 64))).mean()) == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("shape", [(2, 33, 40), (2, 33, 40, 3)])
def test_transforms_work_in_a_monai_pipeline(shape):
    pipeline = Compose(
        [
            ScaleIntensityd("image"),
            Undersampled("image", mask="gaussian1d", fraction=0.3, phase="none"),
            ZeroFilld("image"),
        ]
    )
    item = {"image": MetaTensor(torch.rand(shape, generator=torch.Generator().manual_seed(0)))}
    batch = next(iter(DataLoader(Dataset([item, item], pipeline.set_random_state(1)), batch_size=2)))
    image, mask, filled = (np.asarray(batch[f"image{key}"][0].numpy()) for key in ("", "_mask", "_zero_filled"))
    expected = np.fft.ifft2(np.fft.fft2(image, axes=(1, 2)) * np.fft.ifftshift(mask, (1, 2)), axes=(1, 2))
    np.testing.assert_allclose(filled, np.abs(expected), atol=1e-5)
    assert mask.sum() == 10 * 40
    assert not torch.equal(*batch["image_mask"])
    assert torch.equal(*(pipeline.set_random_state(1)(item)["image_kspace"] for _ in range(2)))
