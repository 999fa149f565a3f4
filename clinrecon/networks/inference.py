"""Running a network quickly, in reduced precision only where that is checked against float32."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf, log10
from typing import Literal
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from clinrecon.mri.lanes import side_by_side

Precision = Literal["auto", "fp32"]
Finish = Callable[[Tensor], Tensor]

REQUIRED_AGREEMENT_DB = 50.0
_ALWAYS_CHECKED_BATCH = 8
_PIXELS_PER_STEP = {"cpu": 2**16, "cuda": 2**20}


@dataclass
class PrecisionLog:
    """How a network's bfloat16 results have compared with float32."""

    worst_db: float = inf
    passed: int = 0
    failed: int = 0


_LOGS: WeakKeyDictionary[nn.Module, PrecisionLog] = WeakKeyDictionary()


def take_precision_log(module: nn.Module) -> PrecisionLog:
    """The module's checks since the last call. Its next batch is checked whatever its length."""
    return _LOGS.pop(module, PrecisionLog())


def default_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16, as against emulating it."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def out_of_memory(error: BaseException) -> bool:
    """Whether an allocation failed. On the CPU, torch says so in a plain ``RuntimeError``."""
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or "DefaultCPUAllocator" in str(error)


def predict(
    module: nn.Module,
    batch: Tensor | tuple[Tensor, ...],
    precision: Precision = "auto",
    *,
    finish: Finish = Tensor.float,
) -> Tensor:
    """Apply ``module``, in evaluation mode and on its own device, to a batch of any length.

    With ``auto``, hardware that has bfloat16 uses it. The item with the most varied result is then computed again
    in float32, and if the two agree to less than 50 dB the whole batch is. Batches of under 8 items skip that
    check once the network has passed it and never failed. The result is float32, on the batch's device.
    ``finish`` is applied to the network's output before any comparison, such as to turn logits into probabilities.
    A network with several inputs takes a tuple of batches of one length. Items go through the network a few at a
    time, and half as many whenever memory runs out.
    """
    if precision not in ("auto", "fp32"):
        raise ValueError(f"precision is {precision!r}; use 'auto' or 'fp32'")
    inputs = [torch.as_tensor(each) for each in (batch if isinstance(batch, tuple) else (batch,))]
    device = next(module.parameters(), inputs[0]).device
    apply = partial(_apply, module, finish, device)
    if precision == "fp32" or not has_bf16(device):
        return apply(inputs, reduced=False)
    result, log = apply(inputs, reduced=True), _LOGS.setdefault(module, PrecisionLog())
    if len(result) < _ALWAYS_CHECKED_BATCH and log.passed and not log.failed:
        return result
    item = int(result.flatten(2).std(2).sum(1).argmax()) if result.ndim > 2 else 0
    decibels = _agreement_db(result[item], apply([each[item : item + 1] for each in inputs], reduced=False)[0])
    if not decibels >= REQUIRED_AGREEMENT_DB:
        log.failed += 1
        return apply(inputs, reduced=False)
    log.passed, log.worst_db = log.passed + 1, min(log.worst_db, decibels)
    return result


def _apply(
    module: nn.Module, finish: Finish, device: torch.device, inputs: Sequence[Tensor], *, reduced: bool
) -> Tensor:
    step = max(1, _PIXELS_PER_STEP.get(device.type, 1) // inputs[0].shape[2:].numel())

    def run(parts: Sequence[Tensor]) -> Tensor:
        moved = (part.to(device, torch.complex64 if part.is_complex() else torch.float32) for part in parts)
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=reduced):
            return finish(module(*moved)).to(parts[0].device)

    def in_steps(size: int, shared: bool) -> Tensor:
        try:
            steps = list(zip(*(each.split(size) for each in inputs), strict=True))
            return torch.cat(side_by_side(run, steps, shared=shared))
        except (RuntimeError, MemoryError) as error:
            if (size == 1 and not shared) or not out_of_memory(error):
                raise
        # Outside the handler, whose traceback holds the failed step's tensors.
        return in_steps(size if shared else size // 2, False)

    # Only clinrecon's own networks are known to keep no state between calls.
    shared = device.type == "cpu" and type(module).__module__.startswith(__package__)
    was_training, tf32 = module.training, torch.backends.cudnn.allow_tf32
    module.eval()
    torch.backends.cudnn.allow_tf32 = False  # CUDA's default convolutions are not true float32.
    try:
        return in_steps(min(step, len(inputs[0])) or 1, shared)
    finally:
        module.train(was_training)
        torch.backends.cudnn.allow_tf32 = tf32


def _agreement_db(reduced: Tensor, exact: Tensor) -> float:
    error, peak = float((reduced - exact).square().mean()), float(exact.square().max())
    if error == 0:
        return inf
    return 10 * log10(peak / error) if 0 < error < inf and peak > 0 else -inf
