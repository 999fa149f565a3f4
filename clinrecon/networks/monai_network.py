"""MONAI's networks from plain settings or from a bundle, without running a bundle's code."""

import json
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import monai.networks.nets
from torch import nn

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.limits import DOCUMENT_VALUES
from clinrecon.core.yaml_text import read_yaml

_CONFIGS = ("inference.json", "inference.yaml", "inference.yml")
_BY_HAND = "Give the segmenter's network, arguments and weights in the protocol."
_MAX_REFERENCES = 20


def build_network(name: str, arguments: Mapping[str, Any]) -> nn.Module:
    """The class ``name`` of ``monai.networks.nets``. Nothing is downloaded, since the weights follow."""
    known = {key: value for key, value in vars(monai.networks.nets).items() if _is_network(value)}
    if (name := name.rpartition(".")[2]) not in known:
        raise InputError(f"MONAI has no network '{name}'", suggest(name, known))
    try:
        return known[name](**{key: value for key, value in arguments.items() if key != "pretrained"})
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} refuses its arguments ({error})", "Check them against MONAI's docs.") from None


def read_bundle(folder: Path) -> tuple[str, dict[str, Any]]:
    """The class name and arguments of a bundle's ``network_def``. References are followed; expressions are refused."""
    path = next((path for name in _CONFIGS if (path := folder / "configs" / name).is_file()), None)
    if path is None:
        raise InputError("there is no configs/inference.json here", "Give the folder of a MONAI bundle.", folder)

    values = count(1)

    def literal(value: Any, depth: int = 0) -> Any:
        DOCUMENT_VALUES.check(next(values), path)
        if depth > _MAX_REFERENCES or (isinstance(value, str) and value.startswith("$")):
            raise InputError("the bundle computes its network's arguments with code", _BY_HAND, path)
        if isinstance(value, str) and value.startswith(("@", "%")):
            return literal(config[value[1:]], depth + 1)
        if isinstance(value, dict):
            return {key: literal(item, depth + 1) for key, item in value.items()}
        return [literal(item, depth + 1) for item in value] if isinstance(value, list) else value

    try:
        config = json.loads(path.read_bytes()) if path.suffix == ".json" else read_yaml(path)[0]
        definition = literal(config["network_def"])
        return definition["_target_"], {key: value for key, value in definition.items() if not key.startswith("_")}
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError):
        raise InputError("the bundle has no plain network_def", _BY_HAND, path) from None


def _is_network(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, nn.Module)
