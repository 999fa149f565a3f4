"""Distances between the features of two arms' slices, with standard errors that treat the subject as the unit.

FID is biased upwards in a finite sample, and more so in a bootstrap sample, which repeats subjects. Percentiles of the
bootstrap therefore lie too high, and only its spread is used: an interval is for the FID that a study of this size
would give on average. KID has no such bias, and its interval is for the population's value.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import eigh, svdvals
from scipy.special import stdtr, stdtrit

from clinrecon.core.volume import Array
from clinrecon.stats.multiplicity import adjust
from clinrecon.stats.settings import AnalysisSettings

RESAMPLES = 200
FEWEST_SUBJECTS = 3

_RESAMPLED_SLICES = 512
_FEWEST_RESAMPLED = 8
_SUBJECTS_AT_ONCE = 64

Features = Sequence[Array]
"""For each subject, an array with axes (slice, feature)."""


@dataclass(frozen=True)
class Distances:
    """One arm's distances from the reference. Arms on the same subjects have the same resamples.

    Attributes:
        drawn: The subjects in each bootstrap sample. A large study draws fewer than it has.
        fid_resampled: The FID of each bootstrap sample.
        kid_left_out: The KID without each subject in turn.
    """

    subjects: int
    slices: int
    drawn: int
    fid: float
    kid: float
    fid_resampled: list[float]
    kid_left_out: list[float]


def frechet_distance(first: Features, second: Features, copies: Array | None = None) -> float:
    """Between Gaussians with the pooled slices' means and sample covariances. ``copies`` repeats subjects."""
    copies = np.ones(len(first)) if copies is None else copies
    (mean, root), (other_mean, other_root) = _moments(first, copies), _moments(second, copies)
    spread = np.square(root).sum() + np.square(other_root).sum() - 2 * svdvals(root @ other_root.T).sum()
    return float(np.square(mean - other_mean).sum() + max(spread, 0))


def _moments(features: Features, copies: Array) -> tuple[Array, Array]:
    """The mean, and a matrix R with R'R the covariance and no more rows than there are slices or features."""
    present = [(each, count) for each, count in zip(features, copies, strict=True) if count]
    total = sum(len(each) * count for each, count in present)
    mean = np.asarray(sum(each.sum(axis=0, dtype=float) * count for each, count in present)) / total
    blocks = (
        np.concatenate([(each - mean) * np.sqrt(count / max(total - 1, 1)) for each, count in present[at]])
        for at in _batches(len(present))
    )
    if sum(len(each) for each, _ in present) <= len(mean):
        return mean, np.concatenate(list(blocks))
    values, vectors = eigh(sum(block.T @ block for block in blocks))
    return mean, np.sqrt(values.clip(0))[:, None] * vectors.T


def _batches(count: int) -> list[slice]:
    return [slice(start, start + _SUBJECTS_AT_ONCE) for start in range(0, count, _SUBJECTS_AT_ONCE)]


def _kernel_means(first: Features, second: Features) -> Array:
    """The cubic kernel's mean over the slices of each pair of subjects, with axes (subject, subject)."""
    means = np.empty((len(first), len(second)))
    for rows, columns in ((a, b) for a in _batches(len(first)) for b in _batches(len(second))):
        x, y = (np.concatenate(list(each), dtype=float) for each in (first[rows], second[columns]))
        kernel = (x @ y.T / x.shape[1] + 1) ** 3
        for subjects in (first[rows], second[columns]):
            sizes = np.array(list(map(len, subjects)))
            kernel = (np.add.reduceat(kernel, sizes.cumsum() - sizes) / sizes[:, None]).T
        means[rows, columns] = kernel
    return means


def measure_distances(arm: Features, reference: Features) -> Distances:
    """FID and KID between two arms on the same subjects and slices."""
    n, slices = len(arm), sum(map(len, arm))
    drawn = min(n, max(_FEWEST_RESAMPLED, _RESAMPLED_SLICES * n // slices))
    across = _kernel_means(arm, reference)
    discrepancy = _kernel_means(arm, arm) + _kernel_means(reference, reference) - across - across.T
    np.fill_diagonal(discrepancy, 0)  # Slices of one subject are alike, which would bias the estimate.
    kid = float(discrepancy.sum() / (n * (n - 1))) if n > 1 else np.nan
    resampled: list[float] = []
    left_out: list[float] = []
    if n >= FEWEST_SUBJECTS:
        draws = np.random.default_rng(0).integers(n, size=(RESAMPLES, drawn))
        unique, order = np.unique(np.sort(draws), axis=0, return_inverse=True)
        values = np.array([frechet_distance(arm, reference, np.bincount(each, minlength=n)) for each in unique])
        resampled = values[order].tolist()
        left_out = ((discrepancy.sum() - 2 * discrepancy.sum(axis=0)) / ((n - 1) * (n - 2))).tolist()
    return Distances(n, slices, drawn, frechet_distance(arm, reference), kid, resampled, left_out)


def summarise(arms: Mapping[str, Distances]) -> Iterator[dict[str, Any]]:
    """A row for each arm's FID and KID, and for each later arm's difference from each earlier one, ``against``."""
    like = next(iter(arms.values()))
    n, pairs = like.subjects, [(name, "") for name in arms] + [pair[::-1] for pair in combinations(arms, 2)]
    values = {
        "fid": {name: np.array([each.fid, *each.fid_resampled]) for name, each in arms.items()},
        "kid": {name: np.array([each.kid, *each.kid_left_out]) for name, each in arms.items()},
    }
    for metric, by_arm in values.items():
        for method, against in pairs:
            estimate, *replicates = by_arm[method] - by_arm.get(against, 0)
            factor = n - 1 if metric == "kid" else like.drawn / max(n - 1, 1)
            error = float(np.sqrt(factor * np.var(replicates))) if replicates else np.nan
            names = {"method": method, "against": against, "metric": metric}
            yield names | {"n": n, "slices": like.slices, "estimate": float(estimate), "standard_error": error}


def with_inference(rows: pd.DataFrame, settings: AnalysisSettings) -> pd.DataFrame:
    """``summarise``'s rows with Student intervals, and for differences p-values adjusted within each metric."""
    estimate, error, freedom = (rows[name].to_numpy(float) for name in ("estimate", "standard_error", "n"))
    half, difference = stdtrit(freedom - 1, 1 - settings.alpha / 2) * error, (rows["against"] != "").to_numpy()
    low, high = estimate - half, estimate + half
    positive = ~difference & (rows["metric"] == "fid").to_numpy() & (estimate > 1e-6)
    factor = np.exp(half[positive] / estimate[positive])  # On the scale of logarithms, an FID stays above zero.
    low[positive], high[positive] = estimate[positive] / factor, estimate[positive] * factor
    tested, (p, adjusted) = difference & (error > 0), np.full((2, len(rows)), np.nan)
    p[tested] = 2 * stdtr(freedom[tested] - 1, -np.abs(estimate[tested] / error[tested]))
    for metric in rows["metric"].unique():
        family = tested & (rows["metric"] == metric).to_numpy()
        adjusted[family] = adjust(p[family].tolist(), settings.correction)
    return rows.assign(ci_level=1 - settings.alpha, ci_low=low, ci_high=high, p=p, p_adjusted=adjusted)
