"""How readers' scores are analysed. Importing it loads no numerical library."""

from pydantic import Field, PositiveFloat

from clinrecon.core.metrics import Direction
from clinrecon.core.settings import Settings
from clinrecon.stats.choices import Correction, Weighting


class ReaderAnalysis(Settings):
    """How readers' scores become comparisons."""

    margins: dict[str, PositiveFloat] = Field({})
    """The largest acceptable loss in `auc`, `sensitivity`, `specificity`, `interchangeability` or `preference`,
    as a share, or in the mean rating of a question, by its name."""
    thresholds: dict[str, float] = Field({})
    """By question, the rating from which a finding counts as called, in place of the question's own."""
    better: dict[str, Direction] = Field({})
    """By question, which way is better, in place of the question's own."""
    reference: str | None = None
    """The method that the others are compared with. By default the one named `reference`."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The two-sided error rate. Non-inferiority is one-sided at half of it."""
    correction: Correction = "holm"
    """The adjustment within each metric, and among all tests against a margin."""
    weights: Weighting = "linear"
    """The credit that agreement coefficients give to near misses."""
    power: float = Field(0.8, gt=0.5, lt=1)
    """The power for which the readers and cases of a further study are worked out."""
