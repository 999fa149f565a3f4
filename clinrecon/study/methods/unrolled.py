"""Networks that reconstruct from k-space, as methods."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.fourier import resize_centred
from clinrecon.networks.inference import Precision
from clinrecon.networks.refinement import from_kspace
from clinrecon.study.methods.mri_network import MriNetworkMethod
from clinrecon.study.parts import Acquired


class KspaceNetworkMethod(MriNetworkMethod):
    """A network that takes k-space. An image under a condition that simulates nothing is left as it is."""

    uses_maps: ClassVar[bool] = False

    def apply(self, module: nn.Module, acquired: Acquired, channel: int, precision: Precision) -> Tensor:
        if not isinstance(acquired, Acquisition):
            return torch.as_tensor(acquired.image.slices[channel])
        maps = acquired.maps[channel] if self.uses_maps and acquired.maps is not None else None
        result = from_kspace(module, acquired.kspace[channel], acquired.mask, maps, precision)
        return resize_centred(result, acquired.size)


class CascadeMethod(KspaceNetworkMethod):
    """Convolutional stages that alternate with data consistency, for one coil or several and any mask."""

    type: str = "cascade"

    uses_maps: ClassVar[bool] = True

    def describe(self) -> str:
        return (
            "An unrolled network reconstructed each slice from its k-space, scaled by the zero-filled slice's maximum. "
            "Convolutional stages alternated with steps towards the measured samples, weighted by the noise estimated "
            "from them. With one coil, unsampled points were then adjusted to empty the background, in slices where "
            "that succeeded. Several coils were combined through ESPIRiT maps from the sampled centre."
        )


class AdmmNetMethod(KspaceNetworkMethod):
    """Deep ADMM-Net: unrolled compressed sensing with learned filters and shrinkage, coil by coil."""

    type: str = "admm_net"

    citations: ClassVar[tuple[str, ...]] = ("Yang Y et al. Deep ADMM-Net for compressive sensing MRI. NIPS 2016;29.",)

    def describe(self) -> str:
        return (
            "A Deep ADMM-Net reconstructed each slice from its k-space, scaled by the zero-filled slice's maximum. It "
            "treated real and imaginary parts alike, and coils one by one, combined by their root sum of squares."
        )
