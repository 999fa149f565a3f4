"""MRI reconstructions that need no training."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.classical import l1_wavelet, reconstruct, sense, total_variation
from clinrecon.networks.inference import default_device
from clinrecon.study.methods.method import Method
from clinrecon.study.parts import Job

_ESPIRIT = "Uecker M et al. ESPIRiT. Magn Reson Med 2014;71:990."
_SENSE = "Pruessmann KP et al. Advances in sensitivity encoding. Magn Reson Med 2001;46:638."
_SPARSE_MRI = "Lustig M et al. Sparse MRI. Magn Reson Med 2007;58:1182."
_MAPS = "With several coils, sensitivities were estimated by ESPIRiT from the sampled centre of k-space alone."


class Classical(Method):
    """Solves each slice from its k-space. An image under a condition that simulates nothing is left as it is."""

    regularisation: PositiveFloat
    iterations: PositiveInt

    modalities: ClassVar[tuple[str, ...]] = ("mri",)
    citations: ClassVar[tuple[str, ...]] = (_SPARSE_MRI, _ESPIRIT)
    solver: ClassVar[Callable[..., Tensor]]

    def reconstruct(self, job: Job) -> Volume:
        if not isinstance(acquired := job.acquire(), Acquisition):
            return acquired.image
        solver = partial(type(self).solver, regularisation=self.regularisation, iterations=self.iterations)
        return reconstruct(acquired, solver, default_device())


class Sense(Classical):
    """Regularised least squares by conjugate gradients (CG-SENSE). With one coil it is zero filling."""

    type: str = "sense"
    regularisation: PositiveFloat = 3
    """The Tikhonov weight, in units of a slice's noise over signal power, times the acceleration minus 1."""
    iterations: PositiveInt = 30
    """Conjugate-gradient steps."""

    citations: ClassVar[tuple[str, ...]] = (_SENSE, _ESPIRIT)
    solver = sense

    def describe(self) -> str:
        return (
            f"CG-SENSE solved each slice in {self.iterations} steps, with a Tikhonov weight of "
            f"{self.regularisation:g} times its estimated ratio of noise to signal power, times the acceleration minus "
            f"1. {_MAPS} With one coil it equals zero filling."
        )


class L1Wavelet(Classical):
    """Compressed sensing with shift-invariant Haar wavelets."""

    type: str = "l1_wavelet"
    regularisation: PositiveFloat = 0.5
    """The threshold on wavelet coefficients, in units of each slice's estimated noise."""
    iterations: PositiveInt = 40
    """Proximal gradient steps."""

    solver = l1_wavelet

    def describe(self) -> str:
        return (
            f"Compressed sensing solved each slice in {self.iterations} FISTA steps, thresholding three levels of "
            f"shift-invariant Haar wavelets at {self.regularisation:g} times its estimated noise. {_MAPS}"
        )


class TotalVariation(Classical):
    """Compressed sensing with isotropic total variation."""

    type: str = "tv"
    regularisation: PositiveFloat = 0.4
    """The weight of the total variation, in units of each slice's estimated noise."""
    iterations: PositiveInt = 60
    """Proximal gradient steps."""

    solver = total_variation

    def describe(self) -> str:
        return (
            f"Compressed sensing solved each slice in {self.iterations} proximal gradient steps, with isotropic total "
            f"variation weighted by {self.regularisation:g} times its estimated noise. {_MAPS}"
        )
