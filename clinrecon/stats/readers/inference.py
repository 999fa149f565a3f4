"""Tests and intervals for readers' figures of merit, with safeguards where the subjects say little."""

import math
from dataclasses import replace

import numpy as np

from clinrecon.stats.diagnosis import Estimate, exact_interval
from clinrecon.stats.inference import Inference, student
from clinrecon.stats.readers.figures import Figures
from clinrecon.stats.readers.merit import Placements
from clinrecon.stats.readers.orh import NIL, Panel, variance
from clinrecon.stats.readers.ustatistic import u_variance

FEW_SUBJECTS = 30
FEW_DISCORDANT = 5
_MOST_PAIRS = 20_000_000


def _student(estimate: float, spread: float, df: float) -> Inference | None:
    return student(estimate, math.sqrt(spread), df) if spread > NIL else None


def orh(panel: Panel, *, fixed: bool = False) -> Inference | None:
    """The test of the mean over readers; ``None`` if nothing varies.

    The model takes the covariances as known, which flatters a small study, so there the degrees of freedom do not
    exceed those of the subjects. Readers who happen to give equal values still have their own errors.
    """
    n = panel.deviations.shape[1]
    spread, df = variance(panel, "fixed_readers" if fixed else "random")
    if not fixed and spread <= NIL:
        spread, df = variance(panel, "fixed_readers")[0], panel.readers - 1
    return _student(panel.mean, spread, min(df, n - 1) if n < FEW_SUBJECTS or math.isinf(df) else df)


def unseen(estimate: float, subjects: int, step: float) -> Inference:
    """What cannot be ruled out, since a share of subjects who differ by ``step`` may have been missed altogether.

    A share q is missed with probability (1 - q) ** subjects. Where every subject differs by the same amount, and
    that is over half a step, the test of no difference is the sign test.
    """
    reach = max(step, 2 * abs(estimate))

    def tails(shift: float) -> tuple[float, float]:
        missed = max(1 - abs(estimate - shift) / reach, 0) ** subjects
        return (missed, 1.0) if estimate > shift else (1.0, missed)

    def interval(level: float) -> tuple[float, float]:
        half = reach * (1 - ((1 - level) / 2) ** (1 / subjects))
        return estimate - half, estimate + half

    return Inference(estimate, math.nan, min(1, 2 * min(tails(0))), tails, interval)


def difference_test(figures: Figures) -> tuple[Inference, bool]:
    """The test of the first arm minus the second, and whether it had to be widened to cover ``unseen`` subjects.

    Where that bound gives the p-value, there is no statistic and no ``df``.
    """
    model = orh(figures.difference, fixed=figures.fixed)
    tests = [model] if model else []
    if widened := model is None or figures.discordant < FEW_DISCORDANT:
        tests.append(unseen(round(figures.difference.mean, 14), figures.independent, figures.step))
    most = math.inf if figures.merit == "rating" else 1.0

    def tails(shift: float) -> tuple[float, float]:
        above, below = zip(*(test.tails(shift) for test in tests), strict=True)
        return max(above), max(below)

    def interval(level: float) -> tuple[float, float]:
        lows, highs = zip(*(test.interval(level) for test in tests), strict=True)
        return max(min(lows), -most), min(max(highs), most)

    return replace(max(tests, key=lambda test: test.p), tails=tails, interval=interval), widened


def arm_estimate(figures: Figures, arm: int, level: float) -> Estimate:
    """One arm's mean over readers. A share that does not vary gets the exact interval for as many subjects."""
    panel, share = figures.panels[arm], figures.merit not in ("rating", "preference")
    if (test := orh(panel, fixed=figures.fixed)) is None:
        n = figures.independent
        return exact_interval(round(panel.mean * n, 9), n, level) if share else Estimate(panel.mean)
    low, high = test.interval(level)
    return Estimate(panel.mean, max(low, 0), min(high, 1)) if share else Estimate(panel.mean, low, high)


def other_models(figures: Figures) -> dict[str, Inference | None]:
    """A difference in AUC, for two readers or more, under the other usual models and estimators of variance."""
    panel = figures.difference
    first, second = (Placements.of(each, figures.truth, figures.subjects).delong() for each in figures.values)
    models = {
        "DeLong covariances": orh(first - second),
        "Readers fixed": _student(panel.mean, *variance(panel, "fixed_readers")),
        "Cases fixed": _student(panel.mean, *variance(panel, "fixed_cases")),
    }
    crossed = not np.isnan(figures.values).any() and len(figures.subjects) == figures.count
    if crossed and panel.readers * figures.independent * figures.count < _MOST_PAIRS:
        spread, df = u_variance(figures.values, figures.truth)
        models["U-statistic (iMRMC)"] = _student(panel.mean, spread, math.floor(df))
    return models
