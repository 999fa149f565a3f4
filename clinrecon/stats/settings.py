"""The ``analysis`` block of a protocol. Importing it loads no numerical library."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from pydantic import Field, PositiveFloat

from clinrecon.core.metrics import Direction, Metric, known_metric
from clinrecon.core.record import REFERENCE
from clinrecon.core.settings import Settings
from clinrecon.stats.choices import Correction, TestName

STRATA = ("state", "position")
ABNORMAL_FROM = {
    "defect_size": 5.0,
    "defect_extent": 5.0,
    "tpd": 5.0,
    "sss": 4.0,
    "srs": 4.0,
    "sds": 2.0,
    "summed_score": 4.0,
    "low_uptake_extent": 5.0,
}
"""The measures of the whole ventricle that rise with disease, and the default value from which each is abnormal."""


def stratum_of(attributes: Mapping[str, str]) -> str:
    """The stratum of a case, such as ``stress prone``; empty if it has none."""
    named = {name.lower(): value.strip().lower() for name, value in attributes.items()}
    return " ".join(named[name] for name in STRATA if named.get(name))


class Primary(Settings):
    """The one comparison that the verdict rests on."""

    condition: str | None = None
    """Needed if the study has several, except in a sweep."""
    method: str | None = None
    """The method on trial. Needed if the study has several, except in a sweep."""
    against: str = REFERENCE
    """The method that it is compared with."""
    metric: str
    """The measured quantity, such as `dice`."""
    target: str | None = None
    """The channel or region. Needed if the metric has several."""
    stratum: str | None = None
    """Such as `stress` or `stress prone`. Needed if the cases differ in `state` or `position`."""
    margin: PositiveFloat | None = None
    """The largest acceptable loss, in the metric's unit. With no better direction, the largest difference."""
    threshold: float | None = None
    """The mean that the method must beat where the reference arm has no value, as for agreement with it."""


class Contrast(Settings):
    """Two methods to compare on every metric."""

    method: str
    """Differences are this method minus the other."""
    against: str
    """The other method."""


class Family(Settings):
    """The comparisons whose p-values are adjusted together. An empty list matches everything."""

    metrics: tuple[str, ...] = ()
    """The metrics that belong to it."""
    targets: tuple[str, ...] = ()
    """The channels and regions that belong to it."""
    conditions: tuple[str, ...] = ()
    """The conditions that belong to it."""
    methods: tuple[str, ...] = ()
    """The methods that belong to it."""


class MetricSettings(Settings):
    """What the catalogue does not know about a metric, or has otherwise."""

    better: Direction | None = None
    """Which way is better. With `neither`, the default for an unknown metric, a margin means equivalence."""
    unit: str | None = None
    """As printed after a value."""
    label: str | None = None
    """The name to print."""
    worst: float | None = None
    """The score for a case on which a method failed."""


class AnalysisSettings(Settings):
    """How measurements become comparisons and a verdict."""

    primary: Primary | None = None
    """The primary endpoint. Its margin or threshold also judges the other arms, as secondary comparisons."""
    focus: str | None = None
    """Without a primary endpoint, the metric that page one and the figures follow."""
    test: TestName = "paired_t"
    """`welch` and `mann_whitney` are for independent groups; on paired data they appear as a replication."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The two-sided error rate. Non-inferiority is one-sided at half of it."""
    correction: Correction = "holm"
    """The adjustment within each family. `bh` and `by` control the false discovery rate."""
    margins: dict[str, PositiveFloat] = Field({})
    """Margins of secondary endpoints, by metric."""
    contrasts: tuple[Contrast, ...] = ()
    """Pairs of methods to compare besides each method with the reference."""
    families: dict[str, Family] = Field({})
    """Named families; a comparison joins the first that matches. The rest form one family per metric."""
    subgroups: tuple[str, ...] = ()
    """Case attributes by which to break down the primary endpoint. Numeric ones are split at the median."""
    replicate: Literal["mann_whitney", "welch"] | None = None
    """An unpaired test that a paper used, shown as a labelled replication beside the paired result."""
    sweep: bool | tuple[str, ...] = False
    """Test the primary endpoint at falling sampling fractions, or over the listed conditions, mildest first."""
    abnormal_from: dict[str, PositiveFloat] = Field({})
    """By perfusion metric, the value from which a scan counts as abnormal in the normalcy rate and sensitivity.
    By default 5 %LV, a TPD of 5, a summed score of 4 and an SDS of 2."""
    metrics: dict[str, MetricSettings] = Field({})
    """Direction, unit and label of metrics that the catalogue does not know."""

    def metric(self, name: str) -> Metric:
        """The catalogue's entry for ``name``, with what these settings declare on top."""
        declared = self.metrics.get(name, MetricSettings()).model_dump(exclude_none=True)
        return replace(known_metric(name) or Metric(name, name), name=name, **declared)
