"""Tensors from a file, and the network that holds them. Neither may take more memory than the file can fill."""

import pickle
import struct
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from clinrecon.core.errors import InputError
from clinrecon.core.limits import NETWORK_SIZE, require_plausible
from clinrecon.io.archives import DAMAGE, inflated_size
from clinrecon.networks.architecture import Architecture

_WRAPPERS = ("params_ema", "params", "state_dict", "model")
_FACTORIES = (torch.empty, torch.zeros, torch.ones, torch.randn)
_SLACK = 4
"""A constructor may make scratch tensors, or make a layer and then replace it."""


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors and metadata of a safetensors file, or the tensors of a torch state dict."""
    try:
        if path.suffix.lower() != ".safetensors":
            return _state_dict(path), {}
        with safe_open(path, "pt") as file:
            return {key: file.get_tensor(key) for key in file.keys()}, file.metadata() or {}  # noqa: SIM118
    except InputError:
        raise
    except (*DAMAGE, SafetensorError, pickle.UnpicklingError, struct.error, AssertionError, AttributeError):
        cause = "the file is damaged, or holds more than tensors and could run code"
        raise InputError(cause, "Save the state dict alone, or as safetensors.", path) from None


def _state_dict(path: Path) -> dict[str, Tensor]:
    if is_zipfile(path):
        with ZipFile(path) as archive:
            inflated_size(archive, path)
    with warnings.catch_warnings(action="ignore"):
        content = torch.load(path, map_location="cpu", weights_only=True)
    state = next((content[key] for key in _WRAPPERS if key in content), content)
    require_plausible(sum(tensor.nbytes for tensor in state.values()), path)  # A view can repeat one stored value.
    return {key.removeprefix("module."): tensor.detach() for key, tensor in state.items()}


class _Budget(TorchFunctionMode):
    """Stops this thread before it allocates far more tensors, or far more values, than ``state`` holds."""

    def __init__(self, state: dict[str, Tensor]) -> None:
        super().__init__()
        self.tensors, self.values = _SLACK * len(state), _SLACK * sum(tensor.numel() for tensor in state.values())

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _FACTORIES and args:
            self.tensors -= 1
            self.values -= torch.empty(*args, device="meta").numel()
            if min(self.tensors, self.values) < 0:
                raise MemoryError
        return func(*args, **kwargs or {})


def build_for(architecture: Architecture, state: dict[str, Tensor], path: Path) -> nn.Module:
    """A fresh network of the size that a file describes, abandoned as soon as it outgrows the file's tensors."""
    NETWORK_SIZE.check(int(max(_numbers(architecture.model_dump()), default=0)), path)
    try:
        with _Budget(state):
            return architecture.build()
    except (ArithmeticError, MemoryError, RuntimeError, ValueError):  # A layer may also refuse its sizes.
        raise InputError("the weights do not fit the network that they describe", "Check the file.", path) from None


def _numbers(value: object) -> Iterator[float]:
    """Every number in a dumped model, and the length of every list."""
    if isinstance(value, dict | list | tuple):
        yield len(value)
        for item in value.values() if isinstance(value, dict) else value:
            yield from _numbers(item)
    elif isinstance(value, int | float):
        yield value


def fill(module: nn.Module, state: dict[str, Tensor], path: Path) -> nn.Module:
    """``module`` holding exactly ``state``, ready for inference."""
    try:
        module.load_state_dict(state)
        finite = all(tensor.isfinite().all() for tensor in state.values())
    except RuntimeError as error:
        detail = str(error).splitlines()[-1].strip()
        raise InputError(f"the weights do not fit the network ({detail:.200})", "Check the file.", path) from None
    if not finite:
        raise InputError("the weights hold NaN or infinite values", "Train or download them again.", path)
    return module.eval()
