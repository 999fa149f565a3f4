"""MONAI's Swin layer, computed on a few windows at a time so that the work stays in the processor's cache."""

import platform
from collections.abc import Callable
from functools import lru_cache

import torch
from monai.networks.nets.swin_unetr import SwinTransformerBlock, compute_mask, window_partition
from torch import Tensor, nn
from torch.nn import functional as F

_CACHED_VALUES_PER_THREAD = 256 * 1024
_ONEDNN = torch.backends.mkldnn.is_available() and platform.machine() in ("x86_64", "AMD64")


class SwinLayer(SwinTransformerBlock):
    """The parameters and the function of MONAI's block, for sides that are multiples of the window.

    Shifting and partitioning are one gather of tokens, and the result is scattered back in place. Under autocast
    the matrix products are reduced, while the residual stream and the norms stay in float32.
    """

    def __init__(self, width: int, heads: int, window: int, *, shifted: bool, mlp_ratio: float, drop_path: float):
        shift = window // 2 if shifted else 0
        super().__init__(width, heads, (window, window), (shift, shift), mlp_ratio, drop_path=drop_path)

    def forward(self, x: Tensor) -> Tensor:  # type: ignore[override]
        """Update contiguous (batch, row, column, width) features in place."""
        device, area = x.device.type, self.window_size[0] ** 2
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
        whole = self.training or torch.is_grad_enabled() or device != "cpu"
        windows = 0 if whole else max(1, _CACHED_VALUES_PER_THREAD * torch.get_num_threads() // (area * self.dim))
        qkv, project, expand, reduce = (
            _linear(layer, dtype) for layer in (self.attn.qkv, self.attn.proj, self.mlp.linear1, self.mlp.linear2)
        )
        table = self.attn.relative_position_bias_table.to(dtype)
        bias = table[self.attn.relative_position_index].permute(2, 0, 1).contiguous()  # type: ignore[index]
        tokens = x.view(-1, self.dim)
        plan = _plan(
            x.shape[:3],
            self.window_size[0],
            self.shift_size[0],
            windows,
            x.device,
            dtype,
            torch.is_inference_mode_enabled(),
        )
        for index, mask in plan:
            part = tokens.index_select(0, index).view(len(x) if whole else 1, -1, self.dim)
            attended = self._attend(qkv(self.norm1(part)), bias, mask).reshape(part.shape)
            part = self.drop_path(project(attended)).to(x.dtype).add_(part)
            part = self.drop_path(reduce(F.gelu(expand(self.norm2(part))))).to(x.dtype).add_(part)
            tokens.index_copy_(0, index, part.view(-1, self.dim))
        return x

    def _attend(self, qkv: Tensor, bias: Tensor, mask: Tensor | None) -> Tensor:
        heads, area = bias.shape[:2]
        split = qkv.view(-1, area, 3, heads, self.dim // heads).permute(2, 0, 3, 1, 4)
        bias = bias[None] if mask is None else bias + mask
        if qkv.device.type == "cpu" and qkv.dtype == torch.bfloat16:
            # The fused CPU kernel takes twice as long as these products for windows in bfloat16.
            query, key, value = split.contiguous()
            scores = torch.add(bias, query @ key.mT, alpha=self.attn.scale)
            return (scores.softmax(-1) @ value).transpose(1, 2)
        query, key, value = split
        return F.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2)


def _linear(layer: nn.Linear, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """``layer`` in ``dtype``. For inference on x86 it calls oneDNN, twice as fast as the default on AMD."""
    weight, bias = layer.weight.to(dtype), layer.bias.to(dtype)
    if _ONEDNN and weight.is_cpu and dtype != torch.float64 and not torch.is_grad_enabled():
        return lambda x: torch.ops.mkldnn._linear_pointwise(x.to(dtype), weight, bias, "none", [], "")
    return lambda x: F.linear(x.to(dtype), weight, bias)


@lru_cache(maxsize=8)
def _plan(
    shape: torch.Size,
    window: int,
    shift: int,
    count: int,
    device: torch.device,
    dtype: torch.dtype,
    inference: bool,
) -> list[tuple[Tensor, Tensor | None]]:
    """The token indices and attention mask of each group of ``count`` windows, or of all of them for 0.

    Within an image the windows that wrap around its edge come last, so that most groups need no mask.
    ``inference`` only keys the cache: autograd cannot use tensors made in inference mode.
    """
    batch, rows, columns = shape
    grid = torch.arange(shape.numel(), device=device).view(*shape, 1).roll((-shift, -shift), (1, 2))
    index = window_partition(grid, (window, window)).view(batch, -1, window**2)
    kinds = torch.zeros(rows // window, columns // window, dtype=torch.long, device=device)
    if shift:
        kinds[:, -1] += 1
        kinds[-1] += 2
    # A grid of two by two windows holds each kind once: inner, right edge, bottom edge and corner.
    masks = compute_mask((2 * window,) * 2, (window,) * 2, (window // 2,) * 2, device).to(dtype)[:, None]
    kinds, order = kinds.flatten().sort(stable=True)
    index, kinds = index[:, order].flatten(0, 1), kinds.repeat(batch)
    groups = zip(index.split(count or len(index)), kinds.split(count or len(index)), strict=True)
    return [(tokens.flatten(), masks[kind] if kind.any() else None) for tokens, kind in groups]
