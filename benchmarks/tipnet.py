"""TIP-Net's batched projection network beside a loop over its branches. Run ``python benchmarks/tipnet.py``."""

import sys
from functools import partial
from pathlib import Path
from time import perf_counter

import torch
from timing import compare

from clinrecon import networks
from clinrecon.networks.tipnet import TipNetSize

sys.path.append(str(Path(__file__).parents[1]))
from tests.plain_pnet import PlainPNet


def step(module, counts, back):
    with torch.autocast("cpu", torch.bfloat16, enabled=reduced):
        result = module(counts, back)
    if result.requires_grad:
        result.float().mean().backward()


counts, back = torch.rand(1, 19, 32, 32), torch.rand(1, 1, 50, 70, 70)
for preset in ("small", "paper"):
    batched = TipNetSize(preset=preset).build().pnet
    loop = PlainPNet(batched)
    for reduced in (False, True):
        for training in (False, True):
            title = (
                f"P-net, {preset}, {'training' if training else 'inference'}, both in {'bf16' if reduced else 'fp32'}"
            )
            with torch.set_grad_enabled(training):
                compare(title, *(partial(step, each.train(training), counts, back) for each in (loop, batched)), 5)

network, start = networks.load("tipnet-small"), perf_counter()
for _ in range(8):
    networks.predict(network, (back, back, counts))
print(f"tipnet-small: {(perf_counter() - start) / 8:.2f} s a volume")
