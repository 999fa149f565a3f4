"""Giving a user's function or network its input, and checking what comes back."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume
from clinrecon.networks.inference import predict
from clinrecon.networks.refinement import refine


def each_channel(image: Volume, apply: Callable[[int], Any]) -> Volume:
    """A volume like ``image`` from ``apply(channel index)``, which returns (slice, row, column) values."""
    result = np.empty(image.slices.shape, np.float32)
    for index, target in enumerate(result):
        target[...] = real_array(apply(index), target.shape)
    return image.with_slices(result)


def apply_network(module: nn.Module, image: Volume, *, normalise: bool) -> Volume:
    """Apply a user's network to every slice, in float32."""
    slices = torch.tensor(image.slices)
    if normalise:
        return each_channel(image, lambda channel: refine(module, slices[channel], "fp32"))
    return each_channel(image, lambda channel: predict(module, slices[channel, :, None], "fp32").squeeze(1))


def real_array(returned: Any, shape: tuple[int, ...]) -> Array:
    """A tensor or array of exactly ``shape``. Complex values give their magnitude."""
    array = returned.numpy(force=True) if isinstance(returned, torch.Tensor) else np.asarray(returned)
    if array.shape != shape or array.dtype.kind not in "iufc":
        cause = f"the method returned {type(returned).__name__} of shape {array.shape} where {shape} is needed"
        raise InputError(cause, "Return numbers with axes (slice, row, column), as they were given.")
    return np.abs(array) if array.dtype.kind == "c" else array
