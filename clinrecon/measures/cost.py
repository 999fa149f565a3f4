"""What a method costs to run."""

from collections.abc import Callable

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from clinrecon.measures.measure import WholeArm


class Cost(WholeArm):
    """Each method's parameters, multiply-accumulate operations and time for one slice, in `cost.csv`."""

    needs = ("image", "kspace")

    def definitions(self) -> dict[str, str]:
        return {
            "cost": (
                "The middle slice of each case's first channel was reconstructed alone from its k-space, once to warm "
                "up and once timed. Multiply-accumulate operations (MACs) are those of a network's convolutions, "
                "matrix products and attention on that slice, without Fourier transforms."
            )
        }


def count_macs(run: Callable[[], object]) -> int:
    """The multiply-accumulate operations that torch performs during ``run``."""
    # The counter knows no fused attention on the CPU, so attention is made to run as matrix products.
    extra = {torch.ops.mkldnn._linear_pointwise: _linear_flops} if torch.backends.mkldnn.is_available() else {}
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False, custom_mapping=extra) as counter:
        run()
    return counter.get_total_flops() // 2


def _linear_flops(inputs: torch.Size, weight: torch.Size, *_: object, **__: object) -> int:
    """For oneDNN's linear layer, which the Swin layers call directly."""
    return 2 * inputs.numel() * weight[0]
