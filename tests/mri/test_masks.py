import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial import KDTree

from clinrecon.core.errors import InputError
from clinrecon.io.nifti import read_nifti
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.masks import MASKS, make_mask
from clinrecon.mri.masks.files import read_mask

shapes = st.tuples(st.integers(24, 70), st.integers(24, 70))
fractions = st.floats(0.08, 0.6)


@pytest.mark.parametrize("name", list(MASKS))
@given(shape=shapes, fraction=fractions, seed=st.integers(0, 99))
def test_any_size_reaches_its_fraction_and_samples_the_centre(name, shape, fraction, seed):
    mask = make_mask(name, shape, fraction, seed=seed)
    assert (mask.shape, mask.dtype) == (shape, bool)
    assert mask[shape[0] // 2, shape[1] // 2]
    assert mask.mean() == pytest.approx(fraction, abs=1 / min(shape))
    assert np.array_equal(mask, make_mask(name, shape, fraction, seed=seed))


@pytest.mark.parametrize("name", ["gaussian1d", "equispaced", "random"])
@given(shape=shapes, fraction=st.floats(0.03, 0.999))
def test_line_masks_keep_an_exact_number_of_columns(name, shape, fraction):
    mask = make_mask(name, shape, fraction)
    assert (mask == mask[0]).all()
    assert mask[0].sum() == round(fraction * shape[1])


@pytest.mark.parametrize("name", ["radial", "spiral"])
def test_curves_come_within_half_a_point(name):
    assert make_mask(name, (256, 256), 0.1).mean() == pytest.approx(0.1, abs=0.005)


def test_poisson_samples_keep_their_distance_unlike_random_ones():
    def touching(name):
        points = np.argwhere(make_mask(name, (128, 128), 0.1)[:30])
        return (KDTree(points).query(points, 2)[0][:, 1] < 1.5).mean()

    assert touching("poisson") == 0
    assert touching("gaussian2d") > 0.2


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("file", "name", "fraction", "achieved"),
    [
        ("GaussianDistribution1DMask_10.mat", "gaussian1d", 0.1, 0.0938),
        ("GaussianDistribution1DMask_30.mat", "gaussian1d", 0.3, 0.2930),
        ("GaussianDistribution1DMask_50.mat", "gaussian1d", 0.5, 0.4961),
        ("GaussianDistribution2DMask_30.mat", "gaussian2d", 0.3, 0.3001),
        ("radial_10.tif", "radial", 0.1, 0.0994),
        ("spiral_10.tif", "spiral", 0.1, 0.1001),
    ],
)
def test_zero_filling_scores_within_1_db_of_the_authors_masks(data, file, name, fraction, achieved):
    volume = read_nifti(data / "brats/train/Brats18_CBICA_ALU_1/Brats18_CBICA_ALU_1_t1ce.nii.gz")
    volume = volume.with_slices(volume.slices[:, 20:60:10])

    def error_db(settings, seed=0):
        return 10 * np.log10(np.mean((settings.acquire(volume, mask_seed=seed).image.data - volume.data) ** 2))

    theirs = Undersampling(mask_file=data / "swinmr/masks" / file, phase="none")
    assert theirs.acquire(volume).sampling_fraction == pytest.approx(achieved, abs=1e-4)
    ours = Undersampling(mask=name, fraction=fraction, phase="none")
    assert [error_db(ours, seed) for seed in range(5)] == pytest.approx([error_db(theirs)] * 5, abs=1)


def test_files_are_centred_whatever_their_origin(tmp_path):
    mask = make_mask("gaussian2d", (41, 52), 0.2)
    np.save(tmp_path / "centre.npy", mask)
    Image.fromarray(np.fft.ifftshift(mask).astype(np.uint8) * 255).save(tmp_path / "corner.png")
    assert np.array_equal(read_mask(tmp_path / "centre.npy"), mask)
    assert np.array_equal(read_mask(tmp_path / "corner.png"), mask)


def test_a_vector_selects_columns(tmp_path):
    mask = make_mask("random", (20, 64), 0.3)
    np.save(tmp_path / "m.npy", mask[0])
    assert torch.equal(Undersampling(mask_file=tmp_path / "m.npy").sampling_mask((20, 64), 0), torch.tensor(mask))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (np.indices((64, 64)).sum(0) % 2, "origin of k-space is unclear"),
        (np.linspace(0, 1, 64), "more than two values"),
        (np.ones((2, 8, 8)), "shape"),
        (np.array([{}]), "cannot be read"),
    ],
)
def test_bad_files_are_named(tmp_path, content, message):
    np.save(tmp_path / "m.npy", content)
    with pytest.raises(InputError, match=f"m.npy: .*{message}"):
        read_mask(tmp_path / "m.npy")
