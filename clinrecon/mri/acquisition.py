"""Undersampled k-space, and the settings that simulate it from an image."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Literal, Self

import numpy as np
import torch
from pydantic import Field, field_validator, model_validator
from torch import Tensor
from torch.nn.functional import interpolate

from clinrecon.core.errors import InputError
from clinrecon.core.limits import SAMPLES
from clinrecon.core.settings import Settings, UserPath
from clinrecon.core.volume import Array, Volume
from clinrecon.mri.coils import simulate_coils
from clinrecon.mri.espirit import calibration_size, espirit
from clinrecon.mri.fourier import fft2c, ifft2c, power, resize_centred
from clinrecon.mri.masks import MASKS, make_mask
from clinrecon.mri.masks.files import Origin, read_mask
from clinrecon.mri.noise import NoiseModel, add_noise
from clinrecon.mri.phase import add_phase

_SLICES_IN_CACHE = 4


@dataclass(frozen=True, eq=False)
class Acquisition:
    """All that a reconstruction method may see.

    Attributes:
        kspace: Complex, centred and orthonormal, with axes (channel, slice, coil, row, column).
        mask: Boolean (row, column): the points that were sampled.
        size: Rows and columns of the image, which lies in the middle of the field of view.
        affine: The image's, as in ``Volume``.
        channels: The contrasts' names.
        available: How many points the reference has, if not the whole grid.
    """

    kspace: Tensor
    mask: Tensor
    size: tuple[int, int]
    affine: Array
    channels: tuple[str, ...]
    available: int | None = None

    @property
    def sampling_fraction(self) -> float:
        return int(self.mask.sum()) / (self.available or self.mask.numel())

    def volume(self, slices: Tensor) -> Volume:
        """Real (channel, slice, row, column) images as a volume, cropped to the image's size."""
        data = resize_centred(slices, self.size).cpu().numpy().transpose(0, 3, 2, 1)
        return Volume(data, self.affine, self.channels)

    @cached_property
    def image(self) -> Volume:
        """The zero-filled image."""
        slices = torch.cat([resize_centred(zero_fill(part), self.size) for part in _parts(self.kspace)])
        return self.volume(slices.unflatten(0, self.kspace.shape[:2]))

    @cached_property
    def maps(self) -> Tensor | None:
        """Coil sensitivities with ``kspace``'s axes, by ESPIRiT from the sampled centre. None for one coil."""
        if self.kspace.shape[2] == 1:
            return None
        if min(calibration_size(self.mask)) < 3:
            cause = "k-space has no fully sampled centre from which to estimate the coils' sensitivities"
            raise InputError(cause, "Use a scan or a mask that samples the centre, or use zero_filled.")
        maps = torch.empty(self.kspace.shape, dtype=self.kspace.dtype)
        for source, target in zip(_parts(self.kspace), _parts(maps), strict=True):
            target.copy_(espirit(source, self.mask))
        return maps


def _empty_kspace(*shape: int) -> Tensor:
    if prod(shape) > SAMPLES.most:
        cause = f"the k-space would hold {prod(shape):,} values, and the limit is {SAMPLES.most:,}"
        raise InputError(cause, "Use fewer coils, or a mask no larger than the slice.")
    return torch.empty(shape, dtype=torch.complex64)


def _parts(kspace: Tensor) -> tuple[Tensor, ...]:
    """(slice, coil, row, column) views of a few slices each, through all the channels."""
    return kspace.flatten(0, 1).split(_SLICES_IN_CACHE)


def zero_fill(kspace: Tensor) -> Tensor:
    """The root sum of squares over the coils of (..., coil, row, column) k-space's inverse transform."""
    return power(ifft2c(kspace)).sum(-3).sqrt_()


class Undersampling(Settings):
    """How k-space is simulated from a fully sampled image. With no key set, nothing is simulated."""

    mask: str | None = None
    """`gaussian1d`, `gaussian2d`, `radial`, `spiral`, `equispaced`, `random`, `poisson` or a plug-in's name."""
    fraction: float | None = Field(None, gt=0, le=1)
    """The share of k-space that `mask` samples."""
    mask_file: UserPath | None = None
    """A mask of your own, in place of `mask`. One that is larger than the slice pads the slice."""
    mask_origin: Origin = "auto"
    """Where `mask_file` has the origin of k-space. `auto` takes the denser place."""
    phase: Literal["synthetic", "none"] = "synthetic"
    """`none` leaves k-space conjugate-symmetric, as in the SwinMR paper, which flatters every method. Raw data
    keeps its own phase."""
    noise: float = Field(0, ge=0, lt=1)
    """Noise power as a share of signal plus noise."""
    noise_model: NoiseModel = "equation27"
    """The SwinMR paper's equation, or the much weaker noise of its code."""
    coils: int = Field(1, ge=1, le=64)
    """How many receive coils to simulate. Raw data keeps its own."""

    @field_validator("mask")
    @classmethod
    def _registered(cls, name: str | None) -> str | None:
        return name and MASKS.spelling(name)

    @model_validator(mode="after")
    def _one_mask(self) -> Self:
        if self.mask_file and (self.mask or self.fraction):
            raise ValueError("mask_file fixes the sampling. Remove mask and fraction, or mask_file")
        if (self.mask is None) != (self.fraction is None):
            raise ValueError("mask and fraction go together. Give both, as in {mask: gaussian1d, fraction: 0.3}")
        if self.mask_file:
            read_mask(self.mask_file, self.mask_origin)
        return self

    @property
    def degrades(self) -> bool:
        return bool(self.mask or self.mask_file or self.noise)

    @property
    def simulates(self) -> bool:
        return self.degrades or self.coils > 1

    def sampling_mask(self, size: tuple[int, int], seed: int) -> Tensor:
        """The mask for slices of ``size`` (rows, columns). A file's mask may be larger."""
        if self.mask_file is None:
            return torch.from_numpy(make_mask(self.mask or "", size, self.fraction or 1, seed=seed))
        mask = read_mask(self.mask_file, self.mask_origin)
        mask = np.tile(mask, (size[0], 1)) if len(mask) == 1 else mask
        if any(np.less(mask.shape, size)):
            cause = f"the mask's rows and columns, {mask.shape}, do not cover the slice's, {size}"
            raise InputError(cause, "Use a mask at least as large as the slice.", self.mask_file)
        return torch.from_numpy(mask)

    def sample(self, slices: Tensor, mask: Tensor, rng: np.random.Generator, *, maps: Tensor | None = None) -> Tensor:
        """Masked (slice, coil, row, column) k-space of real (slice, row, column) images.

        ``maps`` are (coil, row, column) sensitivities on the mask's grid. By default ``coils`` of them are drawn.
        """
        image = add_phase(slices, rng) if self.phase == "synthetic" else slices
        image = resize_centred(image[:, None], mask.shape)
        maps = self._maps(mask, rng) if maps is None else maps
        return self.degrade(fft2c(image if maps is None else image * maps.to(image.device)), mask, rng)

    def degrade(self, kspace: Tensor, mask: Tensor, rng: np.random.Generator) -> Tensor:
        """Mask fully sampled (slice, coil, row, column) k-space and add the noise."""
        kspace = kspace * mask
        noise_rng = rng.spawn(1)[0]  # Apart from the phase, so that noise levels share their phase.
        return add_noise(kspace, mask, self.noise, noise_rng, model=self.noise_model) if self.noise else kspace

    def acquire(self, volume: Volume, *, seed: int = 0, mask_seed: int = 0) -> Acquisition:
        """Simulate every slice of ``volume`` under one mask. ``seed`` draws the phase, coils and noise."""
        size = (volume.shape[1], volume.shape[0])
        mask, rng = self.sampling_mask(size, mask_seed), np.random.default_rng(seed)
        slices = torch.as_tensor(volume.slices, dtype=torch.float32)
        kspace = _empty_kspace(*slices.shape[:2], self.coils, *mask.shape)
        maps = self._maps(mask, rng)
        for source, target in zip(slices, kspace, strict=True):
            for start in range(0, len(source), _SLICES_IN_CACHE):
                part = slice(start, start + _SLICES_IN_CACHE)
                target[part] = self.sample(source[part], mask, rng, maps=maps)
        return Acquisition(kspace, mask, size, volume.affine, volume.channels)

    def undersample(self, scan: Acquisition, *, seed: int = 0, mask_seed: int = 0) -> Acquisition:
        """Keep part of measured k-space, with its own coils and phase. A larger mask pads each coil's image."""
        if not self.degrades:
            return replace(scan, available=int(scan.mask.sum()))
        mask, rng = self.sampling_mask((scan.mask.shape[0], scan.mask.shape[1]), mask_seed), np.random.default_rng(seed)
        available = interpolate(scan.mask[None, None].float(), mask.shape, mode="nearest-exact")[0, 0].bool()
        mask = mask & available
        kspace = _empty_kspace(*scan.kspace.shape[:3], *mask.shape)
        for source, target in zip(_parts(scan.kspace), _parts(kspace), strict=True):
            whole = source if source.shape == target.shape else fft2c(resize_centred(ifft2c(source), mask.shape))
            target.copy_(self.degrade(whole, mask, rng))
        return replace(scan, kspace=kspace, mask=mask, available=int(available.sum()))

    def _maps(self, mask: Tensor, rng: np.random.Generator) -> Tensor | None:
        return simulate_coils(mask.shape, self.coils, rng.spawn(1)[0]) if self.coils > 1 else None
