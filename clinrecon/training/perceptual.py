"""Distances between the features that an ImageNet VGG finds in two images."""

import re
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from clinrecon.core.errors import InputError
from clinrecon.networks.tensors import read_tensors
from clinrecon.networks.weights import locate

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BLOCK_WEIGHTS = (0.1, 0.1, 1, 1, 1)
_DAGAN_SIDE = 244


class Vgg(nn.Module):
    """The five convolutional blocks of a VGG of any depth, from a state dict in torchvision's or timm's layout."""

    def __init__(self, blocks: list[nn.Sequential]) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(blocks)

    def forward(self, image: Tensor, depth: int = 5) -> list[Tensor]:
        """Each block's last convolution, before its ReLU, for grey (batch, 1, row, column) images on [0, 1]."""
        mean, deviation = (image.new_tensor(values)[:, None, None] for values in (_MEAN, _DEVIATION))
        features = [self.blocks[0]((image - mean) / deviation)]
        for block in self.blocks[1:depth]:
            features.append(block(_pool(features[-1])))
        return features


@lru_cache(maxsize=2)
def open_vgg(source: str) -> Vgg:
    """The frozen VGG in a file or folder, or on the hub."""
    path = locate(source)
    state = read_tensors(path)[0]
    numbers = sorted(int(match[1]) for key in state if (match := re.fullmatch(r"features\.(\d+)\.weight", key)))
    kernels = [state[f"features.{number}.weight"] for number in numbers]
    blocks: list[nn.Sequential] = []
    if all(kernel.shape[2:] == (3, 3) for kernel in kernels):
        for number, kernel in zip(numbers, kernels, strict=True):
            layer = nn.Conv2d(kernel.shape[1], len(kernel), 3, padding=1)
            layer.load_state_dict({name: state[f"features.{number}.{name}"] for name in ("weight", "bias")})
            if number - 2 in numbers:  # Only a ReLU lies between them. A pooling layer takes one more number.
                blocks[-1].extend([nn.ReLU(), layer])
            else:
                blocks.append(nn.Sequential(layer))
    if len(blocks) != len(_BLOCK_WEIGHTS):
        fix = "Give torchvision's or timm's weights, such as timm/vgg19.tv_in1k."
        raise InputError("these are not the weights of a VGG without batch normalisation", fix, path)
    return Vgg(blocks).requires_grad_(False)


def swinmr_distance(vgg: Vgg, output: Tensor, target: Tensor) -> Tensor:
    """The weighted mean absolute differences of all five blocks."""
    terms = zip(_BLOCK_WEIGHTS, vgg(output), vgg(target), strict=True)
    return torch.stack([weight * F.l1_loss(ours, theirs) for weight, ours, theirs in terms]).sum()


def dagan_distance(vgg: Vgg, output: Tensor, target: Tensor) -> Tensor:
    """The mean squared difference after the fourth pooling, of images resized to 244 pixels."""
    ours, theirs = (_pool(vgg(F.interpolate(x, _DAGAN_SIDE, mode="bilinear"), 4)[-1]) for x in (output, target))
    return F.mse_loss(ours, theirs)


def _pool(features: Tensor) -> Tensor:
    return F.max_pool2d(F.relu(features), [min(2, side) for side in features.shape[2:]])
