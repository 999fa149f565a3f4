"""The schema of a training recipe."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from clinrecon.cohorts.identity import at_path
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.document import find_document, load_document
from clinrecon.core.limits import PHANTOM_CASES
from clinrecon.core.settings import Settings
from clinrecon.networks.architecture import AnyArchitecture
from clinrecon.networks.inference import Precision
from clinrecon.networks.weights import WeightsSource
from clinrecon.training.optimiser import Optimisation
from clinrecon.training.task import AnyTask

RECIPES = Path(__file__).with_name("recipes")


class Recipe(Settings):
    """Everything that decides a set of weights."""

    format_version: Literal[1] = 1
    """The version of this schema."""
    network: AnyArchitecture
    """The architecture's `type`, a `preset` (`paper` or `small`), and any sizes to change."""
    start_from: WeightsSource | None = None
    """Weights of the same network to fine-tune. The new weights remember their training cases too."""
    task: AnyTask
    """The examples and the loss."""
    cohort: CohortSettings | None = None
    """The training patients. `--data DIR` replaces it."""
    phantoms: int = Field(0, ge=0, le=PHANTOM_CASES.most)
    """Phantoms to train on as well, from seeds that no study uses."""
    phantom_share: float = Field(0.15, gt=0, lt=1)
    """The share of examples that come from phantoms when there are patients too."""
    validation: float = Field(0.1, ge=0, lt=1)
    """The share of subjects held out for validation, rounded up."""
    seed: NonNegativeInt = 0
    """Seeds the split, the starting weights and the examples."""
    steps: PositiveInt
    """Updates to make."""
    minutes: PositiveFloat | None = None
    """A time budget. The schedule follows whichever of steps and minutes runs out sooner."""
    batch: PositiveInt = 8
    """Examples per update."""
    optimiser: Optimisation = Optimisation()
    """How weights are updated."""
    critic: Optimisation = Optimisation(rate=1e-4, beta1=0.5)
    """How the weights of the task's critic or discriminator are updated, if it has one."""
    precision: Precision = "auto"
    """`auto` trains in mixed bfloat16 where the hardware has it."""
    compile: bool = False
    """Whether to train through `torch.compile`, which needs a C++ compiler and a few minutes to start."""
    validations: PositiveInt = 10
    """How many times to validate. The best-scoring weights are kept."""
    store_as: Literal["float32", "float16"] = "float32"
    """The type of the saved weights."""
    domain: Literal["skull_stripped"] | None = None
    """What an image must be for a verdict to rest on this network."""

    @model_validator(mode="after")
    def _task_fits(self) -> Self:
        if self.network.type not in self.task.architectures:
            raise ValueError(f"the task {self.task.type} trains {', '.join(self.task.architectures)} only")
        return self


def load_recipe(
    source: str | PathLike[str], *, data: str | PathLike[str] | None = None, overrides: Sequence[str] = ()
) -> Recipe:
    """Validate a bundled recipe or a recipe file, with ``data`` in place of its cohort."""
    recipe = load_document(find_document(source, RECIPES), Recipe, overrides)
    return recipe if data is None else recipe.model_copy(update={"cohort": at_path(recipe.cohort, data)})
