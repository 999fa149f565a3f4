import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage.metrics import structural_similarity

from clinrecon.training.volume_losses import WassersteinCritic, sobel_mae, ssim_loss

MADE, REAL = np.random.default_rng(0).random((2, 2, 1, 3, 12, 10))


def test_the_ssim_loss_is_one_minus_scikit_images():
    pairs = zip(MADE.reshape(-1, 12, 10), (MADE + REAL).reshape(-1, 12, 10), strict=True)
    expected = np.mean([structural_similarity(a, b, data_range=2) for a, b in pairs])
    assert ssim_loss(torch.tensor(MADE), torch.tensor(MADE + REAL), 2) == pytest.approx(1 - expected, abs=1e-6)


def test_the_edge_loss_is_scipys_sobel():
    edges = [ndimage.sobel(each, axis)[1:-1, 1:-1] for each in MADE.reshape(-1, 12, 10) for axis in (0, 1)]
    assert sobel_mae(torch.tensor(MADE)) == pytest.approx(np.abs(edges).mean())


def test_a_linear_critic_has_the_analytic_loss_and_penalty():
    class Summing(WassersteinCritic):
        def forward(self, volume):
            return volume.flatten(1).sum(1) / 10

    critic, made, real = Summing([1], [1], 1, weight=0.005, updates=1), torch.tensor(MADE), torch.tensor(REAL)
    expected = (MADE.sum() - REAL.sum()) / 20 + 10 * (np.sqrt(360) / 10 - 1) ** 2
    assert critic.own_loss(made, [real]).item() == pytest.approx(expected)
    assert critic.losses(made, [real])["adversarial"] == pytest.approx(-0.005 * MADE.sum() / 20)
