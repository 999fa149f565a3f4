"""Network architectures by name."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import SerializeAsAny, model_validator
from torch import nn

from clinrecon.core.errors import suggest
from clinrecon.core.registry import Registry
from clinrecon.core.settings import Settings, chosen_from, key_error


class Architecture(Settings):
    """The sizes of a network. The defaults are its paper's; ``preset: small`` starts from ``small`` instead."""

    type: str
    """The architecture's name."""

    small: ClassVar[dict[str, Any]] = {}

    @model_validator(mode="wrap")
    @classmethod
    def _preset(cls, value: Any, validate: Any) -> Any:
        if isinstance(value, dict) and "preset" in value:
            presets, value = {"paper": {}, "small": cls.small}, dict(value)
            if (name := str(value.pop("preset"))) not in presets:
                raise key_error("preset", f"there is no preset '{name}'. {suggest(name, presets)}")
            value = _merged(presets[name], value)
        return validate(value)

    @abstractmethod
    def build(self) -> nn.Module:
        """A network of this size with fresh random weights."""


def _merged(preset: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {key for key, value in changes.items() if isinstance(value, dict) and isinstance(preset.get(key), dict)}
    return preset | changes | {key: preset[key] | changes[key] for key in nested}


ARCHITECTURES: Registry[type[Architecture]] = Registry(
    "architecture",
    {
        "swinmr": "clinrecon.networks.swinmr:SwinMRSize",
        "cascade": "clinrecon.networks.cascade:CascadeSize",
        "admm_net": "clinrecon.networks.admm_net:AdmmNetSize",
        "unet": "clinrecon.networks.unet:UNetSize",
        "dagan": "clinrecon.networks.dagan:DaganSize",
        "piddgan": "clinrecon.networks.piddgan:PiddganSize",
        "cnn3d": "clinrecon.networks.cnn3d:Cnn3dSize",
        "dual_cnn3d": "clinrecon.networks.cnn3d:DualCnn3dSize",
        "sstrans3d": "clinrecon.networks.sstrans3d:SSTrans3dSize",
        "tipnet": "clinrecon.networks.tipnet:TipNetSize",
        "brats_unet": "clinrecon.networks.brats_unet:BratsUNetSize",
    },
)

AnyArchitecture = Annotated[SerializeAsAny[Architecture], chosen_from(ARCHITECTURES)]
