"""Networks that reconstruct from k-space, as methods."""

from typing import ClassVar

from torch import Tensor, nn

from clinrecon.mri.acquisition import Acquisition
from clinrecon.networks.inference import Precision
from clinrecon.networks.refinement import from_kspace
from clinrecon.study.methods.mri_network import MriNetworkMethod


class CascadeMethod(MriNetworkMethod):
    """Convolutional stages that alternate with data consistency, for one coil or several and any mask."""

    type: str = "cascade"

    def describe(self) -> str:
        return (
            "An unrolled network reconstructed each slice from its k-space, scaled by the zero-filled slice's maximum. "
            "Convolutional stages alternated with steps towards the measured samples, weighted by the noise estimated "
            "from them. Several coils were combined through ESPIRiT maps from the sampled centre."
        )

    def apply(self, module: nn.Module, acquisition: Acquisition, channel: int, precision: Precision) -> Tensor:
        maps = None if acquisition.maps is None else acquisition.maps[channel]
        return from_kspace(module, acquisition.kspace[channel], acquisition.mask, maps, precision)


class AdmmNetMethod(MriNetworkMethod):
    """Deep ADMM-Net: unrolled compressed sensing with learned filters and shrinkage, coil by coil."""

    type: str = "admm_net"

    citations: ClassVar[tuple[str, ...]] = ("Yang Y et al. Deep ADMM-Net for compressive sensing MRI. NIPS 2016;29.",)

    def describe(self) -> str:
        return (
            "A Deep ADMM-Net reconstructed each slice from its k-space, scaled by the zero-filled slice's maximum. It "
            "treated real and imaginary parts alike, and coils one by one, combined by their root sum of squares."
        )

    def apply(self, module: nn.Module, acquisition: Acquisition, channel: int, precision: Precision) -> Tensor:
        return from_kspace(module, acquisition.kspace[channel], acquisition.mask, precision=precision)
