"""Networks that refine the zero-filled image, as methods."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from clinrecon.core.citations import SWINMR
from clinrecon.networks.inference import Precision
from clinrecon.networks.refinement import refine
from clinrecon.study.methods.mri_network import MriNetworkMethod
from clinrecon.study.parts import Acquired


class Refiner(MriNetworkMethod):
    """A network that sees only the zero-filled magnitude."""

    subject: ClassVar[str]
    """What the methods section calls it."""
    caveat: ClassVar[str] = ""

    def describe(self) -> str:
        return (
            f"{self.subject} refined each zero-filled magnitude slice, which it saw divided by that slice's own "
            f"maximum. Negative values were set to zero.{self.caveat}"
        )

    def apply(self, module: nn.Module, acquired: Acquired, channel: int, precision: Precision) -> Tensor:
        return refine(module, torch.as_tensor(acquired.image.slices[channel]), precision)


class SwinMRMethod(Refiner):
    """A Swin transformer that refines each zero-filled slice. It also takes weights in its authors' layout."""

    type: str = "swinmr"

    subject: ClassVar[str] = "A SwinMR network"
    citations: ClassVar[tuple[str, ...]] = (SWINMR,)


class UNetMethod(Refiner):
    """A residual U-Net that refines each zero-filled slice: `piddgan`'s generator, trained with no discriminator."""

    type: str = "unet"

    subject: ClassVar[str] = "A residual U-Net with channel attention"
    citations: ClassVar[tuple[str, ...]] = (
        "Ronneberger O et al. U-Net: convolutional networks for biomedical image segmentation. MICCAI 2015:234.",
    )


class DaganMethod(Refiner):
    """A U-Net that refines each zero-filled slice, trained against a discriminator."""

    type: str = "dagan"

    subject: ClassVar[str] = "A DAGAN generator"
    citations: ClassVar[tuple[str, ...]] = (
        "Yang G et al. DAGAN: deep de-aliasing generative adversarial networks for fast compressed sensing MRI "
        "reconstruction. IEEE Trans Med Imaging 2018;37:1310.",
    )


class PiddganMethod(Refiner):
    """A U-Net trained against discriminators of the image and of its edges. PIDDGAN's exact layers are not public."""

    type: str = "piddgan"

    subject: ClassVar[str] = "A generator built after PIDDGAN's description"
    caveat: ClassVar[str] = " PIDDGAN's exact layers are not public, so this network is a stand-in for it."
    citations: ClassVar[tuple[str, ...]] = (
        "Huang J et al. Edge-enhanced dual discriminator generative adversarial network for fast MRI with parallel "
        "imaging using multi-view information. Applied Intelligence 2022. doi:10.1007/s10489-021-03092-w.",
    )
