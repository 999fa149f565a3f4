"""Optimisers and their schedules."""

from typing import Literal

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat
from torch import Tensor, nn

from clinrecon.core.settings import Settings

_WARM_UP = 0.02
_DECAY = 0.6


class Optimisation(Settings):
    """How weights are updated."""

    method: Literal["adam", "sgd", "muon"] = "adam"
    """`sgd` has momentum 0.9. `muon` orthogonalises the updates of hidden layers and leaves the rest to Adam."""
    rate: PositiveFloat = 2e-4
    """The learning rate."""
    beta1: float = Field(0.9, ge=0, lt=1)
    """Adam's decay of the mean gradient."""
    weight_decay: NonNegativeFloat = 0
    """Decoupled weight decay, for `adam` and `muon`."""
    schedule: Literal["constant", "halving", "linear"] = "constant"
    """`halving` halves the rate at each tenth of the second half. `linear` warms up, holds, and falls to 0."""
    average: float = Field(0, ge=0, lt=1)
    """Decay of a moving average of the weights, which is then what is validated and saved."""

    def rate_at(self, progress: float) -> float:
        """The learning rate once the share ``progress`` of the budget is spent."""
        if self.schedule == "halving":
            return self.rate / 2 ** max(0, int(progress * 10) - 4)
        if self.schedule == "linear":
            return self.rate * min(0.05 + progress / _WARM_UP, 1, (1 - progress) / _DECAY)
        return self.rate

    def build(self, module: nn.Module) -> list[torch.optim.Optimizer]:
        if self.method == "sgd":
            return [torch.optim.SGD(module.parameters(), self.rate, momentum=0.9)]
        hidden = {
            name: parameter
            for name, parameter in module.named_parameters()
            if self.method == "muon"
            and name.endswith("weight")
            and parameter.ndim > 1
            and min(parameter.shape[:2]) >= 16
        }
        others = [parameter for name, parameter in module.named_parameters() if name not in hidden]
        decay = 0 if hidden else self.weight_decay
        adam = torch.optim.AdamW(others, self.rate, (self.beta1, 0.999), weight_decay=decay, fused=True)
        return [adam, _Muon(list(hidden.values()), self.rate, self.weight_decay)] if hidden else [adam]


class _Muon(torch.optim.Muon):
    """torch's Muon, which takes matrices only, on flattened views of convolution kernels as well."""

    def __init__(self, kernels: list[nn.Parameter], rate: float, weight_decay: float) -> None:
        self._pairs = [(kernel, kernel.detach().view(len(kernel), -1)) for kernel in kernels]
        super().__init__([matrix for _, matrix in self._pairs], rate, weight_decay, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: None = None) -> Tensor | None:  # type: ignore[override]
        for kernel, matrix in self._pairs:
            matrix.grad = None if kernel.grad is None else kernel.grad.reshape(matrix.shape)
        return super().step()
