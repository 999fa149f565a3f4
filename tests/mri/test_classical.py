import subprocess

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from skimage.data import shepp_logan_phantom
from skimage.restoration import denoise_tv_chambolle
from skimage.transform import resize

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Acquisition, Undersampling
from clinrecon.mri.classical import l1_wavelet, reconstruct, sense, total_variation
from clinrecon.mri.coils import simulate_coils
from clinrecon.mri.encoding import Encoding
from clinrecon.mri.espirit import calibration_size, espirit
from clinrecon.mri.fourier import fft2c, resize_centred
from clinrecon.mri.noise import noise_level
from clinrecon.mri.shrinkage import ShrinkVariation, shrink_wavelets
from clinrecon.mri.support import clear_background
from tests.io.raw_files import load_cfl, save_cfl

HEAD = torch.tensor(resize(shepp_logan_phantom(), (72, 63), anti_aliasing=True), dtype=torch.float32)
SOLVERS = [(sense, 3), (l1_wavelet, 0.5), (total_variation, 0.4)]


def complex_noise(seed, *shape):
    return torch.randn(*shape, dtype=torch.complex64, generator=torch.Generator().manual_seed(seed))


def random_encoding(seed, rows, columns, coils, lines):
    rng = np.random.default_rng(seed)
    mask = torch.tensor(rng.random((1 if lines else rows, columns)) < 0.5).expand(rows, columns)
    return Encoding(mask, simulate_coils((rows, columns), coils, rng)[None] if coils > 1 else None)


def acquire(image=HEAD, **settings):
    volume = Volume(image.reshape(1, -1, *HEAD.shape).numpy().transpose(0, 3, 2, 1), np.eye(4))
    return Undersampling(**settings).acquire(volume)


def solved(acquired, solver, strength):
    def solve(kspace, encoding):
        return solver(kspace, encoding, regularisation=strength, iterations=30)

    return reconstruct(acquired, solve, torch.device("cpu")).slices[0]


@given(st.integers(0, 99), st.integers(3, 9), st.integers(3, 9), st.integers(1, 3), st.booleans())
def test_the_operators_are_adjoint_and_solve_agrees_with_a_dense_solution(seed, rows, columns, coils, lines):
    encoding = random_encoding(seed, rows, columns, coils, lines)
    image, kspace = complex_noise(seed, 1, rows, columns), complex_noise(seed + 1, 1, coils, rows, columns)
    matrix = encoding.forward(torch.eye(rows * columns).reshape(-1, rows, columns) + 0j).flatten(1).T
    assert torch.allclose(encoding.adjoint(kspace).flatten(), matrix.mH @ kspace.flatten(), atol=1e-5)
    assert torch.allclose(encoding.normal(image).flatten(), matrix.mH @ matrix @ image.flatten(), atol=1e-5)
    dense = torch.linalg.solve(matrix.mH @ matrix + 0.1 * torch.eye(rows * columns), image.flatten())
    assert torch.allclose(encoding.solve(image, 0.1, 40).flatten(), dense, atol=1e-3)


def test_solve_has_finite_gradients_even_for_an_empty_slice():
    weight = torch.tensor(0.1, requires_grad=True)
    right = complex_noise(0, 2, 8, 8) * torch.tensor([1.0, 0.0])[:, None, None]
    random_encoding(0, 8, 8, 3, False).solve(right, weight, 5).abs().square().sum().backward()
    assert -np.inf < weight.grad < 0


def test_simulated_coils_leave_the_root_sum_of_squares_unchanged():
    assert np.allclose(acquire(coils=6).image.slices[0, 0], HEAD, atol=1e-5)


@pytest.mark.parametrize(("mask", "fraction"), [("gaussian1d", 0.4), ("radial", 0.3), ("poisson", 0.25)])
def test_espirit_recovers_known_coils_from_the_centre_alone(mask, fraction):
    condition, rng = Undersampling(mask=mask, fraction=fraction), np.random.default_rng(0)
    coils, sampled = simulate_coils(HEAD.shape, 6, rng), condition.sampling_mask(HEAD.shape, 0)
    kspace = condition.sample(HEAD[None], sampled, rng, maps=coils)
    maps = espirit(kspace, sampled)
    assert (maps[0].conj() * coils).sum(0).abs()[HEAD > 0.05].mean() > 0.99
    assert torch.equal(maps, espirit(resize_centred(resize_centred(kspace, (24, 24)), HEAD.shape), sampled))
    assert not espirit(0 * kspace, sampled).any()


def test_maps_need_a_sampled_centre():
    mask = (torch.arange(32) % 2 == 0).expand(32, 32)
    assert calibration_size(mask) == (24, 1)
    with pytest.raises(InputError, match="no fully sampled centre"):
        _ = Acquisition(complex_noise(0, 1, 1, 2, 32, 32) * mask, mask, (32, 32), np.eye(4), ("image",)).maps


def test_noise_level_finds_added_noise_and_mostly_ignores_anatomy():
    mask, kspace = torch.ones(HEAD.shape, dtype=torch.bool), fft2c(HEAD)[None, None]
    assert noise_level(kspace + 0.5 * complex_noise(0, 1, 8, *HEAD.shape), mask).item() == pytest.approx(0.5, rel=0.15)
    assert noise_level(kspace, mask) < 0.01


def test_wavelet_shrinkage_is_the_mean_over_shifts_of_orthonormal_haar_thresholding():
    def thresholded(image, levels):
        if not levels:
            return image
        haar = np.array([[1, 1], [1, -1]]) / 2**0.5
        bands = np.einsum("pa,qb,iajb->pqij", haar, haar, image.reshape(len(image) // 2, 2, -1, 2))
        shrunk = bands * np.maximum(0, 1 - 0.7 / np.abs(bands))
        shrunk[0, 0] = thresholded(bands[0, 0], levels - 1)
        return np.einsum("pa,qb,pqij->iajb", haar, haar, shrunk).reshape(image.shape)

    image = complex_noise(0, 16, 24)
    spun = [np.roll(thresholded(np.roll(image, s, (0, 1)), 3), np.negative(s), (0, 1)) for s in np.ndindex(8, 8)]
    ours = shrink_wavelets(torch.stack([image.real, image.imag])[:, None], torch.tensor(0.7))
    assert np.allclose(torch.complex(*ours)[0], np.mean(spun, 0), atol=1e-5)


def test_variation_shrinkage_converges_to_scikit_images():
    image = resize_centred(resize_centred(HEAD, (20, 20)) + 0.1 * complex_noise(0, 20, 20).real, (60, 60))
    shrink, parts = ShrinkVariation(), torch.stack([0.6 * image, 0.8 * image])[:, None]
    *_, last = (shrink(parts, torch.tensor(0.05)) for _ in range(100))
    expected = denoise_tv_chambolle(image.numpy(), weight=0.05, eps=0, max_num_iter=600)
    assert np.allclose(last[0, 0] / 0.6, expected, atol=3e-3)


@pytest.mark.parametrize("coils", [1, 6])
@pytest.mark.parametrize(("solver", "strength"), SOLVERS)
def test_solvers_beat_zero_filling_at_any_scale_and_leave_empty_slices_empty(solver, strength, coils):
    stack, settings = torch.stack([HEAD, 0 * HEAD]), {"mask": "poisson", "fraction": 0.35, "coils": coils}
    acquired = acquire(stack, **settings)
    result = solved(acquired, solver, strength)
    if solver is sense and coils == 1:
        assert np.allclose(result, acquired.image.slices[0], atol=1e-4)
    else:
        assert np.mean((result - stack.numpy()) ** 2) < np.mean((acquired.image.slices[0] - stack.numpy()) ** 2) / 4
    assert not result[1].any()
    for scale in (1e-9, 1e9):
        assert np.allclose(solved(acquire(stack * scale, **settings), solver, strength) / scale, result, atol=5e-3)


@pytest.mark.real_data
def test_maps_and_sense_agree_with_bart_inside_a_real_head(data, tmp_path):
    kspace = torch.tensor(np.load(data / "mri/brain_8coil/cartesian_ksp.npy"))[None]
    save_cfl(tmp_path / "k.cfl", kspace.numpy().transpose(2, 3, 0, 1))
    for command in ("ecalib -m1 k maps", "pics -S -l2 -r0.01 k maps image"):
        subprocess.run(["bart", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    theirs, image = load_cfl(tmp_path / "maps.cfl").transpose(2, 0, 1), np.abs(load_cfl(tmp_path / "image.cfl"))
    mask, head = kspace[0, 0] != 0, image > 0.15 * image.max()
    maps = espirit(kspace, mask)
    assert np.abs((maps[0].numpy().conj() * theirs).sum(0))[head].min() > 0.99
    ours = sense(kspace, Encoding(mask, maps), regularisation=3, iterations=30)[0].abs().numpy()
    assert np.corrcoef(ours[head], image[head])[0, 1] > 0.99


def test_sense_unfolds_a_twofold_acceleration_without_ghosts():
    mask = (torch.arange(HEAD.shape[1]) % 2 == 1).expand(HEAD.shape).clone()
    mask[:, 24:40] = True
    rng = np.random.default_rng(0)
    kspace = Undersampling(coils=8).sample(HEAD[None], mask, rng)
    acquired = Acquisition(kspace[None], mask, tuple(HEAD.shape), np.eye(4), ("image",))
    errors = [np.mean((each - HEAD.numpy()) ** 2) for each in (solved(acquired, sense, 3), acquired.image.slices)]
    assert errors[0] < errors[1] / 50


@pytest.mark.parametrize("noise", [0, 0.05])
def test_an_empty_background_fills_in_kspace_and_a_noisy_one_does_not(noise):
    truth = resize_centred(HEAD, (144, 128))[None] + noise * complex_noise(0, 1, 144, 128)
    encoding = Encoding(torch.rand(144, 128, generator=torch.Generator().manual_seed(0)) < 0.8)
    aliased = encoding.normal(truth)
    cleared = clear_background(aliased, resize_centred(HEAD, (144, 128))[None], encoding)
    assert torch.allclose(encoding.forward(cleared), encoding.forward(truth), atol=1e-4)
    assert torch.equal(cleared, aliased) if noise else (cleared - truth).norm() < 0.05 * (aliased - truth).norm()
