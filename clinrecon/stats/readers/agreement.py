"""Chance-corrected agreement on ratings: Cohen's and Fleiss' kappa, Gwet's AC1 and AC2, and Krippendorff's alpha.

Standard errors come from each case's influence on the coefficient, added up within subjects. They allow for the
sampling of subjects, and take the readers as given. A coefficient is ``None`` where chance alone explains everything,
as when every rating is the same, or where fewer than two subjects were rated twice.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from clinrecon.core.volume import Array
from clinrecon.stats.choices import Weighting
from clinrecon.stats.diagnosis import Estimate
from clinrecon.stats.readers.orh import NIL


@dataclass(frozen=True)
class Coefficient:
    """``observed`` and ``chance`` are the weighted shares of agreement, and ``error`` is the standard error."""

    value: float
    error: float
    observed: float
    chance: float
    subjects: int

    def estimate(self, level: float = 0.95) -> Estimate:
        """With Student's interval, unless the subjects show no variation to base one on."""
        if self.error**2 < NIL:
            return Estimate(self.value)
        half = float(stdtrit(self.subjects - 1, (1 + level) / 2)) * self.error
        return Estimate(self.value, max(self.value - half, -1), min(self.value + half, 1))


def weight_matrix(categories: Array, weighting: Weighting) -> Array:
    """The credit for each pair of two or more ascending ``categories``: 1 if equal, 0 if furthest apart."""
    distance = np.abs(np.subtract.outer(categories, categories))
    steps = np.abs(np.subtract.outer(*[np.arange(len(categories))] * 2))
    loss = {"unweighted": steps > 0, "linear": distance, "quadratic": distance**2, "ordinal": steps * (steps + 1)}
    return 1 - loss[weighting] / float(loss[weighting].max())


def category_counts(ratings: Array, categories: Array) -> Array:
    """How many readers chose each category, with axes (case, category), from axes (reader, case)."""
    return (ratings[..., None] == categories).sum(axis=0)


def _error(influence: Array, subjects: Array, *, unbiased: bool = True) -> float:
    n = len(np.unique(subjects))
    return float(np.sqrt((np.bincount(subjects, influence) ** 2).sum() * n / (n - unbiased))) / len(influence)


def cohen_kappa(first: Array, second: Array, weights: Array, subjects: Array) -> Coefficient | None:
    """Two readings of each case, as positions among the categories, with the error of Fleiss, Cohen and Everitt."""
    if (n := len(np.unique(subjects))) < 2:
        return None
    rows, columns = (np.bincount(each, minlength=len(weights)) / len(each) for each in (first, second))
    credit, chance = weights[first, second], float(rows @ weights @ columns)
    if chance > 1 - 1e-12:
        return None
    kappa = (float(credit.mean()) - chance) / (1 - chance)
    influence = (credit - (1 - kappa) * ((weights @ columns)[first] + (rows @ weights)[second])) / (1 - chance)
    error = _error(influence - influence.mean(), subjects, unbiased=False)
    return Coefficient(kappa, error, float(credit.mean()), chance, n)


def _agreeing_pairs(counts: Array, weights: Array) -> Array:
    return (counts * (counts @ weights - 1)).sum(axis=1)


def _pooled(counts: Array, weights: Array, luck: Array, subjects: Array) -> Coefficient | None:
    """Gwet's (2014) common form, in which ``luck`` is the chance agreement of each pair of categories."""
    rated = counts.any(axis=1)
    counts, subjects = counts[rated], subjects[rated]
    raters = counts.sum(axis=1)
    twice, shares = raters > 1, counts / raters[:, None]
    if len(np.unique(subjects[twice])) < 2:
        return None
    by_chance = shares @ luck @ shares.mean(axis=0)
    if (chance := float(by_chance.mean())) > 1 - 1e-12:
        return None
    observed = _agreeing_pairs(counts, weights) / np.maximum(raters * (raters - 1), 1)
    each = (observed - chance) * twice / twice.mean() / (1 - chance)
    value = float(each.mean())
    error = _error(each - value - 2 * (1 - value) * (by_chance - chance) / (1 - chance), subjects)
    return Coefficient(value, error, float(observed[twice].mean()), chance, len(np.unique(subjects)))


def fleiss_kappa(counts: Array, weights: Array, subjects: Array) -> Coefficient | None:
    """From ``category_counts``. Cases may differ in their number of readers."""
    return _pooled(counts, weights, weights, subjects)


def gwet_ac(counts: Array, weights: Array, subjects: Array) -> Coefficient | None:
    """AC2, or AC1 without weights. Unlike kappa, it stays high when nearly all cases share one rating."""
    q = len(weights)
    return _pooled(counts, weights, (1 - np.eye(q)) * weights.sum() / (q * (q - 1)), subjects)


def krippendorff_alpha(counts: Array, weights: Array, subjects: Array) -> Coefficient | None:
    """As Fleiss' kappa, but each rating weighs the same, and small samples are corrected for."""
    n, twice = len(np.unique(subjects[counts.any(axis=1)])), counts.sum(axis=1) > 1
    counts, subjects = counts[twice], subjects[twice]
    if len(np.unique(subjects)) < 2:
        return None
    raters = counts.sum(axis=1)
    shares, excess = counts / raters.mean(), raters / raters.mean() - 1
    by_chance = shares @ weights @ shares.mean(axis=0)
    if (chance := float(by_chance.mean())) > 1 - 1e-12:
        return None
    each = _agreeing_pairs(counts, weights) / (raters.mean() * (raters - 1))
    plain = float(each.mean())
    observed = plain + (1 - plain) / float(raters.sum())
    influence = each - plain * (1 + excess) - 2 * (1 - plain) / (1 - chance) * (by_chance - chance * (1 + excess))
    error = _error(influence / (1 - chance), subjects)
    return Coefficient((observed - chance) / (1 - chance), error, observed, chance, n)
