import numpy as np
import pytest
import torch
from scipy.fft import idctn
from scipy.ndimage import correlate

from clinrecon.mri.fourier import fft2c
from clinrecon.networks.admm_net import AdmmNetSize, piecewise_linear
from clinrecon.networks.dagan import DaganSize
from clinrecon.networks.unet import UNetSize
from clinrecon.training.recipe import load_recipe


def count(module):
    return sum(parameter.numel() for parameter in module.parameters()) if module else 0


@pytest.mark.parametrize(
    ("name", "millions", "with_discriminators", "tolerance"),
    [("dagan", 98.59, 127.18, 0.005), ("piddgan", 32.31, 89.50, 0.03), ("unet", 32.31, 32.31, 0.03)],
)
def test_the_sizes_in_the_papers_table(name, millions, with_discriminators, tolerance):
    recipe = load_recipe(f"{name}-paper")
    with torch.device("meta"):
        generator, judges = count(recipe.network.build()), count(recipe.task.adversary(recipe.network))
    assert [generator / 1e6, (generator + judges) / 1e6] == pytest.approx(
        [millions, with_discriminators], abs=tolerance
    )


def test_exact_sizes():
    with torch.device("meta"):
        assert count(DaganSize().build()) == 98_587_393
    assert count(AdmmNetSize().build()) == 952 * 5 + 72


@pytest.mark.parametrize("size", [DaganSize, UNetSize])
@pytest.mark.parametrize("shape", [(1, 1), (37, 52)])
def test_an_untrained_generator_returns_its_input_at_any_size(size, shape):
    image = torch.rand(2, 1, *shape)
    torch.testing.assert_close(size(preset="small").build().eval()(image), image)


def test_the_piecewise_linear_function_equals_numpys():
    values, knots = torch.linspace(-1, 1, 58).view(1, 2, 1, -1), torch.randn(2, 101)
    for given, result, heights in zip(values[0], piecewise_linear(values, knots)[0], knots, strict=True):
        np.testing.assert_allclose(result, np.interp(given, np.linspace(-1, 1, 101), heights), atol=1e-4)
    assert piecewise_linear(values * 0 + 3, knots)[0, :, 0, 0].tolist() == pytest.approx((knots[:, -1] + 2).tolist())


def test_an_untrained_admm_net_is_admm_solved_with_dense_matrices():
    rng, shape = np.random.default_rng(0), (6, 7)
    image, mask = rng.random(shape) * np.exp(1j * rng.random(shape)), rng.random(shape) < 0.5
    mask[3, 3] = True
    pixels = np.eye(image.size).reshape(-1, *shape)
    sampling = fft2c(torch.tensor(pixels)).numpy()[:, mask].T
    atoms = idctn(np.eye(9).reshape(9, 3, 3), axes=(1, 2), norm="ortho")[1:]
    filters = np.vstack([np.array([correlate(p, atom, mode="wrap").ravel() for p in pixels]).T for atom in atoms])
    system, measured = sampling.conj().T @ sampling + 0.2 * filters.T @ filters, sampling @ image.ravel()

    def shrink(values):
        knots = np.linspace(-1, 1, 101)
        inside = values.clip(-1, 1)
        return np.interp(inside, knots, np.sign(knots) * np.maximum(abs(knots) - 0.05, 0)) + values - inside

    sparse = multiplier = np.zeros(len(filters))
    for _ in range(4):
        expected = np.linalg.solve(system, sampling.conj().T @ measured + 0.2 * filters.T @ (sparse - multiplier))
        shifted = filters @ expected + multiplier
        sparse = shrink(shifted.real) + 1j * shrink(shifted.imag)
        multiplier = multiplier + 1.6 * (filters @ expected - sparse)

    kspace = fft2c(torch.tensor(image, dtype=torch.complex64))[None, None]
    result = AdmmNetSize(stages=3).build()(kspace, torch.tensor(mask)[None, None])
    np.testing.assert_allclose(result.detach().ravel(), abs(expected), atol=1e-4)
