"""A stand-in for PIDDGAN (Huang et al. 2022), whose exact layers are not public."""

from typing import Any, ClassVar

from pydantic import PositiveInt

from clinrecon.networks.unet import UNetSize


class PiddganSize(UNetSize):
    """The U-Net, trained against two of DAGAN's discriminators: one sees the image and one its edges."""

    type: str = "piddgan"
    discriminator: PositiveInt = 64
    """Features of each discriminator's first layer."""

    small: ClassVar[dict[str, Any]] = UNetSize.small | {"discriminator": 4}
