"""Deep ADMM-Net (Yang et al. 2016): unrolled ADMM with learned filters, shrinkage and step sizes."""

import torch
from pydantic import PositiveInt
from scipy.fft import dct
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.mri.fourier import ifft2c, power
from clinrecon.networks.architecture import Architecture

_FILTERS = 8
_KNOTS = 101


class AdmmNetSize(Architecture):
    """Stages of ADMM with eight 3x3 filters each. The paper's network is so small that both presets are the same."""

    type: str = "admm_net"
    stages: PositiveInt = 5
    """How many stages precede the last image update."""

    def build(self) -> "AdmmNet":
        return AdmmNet(self)


class AdmmNet(nn.Module):
    """Maps k-space, scaled so that its zero-filled image peaks near 1, to (batch, 1, row, column) magnitudes.

    The published network makes a real image from one coil. This one treats the imaginary part like the real part,
    so that it accepts phase, and takes the root sum of squares of its results for each coil.
    """

    def __init__(self, size: AdmmNetSize) -> None:
        super().__init__()
        self.solvers = nn.ModuleList(_Solver() for _ in range(size.stages + 1))
        self.shrinkers = nn.ModuleList(_Shrinker() for _ in range(size.stages))

    def forward(self, kspace: Tensor, mask: Tensor, maps: Tensor | None = None) -> Tensor:
        """``kspace`` is (batch, coil, row, column) and ``mask`` is (batch, 1, row, column). Maps are not used."""
        with torch.autocast(kspace.device.type, enabled=False):
            measured = torch.fft.fft2(ifft2c(kspace * mask))
            mask = torch.fft.ifftshift(mask, (-2, -1))
            image, multiplier = self.solvers[0](measured, mask, None), 0
            for shrinker, solver in zip(self.shrinkers, self.solvers[1:], strict=True):
                sparse, multiplier = shrinker(image, multiplier)
                image = solver(measured, mask, sparse - multiplier)
            return (power(image).sum(1, keepdim=True) + 1e-12).sqrt()


class _Filters(nn.Module):
    """Learned mixtures of the eight non-constant 3x3 DCT atoms."""

    atoms: Tensor

    def __init__(self) -> None:
        super().__init__()
        basis = torch.tensor(dct(torch.eye(3, device="cpu").numpy(), axis=0, norm="ortho"))
        self.register_buffer("atoms", torch.kron(basis, basis)[1:], persistent=False)
        self.mixture = nn.Parameter(torch.eye(_FILTERS))

    def kernels(self) -> Tensor:
        return (self.mixture @ self.atoms).view(_FILTERS, 1, 3, 3)


class _Solver(_Filters):
    """The image that best fits both the samples and the sparse codes."""

    def __init__(self) -> None:
        super().__init__()
        self.penalty = nn.Parameter(torch.full((_FILTERS, 1, 1, 1), 0.2))

    def forward(self, measured: Tensor, mask: Tensor, codes: Tensor | None) -> Tensor:
        kernels = self.kernels()
        weighted = kernels * self.penalty.abs()
        # The summed power spectra of the filters are the transform of their summed autocorrelations.
        correlation = F.conv2d(weighted.transpose(0, 1), kernels.transpose(0, 1), padding=2)[0, 0]
        lags = torch.arange(-2, 3, device=mask.device)
        rows, columns = (
            torch.exp(2j * torch.pi * torch.fft.fftfreq(side, device=mask.device)[:, None] * lags)
            for side in mask.shape[-2:]
        )
        response = (rows @ correlation.to(rows.dtype) @ columns.T).real
        if codes is not None:
            parts = _circular(codes, weighted.flip(2, 3).transpose(0, 1)).view(2, *measured.shape)
            measured = measured + torch.fft.fft2(torch.complex(*parts))
        return torch.fft.ifft2(measured * (mask + response).clamp_min(1e-6).reciprocal())


class _Shrinker(_Filters):
    """Filtering, a piecewise-linear function that starts as soft thresholding, and the multiplier's update."""

    def __init__(self) -> None:
        super().__init__()
        self.knots = nn.Parameter(F.softshrink(torch.linspace(-1, 1, _KNOTS), 0.05).repeat(_FILTERS, 1))
        self.rate = nn.Parameter(torch.full((_FILTERS, 1, 1), 1.6))

    def forward(self, image: Tensor, multiplier: Tensor | int) -> tuple[Tensor, Tensor]:
        codes = _circular(torch.stack([image.real, image.imag]).flatten(0, 2)[:, None], self.kernels())
        sparse = piecewise_linear(codes + multiplier, self.knots)
        return sparse, multiplier + self.rate * (codes - sparse)


def piecewise_linear(values: Tensor, knots: Tensor) -> Tensor:
    """Interpolate (batch, filter, row, column) values between (filter, knot) heights on [-1, 1]; slope 1 beyond."""
    inside, intervals = values.clamp(-1, 1), knots.shape[1] - 1
    position = ((inside + 1) * (intervals / 2)).flatten(2)
    index = position.detach().long().clamp_max_(intervals - 1)
    height, rise = (table.expand(len(values), -1, -1).gather(2, index) for table in (knots, knots.diff()))
    return torch.addcmul(height, rise, position - index).view_as(values) + (values - inside)


def _circular(images: Tensor, kernels: Tensor) -> Tensor:
    for axis in (2, 3):
        images = torch.cat([images.narrow(axis, -1, 1), images, images.narrow(axis, 0, 1)], axis)
    return F.conv2d(images, kernels)
