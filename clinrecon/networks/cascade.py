"""The cascade: small convolutional stages that alternate with data consistency."""

from functools import lru_cache
from typing import Any, ClassVar

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.mri.encoding import Encoding
from clinrecon.mri.fourier import ifft2c, power
from clinrecon.mri.support import clear_background
from clinrecon.networks.architecture import Architecture

_TINY = 1e-12
_OUTER_RADIUS = 0.3
_STEP_GAIN = 8
_UPDATE_GAIN = 0.1
_COIL_ITERATIONS = 3
_COIL_DAMPING = 0.01


class CascadeSize(Architecture):
    """Stages of a two-level U-Net, each followed by a step towards the measured k-space. It has no paper."""

    type: str = "cascade"
    stages: PositiveInt = 12
    """How many stages there are."""
    width: PositiveInt = 64
    """Features at half resolution. There are twice as many at quarter resolution."""

    small: ClassVar[dict[str, Any]] = {"stages": 7, "width": 32}

    def build(self) -> "Cascade":
        return Cascade(self)


class Cascade(nn.Module):
    """Maps k-space, scaled so that its zero-filled image peaks near 1, to (batch, 1, row, column) magnitudes.

    The image stays complex until the end. Each stage sees it, and its disagreement with the data, with the image's
    own smooth phase divided out, so the result does not depend on the phase's offset. How far a step moves towards
    the data is learned as a function of the noise, which is estimated from the outer samples. With one coil, and
    outside training, an empty background then fills in more of k-space, as coil maps do by being zero there.
    """

    def __init__(self, size: CascadeSize) -> None:
        super().__init__()
        self.start = nn.Linear(3, size.width)
        stages = [_Stage(size.width) for _ in range(size.stages)]
        self.stages = nn.ModuleList(stages)
        self.log_tolerance = nn.Parameter(torch.full((size.stages,), -2.5))
        self.last_in = nn.Conv2d(4, size.width, 3, padding=1)
        self.last_out = nn.Conv2d(size.width, 4, 3, padding=1)
        for layer in (self.last_out, *(stage.leave for stage in stages)):
            weight, bias = layer.parameters()
            weight.data *= 0.1
            bias.data *= 0

    def forward(self, kspace: Tensor, mask: Tensor, maps: Tensor | None = None) -> Tensor:
        """``kspace`` and ``maps`` are (batch, coil, row, column), and ``mask`` is (batch, 1, row, column).

        The maps have unit root sum of squares, or zero. One coil needs none.
        """
        noise, coils = _noise(kspace, mask), ifft2c(kspace * mask)
        fraction = mask.float().mean((2, 3))[..., None]
        summary = torch.cat([noise.sqrt() * 4, noise.add(1e-3).log() / 4 + 1, fraction * 2], 1)
        state, gain = self.start(summary.flatten(1))[..., None, None], _STEP_GAIN / (1 + 30 * noise)
        encoding = Encoding(mask, maps)
        measured = coils[:, 0] if maps is None else (maps.conj() * coils).sum(1)
        image = _step(encoding, measured)
        step = torch.zeros_like(image)
        trusts = 1 / (1 + (noise / self.log_tolerance.exp()[:, None, None, None]).square())
        for index, (stage, trust) in enumerate(zip(self.stages, trusts, strict=True)):
            phase = _smooth_phase(image.detach(), 6 if index < 2 else 3)
            turn = phase.conj().resolve_conj()
            seen = torch.view_as_real(torch.stack([image * turn, step * (turn * gain)], -1)).flatten(-2)
            update, state = stage(_fold(seen), state)
            image = image + torch.view_as_complex(_unfold(update, image.shape)) * (phase * _UPDATE_GAIN)
            step = _step(encoding, measured - encoding.normal(image))
            image = image + trust * step
        if maps is None:
            if not self.training:
                image = clear_background(image, self._finish(power(image), state), encoding)
            energy = power(image)
        else:  # Each coil returns to its own samples, which restores what imperfect maps cannot explain.
            modelled = maps * image[:, None]
            aliased = Encoding(mask.repeat_interleave(maps.shape[1], 0)).normal(modelled.flatten(0, 1))
            energy = power(modelled + trusts[-1, :, None] * (coils - aliased.view_as(coils))).sum(1)
        return self._finish(energy, state)[:, None]

    def _finish(self, energy: Tensor, state: Tensor) -> Tensor:
        magnitude = (energy + _TINY).sqrt()
        features = F.relu(self.last_in(_fold(magnitude[..., None])) + state)
        return magnitude + _unfold(self.last_out(features), energy.shape)[..., 0] * _UPDATE_GAIN


class _Stage(nn.Module):
    """An update to the image, and to the features that pass from stage to stage."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.enter = nn.Conv2d(16, width, 3, padding=1)
        self.fine = nn.Conv2d(width, width, 3, padding=1)
        self.down = nn.Conv2d(width, 2 * width, 2, stride=2)
        self.coarse = nn.ModuleList(nn.Conv2d(2 * width, 2 * width, 3, padding=1) for _ in range(2))
        self.up = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.merge = nn.Conv2d(width, width, 3, padding=1)
        self.leave = nn.Conv2d(width, 8, 3, padding=1)

    def forward(self, seen: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        state = self.enter(seen).add_(state)
        fine = self.fine(F.relu(state))
        coarse = self.down(F.relu(fine))
        coarse = self.coarse[1](self.coarse[0](coarse).relu_()).add_(coarse)
        state = self.merge(self.up(coarse).add_(fine).relu_()).add_(state)
        return self.leave(state), state * 0.5


def _step(encoding: Encoding, gradient: Tensor) -> Tensor:
    """The change that removes the data's residual: exactly with one coil, and approximately with several."""
    return gradient if encoding.maps is None else encoding.solve(gradient, _COIL_DAMPING, _COIL_ITERATIONS)


def _noise(kspace: Tensor, mask: Tensor) -> Tensor:
    """The geometric mean modulus of the outer samples, which is near the noise's deviation where that matters."""
    rows, columns = (torch.fft.fftshift(torch.fft.fftfreq(n, device=mask.device)) for n in mask.shape[-2:])
    energy = power(kspace).mean(1, keepdim=True)
    outer = mask * (torch.hypot(rows[:, None], columns) > _OUTER_RADIUS) * (energy > 0)
    total, count = (outer * (energy + _TINY).log()).sum((2, 3), keepdim=True), outer.sum((2, 3), keepdim=True)
    return torch.where(count > 0, (total / count / 2).exp(), 0)[:, 0]


def _smooth_phase(image: Tensor, width: int) -> Tensor:
    """The unit-modulus phase of ``image`` blurred by a Gaussian of ``width`` pixels."""
    rows, columns = (_blur(side, width, image.device) for side in image.shape[-2:])
    with torch.autocast(image.device.type, enabled=False):
        real, imaginary = rows.T @ (rows @ torch.stack([image.real, image.imag]) @ columns.T) @ columns
    scale = torch.addcmul(real * real, imaginary, imaginary).add_(_TINY**2).rsqrt_()
    return torch.complex(real * scale, imaginary * scale)


@lru_cache(maxsize=64)
def _blur(side: int, width: int, device: torch.device) -> Tensor:
    """Half of a Gaussian blur, onto a coarser grid. Its transpose is the other half."""
    centres = torch.linspace(0, side - 1, side // width + 2, device=device)
    distance = (torch.arange(side, device=device) - centres[:, None]) / width
    return torch.where(distance.abs() < 4, (-distance.square()).exp(), 0)


def _fold(values: Tensor) -> Tensor:
    """(batch, row, column, value) as channels-last features of 2x2 blocks, padded to an even number of them."""
    rows, columns = values.shape[1:3]
    if rows % 4 or columns % 4:
        values = F.pad(values, (0, 0, 0, -columns % 4, 0, -rows % 4))
    blocks = values.unflatten(2, (-1, 2)).unflatten(1, (-1, 2))
    return blocks.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


def _unfold(features: Tensor, shape: torch.Size) -> Tensor:
    """The inverse of ``_fold``, in float32."""
    blocks = features.permute(0, 2, 3, 1).unflatten(3, (2, 2, -1)).transpose(2, 3)
    values = blocks.to(torch.float32, memory_format=torch.contiguous_format, copy=True).flatten(3, 4).flatten(1, 2)
    return values[:, : shape[-2], : shape[-1]]
