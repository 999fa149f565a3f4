"""The SwinMR authors' network, which is spandrel's SwinIR.

pip install --no-deps spandrel==0.4.2 einops
"""

import sys
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import nn

from clinrecon import networks
from clinrecon.networks.swinmr import SwinMR
from clinrecon.networks.swinmr_checkpoint import our_name

# spandrel's own __init__ imports torchvision, which the network does not need.
sys.modules["spandrel"] = module_from_spec(find_spec("spandrel"))
from spandrel.architectures.SwinIR import SwinIR  # noqa: E402


def authors_swinmr(side: int) -> nn.Module:
    """The paper's size with random weights, and its attention masks made ahead for images of ``side`` pixels."""
    torch.manual_seed(0)
    sizes = {"embed_dim": 180, "depths": [6] * 6, "num_heads": [6] * 6, "window_size": 8, "mlp_ratio": 2}
    return SwinIR(img_size=side, in_chans=1, upscale=1, upsampler="", **sizes).eval()


def as_ours(peer: nn.Module) -> nn.Module:
    """clinrecon's network with the same weights."""
    with TemporaryDirectory() as folder:
        torch.save(peer.state_dict(), Path(folder, "authors.pth"))
        return networks.load(Path(folder, "authors.pth"))


def as_theirs(ours: SwinMR, side: int) -> nn.Module:
    """Their network with the same weights. A token of several pixels becomes a pixel of several channels."""
    size, state = ours.size, ours.state_dict()
    peer = SwinIR(
        img_size=side // size.token,
        in_chans=size.token**2,
        embed_dim=size.width,
        depths=list(size.depths),
        num_heads=[size.heads] * len(size.depths),
        window_size=size.window,
        mlp_ratio=size.mlp_ratio,
        upscale=1,
        upsampler="",
    )
    for name, parameter in peer.named_parameters():
        parameter.data = state[our_name(name)]
    return nn.Sequential(nn.PixelUnshuffle(size.token), peer, nn.PixelShuffle(size.token)).eval()
