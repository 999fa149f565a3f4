"""Inception v3 up to its last pooling, whose 2,048 features FID compares. Layers have the published weights' names."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from clinrecon.core.errors import InputError
from clinrecon.core.hashing import file_digest
from clinrecon.networks.tensors import fill, read_tensors
from clinrecon.networks.weights import Weights, locate

FEATURES = 2048
HUB_WEIGHTS = "hf://timm/inception_v3.tv_in1k"

Layer = tuple[int, int, int]
"""A convolution's width, and its kernel's rows and columns."""

_SIDE = 299
_TENSORFLOW_CLASSES = 1008


class _Convolution(nn.Module):
    def __init__(self, inputs: int, layer: Layer, *, stride: int = 1, padded: bool = True) -> None:
        super().__init__()
        width, rows, columns = layer
        padding = (rows // 2, columns // 2) if padded and stride == 1 else 0
        self.conv = nn.Conv2d(inputs, width, (rows, columns), stride, padding, bias=False)
        self.bn = nn.BatchNorm2d(width, eps=1e-3)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(self.conv(x)).relu_()


class _Mixed(nn.Module):
    """Chains of convolutions side by side, with ``pool`` last.

    Args:
        pooled: The width of the convolution after the pooling. Without one, the block halves the image.
        forks: Whether every chain longer than one ends in a 1x3 and a 3x1 convolution side by side.
    """

    def __init__(
        self, inputs: int, chains: Mapping[str, Sequence[Layer]], pool: nn.Module, pooled: int = 0, forks: bool = False
    ) -> None:
        super().__init__()
        self.pool, self.branch_pool = pool, _Convolution(inputs, (pooled, 1, 1)) if pooled else nn.Identity()
        self.chains: list[list[list[str]]] = []
        for name, layers in chains.items():
            steps, width, forked = [], inputs, forks and name != "1x1"
            for number, layer in enumerate(layers, 1):
                steps.append([f"branch{name}" + f"_{number}" * (len(layers) > 1 or forked)])
                stride = 2 if number == len(layers) and not pooled else 1
                self.add_module(steps[-1][0], _Convolution(width, layer, stride=stride))
                width = layer[0]
            if forked:
                steps.append([f"branch{name}_{len(layers) + 1}{side}" for side in "ab"])
                for key, kernel in zip(steps[-1], ((1, 3), (3, 1)), strict=True):
                    self.add_module(key, _Convolution(width, (width, *kernel)))
            self.chains.append(steps)

    def forward(self, x: Tensor) -> Tensor:
        results = []
        for steps in self.chains:
            outputs = [x]
            for step in steps:
                outputs = [self.get_submodule(key)(outputs[0]) for key in step]
            results += outputs
        return torch.cat([*results, self.branch_pool(self.pool(x))], 1)


class Inception(nn.Sequential):
    """From grey (image, 1, row, column) values between 0 and 1, of any size, to (image, feature).

    Args:
        tensorflow: Pool as the original FID network does, whose weights pytorch-fid distributes: averages leave
            the padding out, and the last block takes maxima.
    """

    def __init__(self, *, tensorflow: bool = False) -> None:
        super().__init__()
        self.tensorflow = tensorflow
        halve, average = nn.MaxPool2d(3, 2), nn.AvgPool2d(3, 1, 1, count_include_pad=not tensorflow)
        add = self.add_module
        add("Conv2d_1a_3x3", _Convolution(3, (32, 3, 3), stride=2))
        add("Conv2d_2a_3x3", _Convolution(32, (32, 3, 3), padded=False))
        add("Conv2d_2b_3x3", _Convolution(32, (64, 3, 3)))
        add("first_pool", halve)
        add("Conv2d_3b_1x1", _Convolution(64, (80, 1, 1)))
        add("Conv2d_4a_3x3", _Convolution(80, (192, 3, 3), padded=False))
        add("second_pool", halve)
        double = [(64, 1, 1), (96, 3, 3), (96, 3, 3)]
        for name, inputs, pooled in (("5b", 192, 32), ("5c", 256, 64), ("5d", 288, 64)):
            chains = {"1x1": [(64, 1, 1)], "5x5": [(48, 1, 1), (64, 5, 5)], "3x3dbl": double}
            add(f"Mixed_{name}", _Mixed(inputs, chains, average, pooled))
        add("Mixed_6a", _Mixed(288, {"3x3": [(384, 3, 3)], "3x3dbl": double}, halve))
        for name, w in (("6b", 128), ("6c", 160), ("6d", 160), ("6e", 192)):
            chains = {
                "1x1": [(192, 1, 1)],
                "7x7": [(w, 1, 1), (w, 1, 7), (192, 7, 1)],
                "7x7dbl": [(w, 1, 1), (w, 7, 1), (w, 1, 7), (w, 7, 1), (192, 1, 7)],
            }
            add(f"Mixed_{name}", _Mixed(768, chains, average, 192))
        chains = {"3x3": [(192, 1, 1), (320, 3, 3)], "7x7x3": [(192, 1, 1), (192, 1, 7), (192, 7, 1), (192, 3, 3)]}
        add("Mixed_7a", _Mixed(768, chains, halve))
        chains = {"1x1": [(320, 1, 1)], "3x3": [(384, 1, 1)], "3x3dbl": [(448, 1, 1), (384, 3, 3)]}
        add("Mixed_7b", _Mixed(1280, chains, average, 192, forks=True))
        add("Mixed_7c", _Mixed(FEATURES, chains, nn.MaxPool2d(3, 1, 1) if tensorflow else average, 192, forks=True))

    def forward(self, images: Tensor) -> Tensor:
        resized = functional.interpolate(2 * images - 1, (_SIDE, _SIDE), mode="bilinear")
        return super().forward(resized.expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)).mean((2, 3))


def open_inception(source: str) -> Weights:
    """The network with torchvision's or pytorch-fid's weights, from a hub id, a folder or a file."""
    path = locate(source)
    state, _ = read_tensors(path)
    if "Mixed_7c.branch_pool.conv.weight" not in state:
        raise InputError("these are not Inception v3 weights", f"Give those of {HUB_WEIGHTS}.", path)
    module = Inception(tensorflow=len(state.get("fc.bias", ())) == _TENSORFLOW_CLASSES)
    fill(module, {key: value for key, value in state.items() if not key.startswith(("fc.", "AuxLogits."))}, path)
    name = source.removeprefix("hf://") if source.startswith("hf://") else "a local file"
    return Weights(name, file_digest(path), module.to(memory_format=torch.channels_last), None)  # type: ignore[call-overload]
