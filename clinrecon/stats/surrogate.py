"""How well an image metric predicts the clinical endpoint."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from clinrecon.core.volume import Array
from clinrecon.stats.inference import resampled_means
from clinrecon.stats.ranking import RESAMPLES
from clinrecon.stats.scores import Endpoint
from clinrecon.stats.study import Study

FEWEST_SUBJECTS = 5


@dataclass(frozen=True)
class Correlation:
    """Spearman's coefficient, with a percentile interval from resampling subjects."""

    value: float
    interval: tuple[float, float]


def points(study: Study, focus: Endpoint, image_metric: str) -> pd.DataFrame:
    """A row per subject and arm: ``x`` is the image metric, averaged over channels, and ``y`` the endpoint.

    ``y`` is the difference from the reference arm where that has a value.
    """
    reference, tables = study.record.reference, []
    for endpoint, scores in study.scores.items():
        column = "x" if (endpoint.metric, endpoint.stratum) == (image_metric, focus.stratum) else "y"
        if column == "y" and endpoint._replace(condition="") != focus:
            continue
        baseline = [reference] if column == "y" and reference in scores.methods else []
        for method in scores.methods:
            if method != reference and (sample := scores.sample(method, *baseline)).finite:
                keys = {"condition": endpoint.condition, "method": method, "subject": sample.subjects}
                tables.append(pd.DataFrame(keys | {column: sample.differences}))
    table = pd.concat(tables) if tables else pd.DataFrame(columns=["condition", "method", "subject"])
    means = table.groupby(["condition", "method", "subject"], sort=False).mean()
    return means.reindex(columns=["x", "y"]).dropna().reset_index()


def correlation(table: pd.DataFrame, *, within_arms: bool, level: float = 0.95) -> Correlation | None:
    """The rank correlation of ``points``; ``None`` with too few subjects or no variation.

    Args:
        within_arms: Rank within each method and condition, which asks whether the image metric picks out the
            patients who fare badly and not merely the arms.
    """
    subjects, names = pd.factorize(table["subject"])
    if len(names) < FEWEST_SUBJECTS:
        return None
    groups = table.groupby(["condition", "method"] if within_arms else np.zeros(len(table)))
    x, y = (groups[name].transform(_centred_ranks).to_numpy() for name in "xy")
    if not (x.any() and y.any()):
        return None
    sums = np.column_stack([np.bincount(subjects, term) for term in (x**0, x, y, x * x, y * y, x * y)])
    count, sx, sy, sxx, syy, sxy = np.vstack([sums.sum(axis=0), resampled_means(sums, RESAMPLES)]).T
    spread = (sxx - sx**2 / count) * (syy - sy**2 / count)
    defined = spread > 1e-12
    r = (sxy - sx * sy / count)[defined] / np.sqrt(spread[defined])
    low, high = np.quantile(r[1:], [(1 - level) / 2, (1 + level) / 2])
    return Correlation(float(r[0]), (float(low), float(high)))


def _centred_ranks(values: "pd.Series[float]") -> Array:
    return (rankdata(values) - (len(values) + 1) / 2) / len(values)
