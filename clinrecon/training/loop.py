"""The training loop."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from math import inf
from pathlib import Path
from statistics import fmean
from time import monotonic, process_time

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from clinrecon.core.errors import InputError
from clinrecon.core.files import atomic
from clinrecon.core.hashing import derive_seed
from clinrecon.networks.inference import has_bf16
from clinrecon.networks.weights import Weights
from clinrecon.training.data import TrainingData
from clinrecon.training.optimiser import Optimisation
from clinrecon.training.recipe import Recipe

_CHECKPOINT_SECONDS = 60


def accelerator() -> Accelerator:
    """This process's place among those that a launcher such as ``torchrun`` has started, if one has."""
    return Accelerator(cpu=not torch.cuda.is_available())


@dataclass
class Progress:
    """How far training has come. ``history`` has a row of losses per step, with ``score`` where it validated."""

    step: int = 0
    seconds: float = 0
    cpu_seconds: float = 0
    validated: int = 0
    best_score: float = -inf
    best: dict[str, Tensor] = field(default_factory=dict)
    history: list[dict[str, float]] = field(default_factory=list)


class Trainer:
    """Trains a recipe's network, from ``checkpoint`` if that exists, and else from ``start`` or from scratch.

    Each step's randomness derives from its number, so a resumed run makes the same updates as an unbroken one.
    Several processes draw the same batch and each takes its share, so they make the same updates as one process.
    """

    def __init__(self, recipe: Recipe, data: TrainingData, checkpoint: Path, start: Weights | None = None) -> None:
        self.recipe, self.data, self.checkpoint = recipe, data, checkpoint
        self.accelerator = accelerator()
        torch.manual_seed(recipe.seed)
        self.module = recipe.network.build().to(self.accelerator.device)
        if start:
            self.module.load_state_dict(start.module.state_dict())
        self.average = AveragedModel(
            self.module, multi_avg_fn=get_ema_multi_avg_fn(recipe.optimiser.average), use_buffers=True
        )
        self.optimisers = recipe.optimiser.build(self.module)
        self.adversary = recipe.task.adversary(recipe.network)
        self.critics = recipe.critic.build(self.adversary.to(self.accelerator.device)) if self.adversary else []
        self.model = self.accelerator.prepare(self.module)
        if recipe.compile:
            self.model = torch.compile(self.model)
        self.progress = Progress()
        if checkpoint.exists():
            saved = torch.load(checkpoint, self.accelerator.device, weights_only=True)
            self.progress = Progress(**saved["progress"])
            for part, state in zip(self._stateful(), saved["states"], strict=True):
                part.load_state_dict(state)

    @property
    def spent(self) -> float:
        """The share of the budget that is spent."""
        minutes = self.recipe.minutes or inf
        return min(1, max(self.progress.step / self.recipe.steps, self.progress.seconds / 60 / minutes))

    def run(self, on_step: Callable[["Trainer"], None]) -> Progress:
        """Train until the budget is spent."""
        saved = monotonic()
        while self.spent < 1:
            wall, cpu = monotonic(), process_time()
            self._step()
            wall, cpu = self._mean([monotonic() - wall, process_time() - cpu])
            self.progress.seconds += wall
            self.progress.cpu_seconds += cpu * self.accelerator.num_processes
            if (due := int(self.spent * self.recipe.validations)) > self.progress.validated:
                self.progress.validated = due
                self._validate()
                saved = -inf
            if monotonic() - saved > _CHECKPOINT_SECONDS and self.accelerator.is_main_process:
                self._save()
                saved = monotonic()
            on_step(self)
        return self.progress

    def _step(self) -> None:
        recipe, device = self.recipe, self.accelerator.device
        seed = derive_seed(recipe.seed, self.progress.step)
        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        drawn = recipe.task.draw(self.data.draw(recipe.batch, rng), recipe.network, rng)
        share = slice(self.accelerator.process_index, None, self.accelerator.num_processes)
        batch = [(each[share] if each.shape[:1] == (recipe.batch,) else each).to(device) for each in drawn]
        reduced = recipe.precision == "auto" and has_bf16(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=reduced):
            output = self.model(*recipe.task.arguments(batch)).float()
        losses, logged = recipe.task.losses(output, batch), {}
        if adversary := self.adversary:
            adversary.requires_grad_(True)
            for _ in range(adversary.updates):
                logged["critic"] = adversary.own_loss(output.detach(), batch)
                self._descend(logged["critic"], adversary, recipe.critic, self.critics)
            losses |= adversary.requires_grad_(False).losses(output, batch)
        self._descend(torch.stack(list(losses.values())).sum(), self.module, recipe.optimiser, self.optimisers)
        if recipe.optimiser.average:
            self.average.update_parameters(self.module)
        self.progress.step += 1
        terms = losses | logged
        means = self._mean([term.item() for term in terms.values()])
        self.progress.history.append({"step": self.progress.step} | dict(zip(terms, means, strict=True)))

    def _mean(self, values: list[float]) -> list[float]:
        """Over the processes, so that all of them stop and validate at the same step."""
        return self.accelerator.reduce(torch.tensor(values, device=self.accelerator.device), "mean").tolist()

    def _descend(
        self, loss: Tensor, module: nn.Module, settings: Optimisation, optimisers: Sequence[torch.optim.Optimizer]
    ) -> None:
        if not loss.isfinite():
            cause = f"the loss is not finite at step {self.progress.step + 1}"
            raise InputError(cause, "Lower optimiser.rate and train again with --restart.")
        self.accelerator.backward(loss)
        if (
            module is self.adversary and self.accelerator.num_processes > 1
        ):  # Its penalty does not suit torch's wrapper.
            for parameter in module.parameters():
                parameter.grad = None if parameter.grad is None else self.accelerator.reduce(parameter.grad, "mean")
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = settings.rate_at(self.spent)
            optimiser.step()
        module.zero_grad()

    def _validate(self) -> None:
        """Keep the weights if they score best so far. Without validation cases, the latest are kept."""
        module = self.average.module if self.recipe.optimiser.average else self.module
        if self.data.validation:
            score = fmean(self.recipe.task.score(module, case, self.recipe.network) for case in self.data.validation)
            self.progress.history[-1]["score"] = score
            if score < self.progress.best_score:
                return
            self.progress.best_score = score
        self.progress.best = deepcopy(module.state_dict())

    def _stateful(self) -> list[nn.Module | torch.optim.Optimizer]:
        return [
            self.module,
            self.average,
            *self.optimisers,
            *([self.adversary] if self.adversary else []),
            *self.critics,
        ]

    def _save(self) -> None:
        states = [part.state_dict() for part in self._stateful()]
        with atomic(self.checkpoint) as scratch:
            torch.save({"progress": asdict(self.progress), "states": states}, scratch)
