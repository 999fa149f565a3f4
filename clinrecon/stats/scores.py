"""The values of one endpoint, and their reduction to one number per subject."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinrecon.core.volume import Array

_NUMBERED = ("metric", "target", "condition", "method", "case", "slice")


class Endpoint(NamedTuple):
    """What is measured, where, and under which condition. A part that the study lacks is empty."""

    metric: str
    target: str = ""
    stratum: str = ""
    condition: str = ""


@dataclass(frozen=True)
class Sample:
    """Arms on the subjects that have all of them.

    Attributes:
        subjects: Subject codes.
        values: Axes (subject, arm): slices averaged within scans, then scans within subjects.
        cases: Case codes.
        case_values: Axes (case, arm).
        case_subjects: For each case, its position in ``subjects``.
    """

    subjects: Array
    values: Array
    cases: Array
    case_values: Array
    case_subjects: Array

    def __len__(self) -> int:
        return len(self.subjects)

    @property
    def finite(self) -> bool:
        return bool(np.isfinite(self.values).all())

    @property
    def differences(self) -> Array:
        """The first arm minus the second, or the one arm's values. Rounding error counts as no difference."""
        if self.values.shape[1] == 1:
            return self.values[:, 0]
        first, second = self.values.T
        return np.where(np.abs(first - second) <= 1e-13 * np.abs(second), 0, first - second)


def group_means(values: Array, groups: Array) -> Array:
    """The mean of each column of ``values`` within groups numbered from 0."""
    sums = [np.bincount(groups, column) for column in values.T]
    return np.column_stack(sums) / np.bincount(groups)[:, None]


@dataclass(frozen=True)
class Scores:
    """One endpoint's values, with a row per case or slice and a column per method.

    Attributes:
        values: NaN where a method has no value.
        cases: Each row's case code.
        subjects: Each row's subject code.
        failed: Where the method failed on the case. The value there is the metric's worst, or NaN without one.
    """

    methods: tuple[str, ...]
    values: Array
    cases: Array
    subjects: Array
    failed: Array

    @cached_property
    def subject_count(self) -> int:
        return len(self.subjects if self._row_per_subject else np.unique(self.subjects))

    @cached_property
    def _row_per_subject(self) -> bool:
        """Whether the rows are already one per subject and in order, as in most studies."""
        return all((codes[1:] > codes[:-1]).all() for codes in (self.subjects, self.cases))

    @cached_property
    def _failures(self) -> dict[str, tuple[int, int]]:
        unscored = np.isnan(self.values)
        counts = (np.count_nonzero(self.failed & each, axis=0).tolist() for each in (~unscored, unscored))
        return dict(zip(self.methods, zip(*counts, strict=True), strict=True))

    def shared(self, *methods: str) -> Array:
        """Which rows hold every one of ``methods``."""
        return np.logical_and.reduce([~np.isnan(self.values[:, self.methods.index(method)]) for method in methods])

    def sample(self, *methods: str) -> Sample:
        """The rows that hold every one of ``methods``, so that means are over the same scans and slices."""
        values, rows = self.values[:, [self.methods.index(method) for method in methods]], self.shared(*methods)
        if self._row_per_subject:
            values = values[rows]
            return Sample(self.subjects[rows], values, self.cases[rows], values, np.arange(len(values)))
        cases, first, case_of_row = np.unique(self.cases[rows], return_index=True, return_inverse=True)
        subjects, case_subjects = np.unique(self.subjects[rows][first], return_inverse=True)
        case_values = group_means(values[rows], case_of_row)
        return Sample(subjects, group_means(case_values, case_subjects), cases, case_values, case_subjects)

    def failures(self, method: str) -> tuple[int, int]:
        """How many of a method's failed cases were (scored as the worst value, left without a value)."""
        return self._failures[method]

    def subjects_with(self, *methods: str) -> int:
        """How many subjects have a value, or a failure, for any of ``methods``."""
        columns = [self.methods.index(method) for method in methods]
        present = ~np.isnan(self.values[:, columns]) | self.failed[:, columns]
        return len(np.unique(self.subjects[present.any(axis=1)]))


def score_endpoints(rows: pd.DataFrame, methods: Sequence[str], conditions: Sequence[str]) -> dict[Endpoint, Scores]:
    """``Study.rows`` by endpoint. Repeated values are averaged, and a method with none at an endpoint is left out."""
    if rows.empty:
        return {}
    numbered = {name: pd.factorize(rows[name], sort=name not in Endpoint._fields[:2]) for name in _NUMBERED}
    condition, method = (
        pd.Index(order).get_indexer(numbered[name][1])[numbered[name][0]]
        for name, order in (("condition", conditions), ("method", methods))
    )
    (case, codes), (slices, _) = numbered["case"], numbered["slice"]
    about = rows[["subject", "stratum"]].iloc[np.unique(case, return_index=True)[1]]
    stratum, strata = pd.factorize(about["stratum"], sort=True)
    cases, subjects = np.array(codes, str), np.array(about["subject"], str)
    names = [list(each) for each in (numbered["metric"][1], numbered["target"][1], strata, conditions)]
    sizes = list(map(len, names))
    endpoint = np.ravel_multi_index((numbered["metric"][0], numbered["target"][0], stratum[case], condition), sizes)
    value, failed, unit = rows["value"].to_numpy(float), rows["failed"].to_numpy(bool), case * len(rows) + slices
    order, scores = np.argsort(endpoint, kind="stable"), {}
    for at in np.split(order, np.flatnonzero(np.diff(endpoint[order])) + 1):
        units, row = np.unique(unit[at], return_inverse=True)
        cell, given = row * len(methods) + method[at], ~np.isnan(value[at])
        sums, counts, lost = (
            np.bincount(cell, each, len(units) * len(methods)).reshape(len(units), -1)
            for each in (np.where(given, value[at], 0), given, failed[at])
        )
        means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
        if np.isinf(means[counts[:, 0] > 0, 0]).all():  # the reference scored against itself
            counts[:, 0] = 0
        if len(used := np.flatnonzero((counts + lost).any(axis=0))):
            key = Endpoint(*(each[i] for each, i in zip(names, np.unravel_index(endpoint[at[0]], sizes), strict=True)))
            arms, of_row = tuple(methods[column] for column in used.tolist()), units // len(rows)
            scores[key] = Scores(arms, means[:, used], cases[of_row], subjects[of_row], lost[:, used] > 0)
    return scores
