"""Checkpoints in the layout of the SwinMR authors' code."""

import re
from collections import Counter
from collections.abc import Mapping
from math import isqrt

from torch import Tensor

from clinrecon.networks.swinmr import SwinMRSize

_FIRST_LAYER = "layers.0.residual_group.blocks.0"
_TABLE = f"{_FIRST_LAYER}.attn.relative_position_bias_table"
_RENAMES = (
    (r"^layers\.", "groups."),
    (r"residual_group\.blocks", "layers"),
    (r"^patch_embed\.norm", "norm_first"),
    (r"mlp\.fc", "mlp.linear"),
)


def is_authors_layout(state: Mapping[str, Tensor]) -> bool:
    return {_TABLE, f"{_FIRST_LAYER}.mlp.fc1.weight"} <= state.keys()


def from_authors(state: Mapping[str, Tensor]) -> tuple[SwinMRSize, dict[str, Tensor]]:
    """The size that the tensors imply, and the tensors under our names, less the masks for one image size."""
    offsets, heads = state[_TABLE].shape
    hidden, width = state[f"{_FIRST_LAYER}.mlp.fc1.weight"].shape
    layers = Counter(int(key.split(".")[1]) for key in state if key.endswith("relative_position_bias_table"))
    size = SwinMRSize(
        width=width,
        depths=tuple(layers[group] for group in sorted(layers)),
        heads=heads,
        window=(isqrt(offsets) + 1) // 2,
        mlp_ratio=hidden / width,
    )
    return size, {our_name(key): tensor for key, tensor in state.items() if not key.endswith("attn_mask")}


def our_name(key: str) -> str:
    """Of a tensor in the authors' layout."""
    for pattern, replacement in _RENAMES:
        key = re.sub(pattern, replacement, key)
    return key
