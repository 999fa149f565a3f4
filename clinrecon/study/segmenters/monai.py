"""Any MONAI network or bundle as a segmenter."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import torch
from monai.inferers import sliding_window_inference
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor

from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest, file_digest
from clinrecon.core.settings import UserPath
from clinrecon.core.volume import Volume
from clinrecon.networks.inference import Precision, predict
from clinrecon.networks.monai_network import build_network, read_bundle
from clinrecon.networks.segmenter_input import DESCRIPTIONS, Normalisation, prepare
from clinrecon.networks.weights import Weights, WeightsSource, fill, locate, read_tensors
from clinrecon.study.methods.method import Aligned
from clinrecon.study.parts import Arm
from clinrecon.study.segmenters.segmenter import Segmenter
from clinrecon.study.store import Store

_Spacing = PositiveFloat | None


class MonaiSegmenter(Segmenter):
    """A network of `monai.networks.nets`, run in sliding windows. Its inputs and outputs must be declared."""

    type: str = "monai"
    bundle: UserPath | None = None
    """A bundle's folder, from which the network and `models/model.pt` are read. Its transforms are not used."""
    network: str | None = None
    """The class, such as `SegResNet`, in place of `bundle`."""
    arguments: dict[str, Any] = {}
    """The class's arguments."""
    weights: WeightsSource | None = None
    """Its state dict."""
    channels: tuple[str, ...] = Field(min_length=1)
    """The channels in the order that the network takes them."""
    outputs: tuple[str, ...] | dict[str, tuple[NonNegativeInt, ...]]
    """For sigmoid outputs, a region per output, as `[TC, WT, ET]`. For softmax outputs, each region's classes, as
    `{WT: [1, 2, 3], TC: [1, 3], ET: [3]}`."""
    window: tuple[PositiveInt, ...] = Field((128, 128, 128), min_length=2, max_length=3)
    """Voxels along i, j and k that the network sees at once. Two numbers mean a 2-D network."""
    normalisation: Normalisation = "foreground"
    """`foreground` stands in for MONAI's z-score over non-zero voxels, which reconstructions would defeat."""
    orientation: str = Field("LPS", pattern=re.compile("^(?=.*[LR])(?=.*[AP])(?=.*[SI]).{3}$"))
    """The directions of i, j and k that the network was trained on. BraTS is stored as `LPS`."""
    spacing_mm: tuple[_Spacing, _Spacing, _Spacing] = (None, None, None)
    """The voxel size to resample to; null keeps an axis as it is."""

    @model_validator(mode="after")
    def _one_network(self) -> Self:
        if bool(self.bundle) == bool(self.network) or not (self.bundle or self.weights):
            raise ValueError("give either a bundle, or a network with its weights")
        return self

    @cached_property
    def _definition(self) -> tuple[str, dict[str, Any]]:
        return read_bundle(self.bundle) if self.bundle else (str(self.network), self.arguments)

    @cached_property
    def _weights(self) -> Weights:
        path = locate(self.weights or f"{self.bundle}/models/model.pt")
        module = fill(build_network(*self._definition), read_tensors(path)[0], path)
        return Weights(type(module).__name__, file_digest(path), module, None)

    @property
    def regions(self) -> tuple[str, ...]:
        return tuple(self.outputs)

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.channels

    def networks(self) -> Sequence[Weights]:
        return [self._weights]

    def identity(self, store: Store) -> str:
        return digest(super().identity(store), self._definition)

    def describe(self) -> str:
        return (
            f"The user's MONAI {self._weights.name} network segmented {', '.join(self.regions)} from "
            f"{', '.join(self.channels)}, at a probability of 0.5. {DESCRIPTIONS[self.normalisation]}"
        )

    def segment(self, image: Aligned, arm: Arm, precision: Precision) -> Volume:
        given, frame = prepare(
            image.image.select(self.channels),
            self.normalisation,
            orientation=self.orientation,
            spacing_mm=self.spacing_mm,
        )
        volume = given.transpose(1, 3)  # MONAI's axes are (channel, i, j, k).
        flat = len(self.window) == 2
        found = sliding_window_inference(
            volume.movedim(3, 0) if flat else volume[None],
            self.window,
            16 if flat else 1,
            lambda windows: predict(self._weights.module, windows, precision, finish=self._probabilities),
        )
        assert isinstance(found, Tensor)
        return frame.leave((found.movedim(0, 3) if flat else found[0]).transpose(1, 3), self.regions)

    def _probabilities(self, output: Tensor | Sequence[Tensor]) -> Tensor:
        logits = (output if isinstance(output, Tensor) else output[0]).float()
        count = logits.shape[1]
        if isinstance(self.outputs, tuple) and count == len(self.outputs):
            return logits.sigmoid()
        if isinstance(self.outputs, dict) and count > max(map(max, self.outputs.values())):
            classes = logits.softmax(1)
            return torch.stack([classes[:, list(each)].sum(1) for each in self.outputs.values()], 1)
        raise InputError(f"the network has {count} outputs, which do not fit 'outputs'", "Declare each of them.")
