"""A training step of the paper-size SwinMR on one 96x96 crop, against the authors' network in float32.

Each step is the forward pass, the pixel and frequency losses, the backward pass and Adam's update.
"""

from functools import partial

import torch
from authors import as_ours, authors_swinmr
from timing import compare

from clinrecon.networks.inference import has_bf16
from clinrecon.training.losses import charbonnier, frequency_charbonnier
from clinrecon.training.optimiser import Optimisation

peer = authors_swinmr(96).train()
ours = as_ours(peer).train()
given, target = torch.rand(2, 1, 1, 96, 96)


def step(network: torch.nn.Module, optimiser: torch.optim.Optimizer, *, reduced: bool) -> None:
    with torch.autocast("cpu", torch.bfloat16, enabled=reduced):
        error = network(given).float() - target
    (15 * charbonnier(error) + 0.1 * frequency_charbonnier(error)).backward()
    optimiser.step()
    network.zero_grad()


print(f"{torch.get_num_threads()} threads; bfloat16 in hardware: {has_bf16(given.device)}")
compare(
    "SwinMR training step",
    partial(step, peer, torch.optim.Adam(peer.parameters(), 2e-4), reduced=False),
    partial(step, ours, Optimisation().build(ours)[0], reduced=has_bf16(given.device)),
)
