"""The TIP-Net paper's loss terms, on (case, 1, slice, row, column) volumes."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.training.adversary import Adversary

_WINDOW = 7
_PENALTY = 10


def ssim_loss(made: Tensor, target: Tensor, data_range: float) -> Tensor:
    """One minus the mean SSIM of the slices, in the 7x7 form that studies measure."""
    rows, columns = (_window_means(side).to(made) for side in made.shape[-2:])
    x, y, squares, product = (
        rows @ torch.stack([made, target, made * made + target * target, made * target]) @ columns.T
    )
    c1, c2, unbiased = (0.01 * data_range) ** 2, (0.03 * data_range) ** 2, _WINDOW**2 / (_WINDOW**2 - 1)
    cross, power = x * y, x * x + y * y
    structure = (2 * unbiased * (product - cross) + c2) / (unbiased * (squares - power) + c2)
    return 1 - ((2 * cross + c1) / (power + c1) * structure).mean()


def _window_means(side: int) -> Tensor:
    return torch.ones(side - _WINDOW + 1, side).triu().tril(_WINDOW - 1) / _WINDOW


def sobel_mae(difference: Tensor) -> Tensor:
    """The mean absolute response of the two unnormalised 3x3 Sobel kernels within each slice."""
    responses = []
    for turned in (difference, difference.mT):
        slope = turned[..., 2:] - turned[..., :-2]
        responses.append((slope[..., :-2, :] + 2 * slope[..., 1:-1, :] + slope[..., 2:, :]).abs().mean())
    return torch.stack(responses).mean()


def regional_mae(difference: Tensor) -> Tensor:
    """The mean absolute value of 3x3x3 means, over the middle half of the rows and columns.

    A ratio such as MBP rests on regional means, whose errors are small beside a voxel's noise.
    """
    rows, columns = (slice(side // 4, side - side // 4) for side in difference.shape[-2:])
    middle = difference[..., rows, columns]
    return F.avg_pool3d(middle, [min(3, side) for side in middle.shape[2:]], 1).abs().mean()


class WassersteinCritic(Adversary):
    """A 3-D convolutional critic with a gradient penalty. It judges the output's first channel against the batch's
    last tensor."""

    def __init__(self, widths: Sequence[int], strides: Sequence[int], hidden: int, weight: float, updates: int) -> None:
        super().__init__()
        self.weight, self.updates = weight, updates
        layers: list[nn.Module] = []
        for (entering, leaving), stride in zip(pairwise([1, *widths]), strides, strict=True):
            layers += [nn.Conv3d(entering, leaving, 3, stride, 1), nn.LeakyReLU(0.2)]
        self.features = nn.Sequential(*layers)
        self.head = nn.Sequential(nn.Linear(widths[-1] * 16, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, 1))

    def forward(self, volume: Tensor) -> Tensor:
        return self.head(F.adaptive_avg_pool2d(self.features(volume).mean(2), 4).flatten(1))

    def own_loss(self, output: Tensor, batch: Sequence[Tensor]) -> Tensor:
        made, real = output[:, :1], batch[-1]
        between = torch.lerp(real, made, torch.rand_like(real[:, :, :1, :1, :1])).requires_grad_()
        (slope,) = torch.autograd.grad(self(between).sum(), between, create_graph=True)
        of_made, of_real = self(torch.cat([made, real])).chunk(2)
        return (of_made - of_real).mean() + _PENALTY * (slope.flatten(1).norm(dim=1) - 1).square().mean()

    def losses(self, output: Tensor, batch: Sequence[Tensor]) -> dict[str, Tensor]:
        return {"adversarial": -self.weight * self(output[:, :1]).mean()}
