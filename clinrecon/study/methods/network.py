"""What every method with weights shares: loading them, or training them within the study."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from pydantic import model_validator

from clinrecon.cohorts.case import Case
from clinrecon.networks.inference import default_device
from clinrecon.networks.weights import Weights, WeightsSource, open_weights
from clinrecon.study.methods.method import Method
from clinrecon.study.methods.trained import Training
from clinrecon.study.parts import Arm, Setting


class NetworkMethod(Method):
    """A method that runs a network of the architecture named by its type."""

    weights: WeightsSource | None = None
    """A bundled name, a file, or a hub id. By default `<type>-small`. With `train`, what training starts from, and
    by default nothing."""
    train: Training | None = None
    """Train this arm's weights before the study, or those of each fold. They are kept in the run's `weights/`."""

    @model_validator(mode="before")
    @classmethod
    def _bundled_by_default(cls, value: Any) -> Any:
        if isinstance(value, dict) and not {"weights", "train"} & {str(k).casefold() for k in value if value[k]}:
            return value | {"weights": f"{cls.model_fields['type'].default}-small"}
        return value

    def network(self, case: Case, source: str | None = None) -> Weights:
        """The weights that reconstruct ``case``: those of ``source`` if one is given, and else the arm's."""
        return self._open(source) if source or not self.train else self._trained[case.subject]

    def networks(self) -> Sequence[Weights]:
        given = [each for source, each in self._loaded.items() if not self.train or source != self.weights]
        return list({each.sha256: each for each in [*self._trained.values(), *given]}.values())

    def networks_for(self, case: Case) -> Sequence[Weights]:
        others = {each.sha256 for each in self._trained.values() if each is not self._trained[case.subject]}
        return [each for each in self.networks() if each.sha256 not in others]

    def check(self, arms: Sequence[Arm]) -> None:
        if self.weights:
            self._open(None)

    def forecast(self, setting: Setting) -> list[str]:
        return [self.train.forecast(self.type, self.weights, self.recipe_keys(setting), setting)] if self.train else []

    def prepare(self, setting: Setting) -> None:
        if self.train:
            self._trained.update(self.train.run(self.type, self.weights, self.recipe_keys(setting), setting))
            for weights in self._trained.values():
                weights.module.to(default_device())

    def recipe_keys(self, setting: Setting) -> Mapping[str, Any]:
        """Keys of a training recipe that the study itself decides."""
        return {}

    def summarise(self, facts: Sequence[Mapping[str, float]]) -> list[str]:
        return [self.train.describe(len(self.networks()))] if self.train else []

    def _open(self, source: str | None) -> Weights:
        source = source or str(self.weights)
        if source not in self._loaded:
            self._loaded[source] = open_weights(source, expect=self.type)
        return self._loaded[source]

    @cached_property
    def _loaded(self) -> dict[str, Weights]:
        return {}

    @cached_property
    def _trained(self) -> dict[str, Weights]:
        """Each subject's weights."""
        return {}
