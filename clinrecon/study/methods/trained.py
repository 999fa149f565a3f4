"""Weights that a protocol trains for one of its arms, once or for each fold."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from filelock import FileLock
from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import derive_seed
from clinrecon.core.rundir import folder_name
from clinrecon.core.settings import Settings, UserPath, beside_document
from clinrecon.core.text import counted
from clinrecon.networks.weights import Weights, open_weights
from clinrecon.study.parts import Setting
from clinrecon.training.recipe import Recipe, load_recipe


def _file_or_name(source: object, info: ValidationInfo) -> str:
    path = beside_document(Path(str(source)), info)
    return str(path if path.is_file() else source)


class Training(Settings):
    """How an arm's weights are trained."""

    recipe: Annotated[str, BeforeValidator(_file_or_name)] | None = None
    """A bundled recipe or a file. By default `<type>-small`."""
    set: dict[str, Any] = {}
    """Changes to the recipe, as in `{steps: 200, network.width: 32}`."""
    data: UserPath | None = None
    """Training patients other than the study's, in place of the recipe's cohort."""
    folds: Annotated[int, Field(ge=2)] | Literal["leave_one_out"] | None = None
    """Train on the study's own cases instead. Each subject is then reconstructed by weights that never saw it, and
    the recipe's phantoms are left out unless `set` asks for them."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.data and self.folds:
            raise ValueError("`folds` trains on the study's own cases. Remove `data` or `folds`")
        return self

    def forecast(self, kind: str, start: str | None, keys: Mapping[str, Any], setting: Setting) -> str:
        """Check the training, and say what it will take."""
        recipe = self._recipe(kind, start, keys)
        recipe.task.check()
        count = len(self._plan(recipe, setting))
        needs = "".join(f" It needs the weights {source}." for source in recipe.task.downloads())
        work = f"{counted(count, 'network')} for {counted(recipe.steps, 'step')}"
        return f"{setting.name} first trains {work}, unless the run's folder has the result.{needs}"

    def run(self, kind: str, start: str | None, keys: Mapping[str, Any], setting: Setting) -> dict[str, Weights]:
        """Each subject's weights, trained unless the run's folder has them."""
        from clinrecon.training.train import fit, training_digest

        recipe, folder = self._recipe(kind, start, keys), setting.directory / "weights"
        folder.mkdir(parents=True, exist_ok=True)
        chosen: dict[str, Weights] = {}
        for number, (tested, cases) in enumerate(self._plan(recipe, setting), 1):
            name = f"{setting.name}, fold {number}" if self.folds else setting.name
            identity = training_digest(recipe, cases, budget=True)
            path = folder / f"{folder_name(name.replace(', fold ', '-fold'))}-{identity[:12]}.safetensors"
            with FileLock(folder / ".lock"):  # Shards of one study share the folder.
                if not path.exists():
                    fit(recipe, cases, path, label=f"Training {name}", progress=setting.progress)
            chosen |= dict.fromkeys(tested, replace(open_weights(path, expect=kind), name=name))
        return chosen

    def describe(self, folds: int) -> str:
        if not self.folds:
            return "Its weights were trained for this study."
        design = "leave-one-subject-out" if self.folds == "leave_one_out" else f"{folds}-fold"
        return (
            f"It was tested by {design} cross-validation: each subject's scans were reconstructed by weights trained "
            "without that subject. Folds share training cases, which the intervals do not allow for."
        )

    def _recipe(self, kind: str, start: str | None, keys: Mapping[str, Any]) -> Recipe:
        changes = {**keys, **({"phantoms": 0} if self.folds else {}), **({"start_from": start} if start else {})}
        overrides = [f"{key}={json.dumps(value)}" for key, value in (changes | self.set).items()]
        recipe = load_recipe(self.recipe or f"{kind.replace('_', '-')}-small", data=self.data, overrides=overrides)
        if recipe.network.type != kind:
            raise InputError(f"the recipe trains {recipe.network.type}, not {kind}", "Give that network's recipe.")
        return recipe

    def _plan(self, recipe: Recipe, setting: Setting) -> list[tuple[Sequence[str], list[Case]]]:
        """For each network, the subjects that it will reconstruct and the cases that it is trained on."""
        from clinrecon.training.data import list_cases

        subjects = sorted({case.subject for case in setting.cases}, key=lambda each: derive_seed(recipe.seed, each))
        if not self.folds:
            return [(subjects, list_cases(recipe))]
        count = len(subjects) if self.folds == "leave_one_out" else self.folds
        if len(subjects) < max(count, 2):
            cause = f"{counted(len(subjects), 'subject')} cannot be split into {max(count, 2)} folds"
            raise InputError(cause, "Give more subjects, or fewer folds.")
        return [
            (tested, list_cases(recipe, [case for case in setting.cases if case.subject not in tested]))
            for tested in (subjects[fold::count] for fold in range(count))
        ]
