"""A user's function or torch module as a method."""

import os
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

import torch
from pydantic import Field
from safetensors.torch import save
from torch import nn

from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest, file_digest
from clinrecon.core.settings import UserPath
from clinrecon.core.volume import Volume
from clinrecon.mri.acquisition import Acquisition
from clinrecon.mri.fourier import resize_centred
from clinrecon.networks.tensors import fill, read_tensors
from clinrecon.networks.weights import Weights
from clinrecon.spect.acquisition import SpectAcquisition
from clinrecon.study.methods.dependencies import Dependencies
from clinrecon.study.methods.foreign import Foreign
from clinrecon.study.methods.slicewise import apply_network, each_channel, real_array
from clinrecon.study.methods.user_code import find_object, on_path
from clinrecon.study.parts import Arm, Job
from clinrecon.study.store import Store


class PythonMethod(Foreign):
    """Runs the code that it names. A function gets NumPy arrays, one contrast at a time; a module gets slices."""

    type: str = "python"
    callable: str | Callable[..., Any]
    """`module:name` or `file.py:name`: a function, an `nn.Module` or its class. From Python, also the object."""
    folder: UserPath = Field(Path(), validate_default=True)
    """Where to look for the module before the installed ones. By default, beside the protocol."""
    input: Literal["image", "kspace", "projections"] = "image"
    """A function is called as `f(image)` with the plain (slice, row, column) reconstruction; as `f(kspace, mask)`
    with centred, orthonormal k-space of those axes and a (row, column) mask; or as `f(counts, exposure)` with
    (angle, pinhole, row, column) counts and their share of the full dose."""
    arguments: dict[str, Any] = {}
    """Keyword arguments for the function or the class."""
    weights: UserPath | None = None
    """A state dict for the module."""
    normalise: bool = True
    """Whether a module sees each (1, row, column) slice divided by its maximum, which is restored afterwards."""
    depends_on: tuple[UserPath, ...] = ()
    """Files that the code reads through a compiled library. What it reads through Python is tracked anyway."""

    @cached_property
    def _dependencies(self) -> Dependencies:
        return Dependencies()

    @cached_property
    def _loaded(self) -> tuple[Any, Path | None]:
        with self._dependencies.watch():
            found, source = (
                find_object(self.callable, self.folder) if isinstance(self.callable, str) else (self.callable, None)
            )
            if isinstance(found, type):
                try:
                    found = found(**self.arguments)
                except Exception as error:
                    cause = f"the class cannot be built ({type(error).__name__}: {error})"
                    raise InputError(cause, "Check `arguments`.", str(self.callable)) from None
            elif not isinstance(found, nn.Module):
                if not callable(found):
                    raise InputError("this is no function or module", "Name one.", str(self.callable))
                found = partial(found, **self.arguments)
        if isinstance(found, nn.Module) and self.weights:
            found = fill(deepcopy(found), read_tensors(self.weights)[0], self.weights)
        return found, source

    @cached_property
    def _network(self) -> list[Weights]:
        if not isinstance(module := self._loaded[0], nn.Module):
            return []
        state = save({key: tensor.detach().cpu().contiguous().clone() for key, tensor in module.state_dict().items()})
        return [Weights(type(module).__name__, sha256(state).hexdigest(), module, None)]

    @property
    def refines(self) -> bool:
        return self.input == "image"

    def networks(self) -> Sequence[Weights]:
        return self._network

    def check(self, arms: Sequence[Arm]) -> None:
        for path in self.depends_on:
            if not path.is_file():
                raise InputError("this file of `depends_on` does not exist", "Check the path.", path)
        if self.weights and not self._network:
            raise InputError("`weights` is for a torch module", "Pass a function its file under `arguments`.")

    def identity(self, store: Store) -> str:
        if not isinstance(self.callable, str):
            return uuid4().hex  # Nothing tells whether an object in memory has changed.
        named = [self.folder / value for value in self.arguments.values() if isinstance(value, str)]
        files = [path for path in (self._loaded[1], *self.depends_on, *named) if path and os.path.isfile(path)]  # noqa: PTH113
        key = digest(super().identity(store), [file_digest(path) for path in files])
        return self._dependencies.generation(store, key)

    def origin(self) -> str:
        kind = "network" if self._network else "function"
        inputs = {"image": "the plain reconstruction", "kspace": "k-space and its mask", "projections": "the counts"}
        given = inputs[self.input]
        return f"The user's own Python {kind} was given {given}; whether it had seen these cases is unknown."

    def reconstruct(self, job: Job) -> Volume:
        acquired, function = job.acquire(), self._loaded[0]
        image = job.grid() if self.input == "projections" else acquired.image
        with self._dependencies.watch(), on_path(self.folder):
            if self.input == "projections":
                if not isinstance(acquired, SpectAcquisition) or isinstance(function, nn.Module):
                    cause = "`input: projections` is for a function, in a study of projections"
                    raise InputError(cause, "Give a function and such a cohort, or use `input: image`.")
                scan = acquired.projections
                return each_channel(image, lambda _: function(scan.counts.copy(), scan.exposure))
            if self.input == "kspace":
                if not isinstance(acquired, Acquisition):
                    raise InputError("this condition gives no k-space", "Give it a mask, or use `input: image`.")
                return each_channel(image, partial(self._from_kspace, acquired))
            if isinstance(function, nn.Module):
                return apply_network(function, image, normalise=self.normalise)
            return each_channel(image, lambda channel: function(image.slices[channel].copy()))

    def _from_kspace(self, acquired: Acquisition, channel: int) -> torch.Tensor:
        function, given = (
            self._loaded[0],
            (acquired.kspace[channel].squeeze(1).clone(), acquired.mask.clone()),
        )
        if isinstance(function, nn.Module):
            device = next(function.eval().parameters(), given[0]).device
            with torch.no_grad():
                returned = function(*(tensor.to(device) for tensor in given))
        else:
            returned = function(*(tensor.numpy() for tensor in given))
        return resize_centred(torch.tensor(real_array(returned, (len(given[0]), *given[1].shape))), acquired.size)
