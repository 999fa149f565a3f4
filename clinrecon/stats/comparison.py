"""One comparison of two arms: its test, its interval and its tests against a margin."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from clinrecon.core.metrics import Direction
from clinrecon.core.text import counted
from clinrecon.core.volume import Array
from clinrecon.stats.choices import TestName
from clinrecon.stats.inference import Inference, bootstrap, paired_t, welch
from clinrecon.stats.ranks import mann_whitney, settled, wilcoxon
from clinrecon.stats.scores import Endpoint, Scores

Test = TestName | Literal["orh", "orh_fixed_readers"]

THRESHOLD = "threshold"
PAIRED_TESTS: dict[Test, Callable[[Array], Inference]] = {
    "paired_t": paired_t,
    "wilcoxon": wilcoxon,
    "bootstrap": bootstrap,
}
PAIRED_FORM: dict[Test, Test] = {"welch": "paired_t", "mann_whitney": "wilcoxon"}

Role = Literal["primary", "secondary", "sweep", "replication"]


@dataclass(frozen=True)
class Comparison:
    """A row of ``comparisons.csv``. A number that does not apply is ``None``.

    ``estimate`` is the method minus the reference, or minus the threshold where ``reference`` is 'threshold'.
    ``p`` is two-sided, against no difference. ``p_margin`` is for the difference lying within the margin, and
    ``p_beyond`` for its lying outside; ``margin_ci_low`` to ``margin_ci_high`` is the interval that matches them.
    """

    condition: str
    target: str
    metric: str
    method: str
    reference: str
    test: Test
    n: int = 0
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    p_adjusted: float | None = None
    verdict: str = ""
    stratum: str = ""
    role: Role = "secondary"
    family: str = ""
    better: Direction = "neither"
    margin: float | None = None
    threshold: float | None = None
    p_margin: float | None = None
    p_margin_adjusted: float | None = None
    p_beyond: float | None = None
    p_beyond_adjusted: float | None = None
    margin_ci_low: float | None = None
    margin_ci_high: float | None = None
    margin_ci_level: float | None = None
    statistic: float | None = None
    df: float | None = None
    cohen_dz: float | None = None
    smallest_p: float | None = None
    n_missing: int = 0
    n_failed: int = 0
    note: str = ""
    constant: bool = field(default=False, repr=False)
    """Whether the values did not vary, so that only their sign was tested."""

    @property
    def identical(self) -> bool:
        return self.constant and self.estimate == 0 and self.threshold is None

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.metric, self.target, self.stratum, self.condition)

    @property
    def arms(self) -> tuple[str, ...]:
        return (self.method,) if self.threshold is not None else (self.method, self.reference)

    @property
    def acceptable(self) -> tuple[float, float] | None:
        """The range of differences that the margin or threshold accepts."""
        limit = 0.0 if self.threshold is not None else self.margin
        if limit is None:
            return None
        return -math.inf if self.better == "lower" else -limit, math.inf if self.better == "higher" else limit

    @property
    def ends(self) -> tuple[float | None, float | None]:
        """The interval that matches the test against the margin, if there is one."""
        return (self.margin_ci_low, self.margin_ci_high) if self.acceptable else (self.ci_low, self.ci_high)

    def planned(self) -> "Comparison":
        """The same question without its results."""
        names = (*Endpoint._fields, "method", "reference", "test", "role", "better", "margin", "threshold")
        return Comparison(**{name: getattr(self, name) for name in names})

    def but(self, **changes: Any) -> "Comparison":
        """A changed copy. With so many fields, ``dataclasses.replace`` would take longer than the test itself."""
        copy = object.__new__(Comparison)
        vars(copy).update(vars(self), **changes)
        return copy

    def noting(self, sentence: str) -> "Comparison":
        return self.but(note=f"{self.note} {sentence}".strip())


def to_frame(comparisons: list[Comparison]) -> pd.DataFrame:
    """The table of ``comparisons.csv``."""
    columns = [each for each in fields(Comparison) if each.repr]
    frame = pd.DataFrame(map(vars, comparisons), columns=[each.name for each in columns])
    return frame.astype({each.name: float for each in columns if each.default is None})


def _varies(values: Array) -> bool:
    return bool(np.ptp(settled(values)))


def compare(planned: Comparison, scores: Scores, alpha: float) -> Comparison:
    """``planned`` with its unadjusted results. What cannot be tested gets a note in their place."""
    arms = planned.arms
    result = planned.but(n_failed=sum(sum(scores.failures(arm)) for arm in arms))
    unpaired = planned.test in PAIRED_FORM
    samples = [scores.sample(arm) for arm in arms] if unpaired else [scores.sample(*arms)]
    everyone = scores.subjects_with(*arms) if unpaired else scores.subject_count
    n = len(np.union1d(*(sample.subjects for sample in samples))) if unpaired else len(samples[0])
    result = result.but(n=n, n_missing=everyone - n)
    if n < everyone:
        result = result.noting(f"Left out for want of a value: {everyone - n} of {counted(everyone, 'subject')}.")
    if not all(samples):
        return result.noting("No subject has the values needed.")
    if not all(sample.finite for sample in samples):
        return result.noting("Some values are infinite, as PSNR is for identical images, so no test applies.")
    groups = [sample.differences - (planned.threshold or 0) for sample in samples]
    if min(map(len, groups)) == 1:
        estimate = float(groups[0].mean() - sum(group.mean() for group in groups[1:]))
        return result.but(estimate=estimate).noting("One subject allows no interval and no test.")

    varies = any(map(_varies, groups))
    if unpaired:
        inference = welch(*groups) if varies and planned.test == "welch" else mann_whitney(*groups)
    else:
        inference = (PAIRED_TESTS[planned.test] if varies else wilcoxon)(groups[0])
    result = result.but(estimate=inference.estimate, constant=not varies)
    if varies and not unpaired:
        result = result.but(cohen_dz=float(groups[0].mean() / groups[0].std(ddof=1)))
    elif result.identical:
        result = result.noting("The two arms have identical values in every subject.")
    elif not varies:
        result = result.noting("The values do not vary between subjects, so only their sign is tested.")
    if inference.smallest_p > alpha and not result.identical:
        result = result.noting(
            f"With so few subjects this test cannot give p below {inference.smallest_p:.3g}, "
            f"so it cannot reach {alpha:g}."
        )
    low, high = inference.interval(1 - alpha)
    result = result.but(ci_low=low, ci_high=high, p=inference.p)
    result = result.but(statistic=inference.statistic, df=inference.df, smallest_p=inference.smallest_p)
    return against_margin(result, inference, alpha)


def against_margin(result: Comparison, inference: Inference, alpha: float) -> Comparison:
    """Non-inferiority is one test at alpha/2. Equivalence is two at alpha, whose interval is 1 - 2 alpha."""
    if result.acceptable is None:
        return result
    lower, upper = result.acceptable
    inside, outside = zip(
        *([inference.tails(lower)] if math.isfinite(lower) else []),
        *([inference.tails(upper)[::-1]] if math.isfinite(upper) else []),
        strict=True,
    )
    level = 1 - alpha * len(inside)
    low, high = inference.interval(level)
    result = result.but(p_margin=max(inside), p_beyond=min(outside))
    return result.but(margin_ci_low=low, margin_ci_high=high, margin_ci_level=level)
