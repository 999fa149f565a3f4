"""The values of one endpoint, and their reduction to one number per subject."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinrecon.core.volume import Array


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
        return len(np.unique(self.subjects))

    @cached_property
    def _row_per_subject(self) -> bool:
        """Whether the rows are already one per subject and in order, as in most studies."""
        return all((codes[1:] > codes[:-1]).all() for codes in (self.subjects, self.cases))

    def sample(self, *methods: str) -> Sample:
        """The rows that hold every one of ``methods``, so that means are over the same scans and slices."""
        values = self.values[:, [self.methods.index(method) for method in methods]]
        rows = ~np.isnan(values).any(axis=1)
        if self._row_per_subject:
            values = values[rows]
            return Sample(self.subjects[rows], values, self.cases[rows], values, np.arange(len(values)))
        cases, first, case_of_row = np.unique(self.cases[rows], return_index=True, return_inverse=True)
        subjects, case_subjects = np.unique(self.subjects[rows][first], return_inverse=True)
        case_values = group_means(values[rows], case_of_row)
        return Sample(subjects, group_means(case_values, case_subjects), cases, case_values, case_subjects)

    def failures(self, method: str) -> tuple[int, int]:
        """How many of a method's failed cases were (scored as the worst value, left without a value)."""
        column = self.methods.index(method)
        unscored = np.isnan(self.values[self.failed[:, column], column])
        return int((~unscored).sum()), int(unscored.sum())

    def subjects_with(self, *methods: str) -> int:
        """How many subjects have a value, or a failure, for any of ``methods``."""
        columns = [self.methods.index(method) for method in methods]
        present = ~np.isnan(self.values[:, columns]) | self.failed[:, columns]
        return len(np.unique(self.subjects[present.any(axis=1)]))
