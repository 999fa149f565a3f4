"""TIP-Net's projection network as the paper describes it: a loop over the slices, from torch's own layers."""

import torch
from torch import nn
from torch.nn import functional as F


class Branch(nn.Module):
    """One slice's transformer and shallow CNN, with the weights of branch ``index`` of a batched ``PNet``."""

    def __init__(self, pnet, index):
        super().__init__()
        size = self.size = pnet.size
        self.position = nn.Parameter(pnet.position[index].detach().clone())
        self.embed, self.place, self.draw = (_linear(each, index) for each in (pnet.embed, pnet.place, pnet.draw))
        self.layers = nn.Sequential(*(_layer(layer, index, size) for layer in pnet.layers))
        convolutions = (pnet.enter, *pnet.hidden, pnet.leave)
        self.cnn = nn.ModuleList(_convolution(each, 0 if size.shared_cnn else index) for each in convolutions)

    def forward(self, counts, back, resized):
        size, (rows, columns) = self.size, back.shape[1:]
        patches = counts.unfold(2, size.token, size.token).unfold(3, size.token, size.token)
        tokens = self.layers(self.embed(patches.flatten(4).flatten(1, 3)) + self.position)
        tiles = self.draw(self.place(tokens.mT).mT)
        whole = [side + -side % size.tile for side in (rows, columns)]
        drawn = F.fold(tiles.mT, whole, size.tile, stride=size.tile)[..., :rows, :columns]
        features = self.cnn[0](torch.cat([drawn, back[:, None], resized], 1)).relu()
        for layer in self.cnn[1:-1]:
            features = features + layer(features).relu()
        return self.cnn[-1](features) * (back[:, None] > 0)


class PlainPNet(nn.Module):
    def __init__(self, pnet):
        super().__init__()
        self.branches = nn.ModuleList(Branch(pnet, index) for index in range(pnet.size.grid[2]))

    def forward(self, counts, back):
        resized = F.interpolate(counts, back.shape[3:], mode="bilinear")
        return torch.stack([branch(counts, back[:, 0, z], resized) for z, branch in enumerate(self.branches)], 2)


def _linear(batched, index):
    layer = nn.Linear(*batched.matrix.shape[1:])
    layer.load_state_dict({"weight": batched.matrix[index].T, "bias": batched.bias[index, 0]})
    return layer


def _layer(batched, index, size):
    layer = nn.TransformerEncoderLayer(
        size.width, size.heads, 2 * size.width, 0, "gelu", batch_first=True, norm_first=True
    )
    qkv = _linear(batched.qkv, index)
    layer.self_attn.in_proj_weight, layer.self_attn.in_proj_bias = qkv.weight, qkv.bias
    layer.self_attn.out_proj, layer.linear1, layer.linear2 = (
        _linear(each, index) for each in (batched.out, batched.widen, batched.narrow)
    )
    return layer


def _convolution(batched, index):
    layer = nn.Conv2d(*batched.kernel.shape[2:0:-1], 3, padding=batched.dilation, dilation=batched.dilation)
    layer.load_state_dict({"weight": batched.kernel[index], "bias": batched.bias[index]})
    return layer
