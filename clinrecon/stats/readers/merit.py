"""Figures of merit for each reader, with the jackknife over subjects in closed form.

Ratings have axes (reader, case), with NaN where a reader gave none. ``subjects`` numbers each case's subject from 0.
A subject weighs the same however many scans it has, and leaves the jackknife with all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinrecon.core.volume import Array
from clinrecon.stats.readers.orh import Panel


def subject_sums(values: Array, subjects: Array) -> Array:
    """The sum over each subject's cases, with axes (reader, subject)."""
    return np.stack([np.bincount(subjects, row) for row in values])


def case_weights(present: Array, subjects: Array) -> Array:
    """For each reader, weights that add up to 1 over each subject's cases that are ``present``."""
    return present / np.maximum(subject_sums(present, subjects), 1)[:, subjects]


def subject_means(ratings: Array, subjects: Array) -> Array:
    """Axes (reader, subject), with NaN where the reader rated none of the subject's cases."""
    counts = subject_sums(~np.isnan(ratings), subjects)
    return subject_sums(np.nan_to_num(ratings), subjects) / np.where(counts > 0, counts, np.nan)


def mean_rating(ratings: Array, subjects: Array) -> Panel:
    """Each reader's mean over subjects, of whom every reader must have rated two."""
    means = subject_means(ratings, subjects)
    rated, means = ~np.isnan(means), np.nan_to_num(means)
    total, n = means.sum(axis=1, keepdims=True), rated.sum(axis=1, keepdims=True)
    return Panel.jackknife((total / n)[:, 0], (total - means) / (n - rated))


def level_shares(ratings: Array, subjects: Array, levels: Sequence[float]) -> Array:
    """The share of the ratings at each of ``levels``, as a mean over subjects and then over readers."""
    weights = case_weights(~np.isnan(ratings), subjects)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1)
    return np.array([weights[ratings == level].sum() for level in levels]) / max(weights.sum(), 1)


def _below(keys: Array, weights: Array) -> Array:
    """For each whole-number key from 0, the weight of all lower keys and half that of equal ones."""
    at = np.bincount(keys, weights)
    return (np.cumsum(at) - at / 2)[keys]


@dataclass(frozen=True, eq=False)
class Placements:
    """What each subject adds to each reader's empirical AUC. Ties count half.

    Attributes:
        member: Axes (class, reader, subject), diseased first: 1 where the subject has a rated case of the class.
        wins: The same axes: the pairs that the subject's cases of the class take part in and that are ranked rightly.
        own: Axes (reader, subject): the rightly ranked pairs that lie within one subject.
    """

    member: Array
    wins: Array
    own: Array

    @classmethod
    def of(cls, ratings: Array, truth: Array, subjects: Array) -> "Placements":
        """``truth`` is 1 or 0 for each case. Every reader must have rated two subjects of each class."""
        diseased, normal = (case_weights(~np.isnan(ratings) & (truth == each), subjects) for each in (1, 0))
        wins, own = np.zeros((2, *ratings.shape)), np.zeros(ratings.shape)
        mixed = bool((subject_sums(diseased, subjects) * subject_sums(normal, subjects)).any())
        for reader, (row, ill, well) in enumerate(zip(ratings, diseased, normal, strict=True)):
            ranks = np.unique(row, return_inverse=True)[1]
            wins[:, reader] = ill * _below(ranks, well), well * (ill.sum() - _below(ranks, ill))
            if mixed:
                nested = np.unique(subjects * len(row) + ranks, return_inverse=True)[1]
                earlier = _below(subjects, well) - np.bincount(subjects, well)[subjects] / 2
                own[reader] = ill * (_below(nested, well) - earlier)
        member = np.stack([subject_sums(each, subjects).round() for each in (diseased, normal)])
        return cls(member, np.stack([subject_sums(each, subjects) for each in wins]), subject_sums(own, subjects))

    @property
    def counts(self) -> Array:
        """The subjects of each class, with axes (class, reader, 1)."""
        return self.member.sum(axis=2, keepdims=True)

    @property
    def areas(self) -> Array:
        return self.wins[0].sum(axis=1) / self.counts.prod(axis=0)[:, 0]

    def jackknife(self) -> Panel:
        left = self.wins[0].sum(axis=1, keepdims=True) - self.wins.sum(axis=0) + self.own
        return Panel.jackknife(self.areas, left / (self.counts - self.member).prod(axis=0))

    def delong(self) -> Panel:
        """The AUCs with DeLong's covariance in place of the jackknife's."""
        n = self.counts
        centred = self.wins / n[::-1] - self.member * self.areas[:, None]
        return Panel(self.areas, (centred / np.sqrt(n * (n - 1))).sum(axis=0))


def roc_curve(ratings: Array, truth: Array, subjects: Array) -> Array:
    """One reader's empirical curve from (0, 0) to (1, 1), with axes (point, [1 - specificity, sensitivity])."""
    ranks = np.unique(-ratings, return_inverse=True)[1]
    weights = (case_weights(~np.isnan(ratings[None]) & (truth == each), subjects)[0] for each in (0, 1))
    return np.column_stack([np.append(0, np.cumsum(np.bincount(ranks, each)) / each.sum()) for each in weights])


def mean_curve(curves: list[Array]) -> Array:
    """The readers' curves averaged along lines of slope -1, which keeps the mean of their areas."""
    along = np.unique(np.concatenate([curve.sum(axis=1) for curve in curves]))
    height = np.mean([np.interp(along, curve.sum(axis=1), curve[:, 1]) for curve in curves], axis=0)
    return np.column_stack([along - height, height])
