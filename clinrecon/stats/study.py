"""A run's tables, arranged for analysis under case codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from clinrecon.core.errors import InputError
from clinrecon.core.metrics import Metric
from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.core.record import REFERENCE, RunRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, RunDirectory
from clinrecon.io.tables import locate, read_table, require_column, to_numbers
from clinrecon.stats.check import check_analysis
from clinrecon.stats.scores import Endpoint, Scores
from clinrecon.stats.settings import AnalysisSettings, stratum_of

_NAMES = ("case", "condition", "method", "target", "metric")


@dataclass(frozen=True, eq=False)
class Study:
    """Measurements with the record of their run, and the settings to analyse them by.

    Attributes:
        measurements: Text columns ``case, condition, method, target, metric``, a float ``value``, and
            optionally ``slice`` and ``note``.
        failures: As in ``failures.csv``.
    """

    record: RunRecord
    measurements: pd.DataFrame
    failures: pd.DataFrame
    settings: AnalysisSettings

    @classmethod
    def read(cls, run: RunDirectory, record: RunRecord, settings: AnalysisSettings) -> Self:
        table = read_table(run.measurements, expect=["subject"])
        for name in _NAMES:
            require_column(table, name)
        unknown = table.index[~table["case"].isin([case.name for case in record.cases])]
        if len(unknown):
            fix = "Run the study again, or give an edited table to 'clinrecon stats'."
            raise InputError("the case is not in run.json", fix, locate(table, unknown[0]))
        table["value"] = to_numbers(table, require_column(table, "value"), decimal=".")
        failures = read_table(run.failures, expect=["case"]) if run.failures.exists() else pd.DataFrame()
        return cls(record, table, failures.reindex(columns=FAILURE_COLUMNS, fill_value=""), settings)

    @cached_property
    def methods(self) -> list[str]:
        """The reference first, then the others in the study's order."""
        named = [*self.record.methods, *self.measurements["method"].unique()]
        return list(dict.fromkeys([self.record.reference, *named]))

    @cached_property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys([*self.record.conditions, *self.measurements["condition"].unique()]))

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {name: self.settings.metric(name) for name in self.measurements["metric"].unique()}

    def arm(self, name: str) -> str:
        """The method that the settings mean by ``name``: 'reference' stands for the reference arm."""
        return self.record.reference if name == REFERENCE and name not in self.methods else name

    def on_trial(self, method: str) -> bool:
        return method not in self.record.methods or self.record.methods[method].on_trial

    def measured(self, metric: str) -> str:
        """``metric``, or agreement with the reference arm where that stands in for it."""
        stands_in = metric not in self.metrics and metric + AGREEMENT in self.metrics
        return metric + AGREEMENT if stands_in else metric

    def check(self, where: str | PathLike[str] = "") -> None:
        """Refuse settings that do not fit this study. What only a failure left unmeasured still fits."""
        if self.measurements.empty:
            return
        found = self.measurements.groupby("metric", sort=False)["target"].unique()
        targets = {str(metric): list(each) for metric, each in found.items()}
        declared = [*self.record.channels, *self.record.regions]
        unmeasured = [name for name in self.record.definitions if self.measured(name) not in targets]
        targets |= dict.fromkeys(unmeasured, declared)
        if len(self.failures) and (primary := self.settings.primary) and primary.target in declared:
            targets.get(self.measured(primary.metric), []).append(primary.target)
        check_analysis(
            self.settings,
            conditions=self.conditions,
            methods=self.methods,
            metrics=list(targets),
            targets=targets,
            attributes=[case.attributes for case in self.record.cases if not case.excluded],
            reference=self.record.reference,
            own_table=not self.record.modality,
            where=where,
        )

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The measurements under codes, with a row flagged ``failed`` for each value that a failure cost."""
        given = self.measurements.reindex(columns=[*_NAMES, "slice", "note", "value"], fill_value="")
        given.attrs = {}
        lost = pd.DataFrame(self._lost(given), columns=[*_NAMES, "value"]).assign(slice="", note="")
        rows = pd.concat([given.assign(failed=False), lost.assign(failed=True)][: 1 + bool(len(lost))])
        cases = self.record.cases
        return rows.assign(
            subject=rows["case"].map({case.name: case.subject_code for case in cases}),
            stratum=rows["case"].map({case.name: stratum_of(case.attributes) for case in cases}),
            case=rows["case"].map({case.name: case.code for case in cases}),
        ).reset_index(drop=True)

    def _lost(self, given: pd.DataFrame) -> Iterator[tuple[str, str, str, str, str, float]]:
        """What a method that failed would have been measured on, at the metric's worst value or else NaN."""
        failures = self.failures[~self.failures["method"].isin(["", self.record.reference])]
        if failures.empty:
            return
        present = set(given.loc[given["case"].isin(failures["case"]), list(_NAMES)].itertuples(False, None))
        in_case = {(case, target, metric) for case, _, _, target, metric in present}
        everywhere = list(given[["target", "metric"]].drop_duplicates().itertuples(False, None))
        for case, where, method in dict.fromkeys(failures[list(_NAMES[:3])].itertuples(False, None)):
            for target, name in everywhere:
                metric, plain = self.metrics[name], name.removesuffix(AGREEMENT)
                labelled = plain != name and (case, target, plain) in in_case
                if (case, target, name) in in_case or (metric.against_reference and not labelled):
                    worst = np.nan if metric.worst is None else metric.worst
                    for condition in [where] if where else self.conditions:
                        if (case, condition, method, target, name) not in present:
                            yield case, condition, method, target, name, worst

    @cached_property
    def scores(self) -> dict[Endpoint, Scores]:
        """Every endpoint, ordered by metric, target, stratum and condition as the study lists them."""
        rows = self.rows
        orders = [list(self.metrics), list(rows["target"].unique()), sorted(rows["stratum"].unique())]
        orders.append(self.conditions)
        groups = cast(dict[Any, Any], rows.groupby(list(Endpoint._fields), sort=False).indices)
        unit = rows.groupby(["case", "slice"]).ngroup().to_numpy()
        method = pd.Index(self.methods).get_indexer(pd.Index(rows["method"]))
        value, failed = rows["value"].to_numpy(float), rows["failed"].to_numpy(bool)
        cases, subjects = rows["case"].to_numpy(object), rows["subject"].to_numpy(object)
        scores = {}
        for key in sorted(groups, key=lambda key: list(map(list.index, orders, key))):
            at = groups[key]
            _, first, row = np.unique(unit[at], return_index=True, return_inverse=True)
            sums, counts, lost = np.zeros((3, len(first), len(self.methods)))
            np.add.at(sums, (row, method[at]), np.where(np.isnan(value[at]), 0, value[at]))
            np.add.at(counts, (row, method[at]), ~np.isnan(value[at]))
            np.add.at(lost, (row, method[at]), failed[at])
            means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
            if np.isinf(means[counts[:, 0] > 0, 0]).all():  # the reference scored against itself
                counts[:, 0] = 0
            used = np.flatnonzero((counts + lost).any(axis=0))
            names = tuple(self.methods[column] for column in used)
            codes = cases[at][first].astype(str), subjects[at][first].astype(str)
            if names:
                scores[Endpoint(*key)] = Scores(names, means[:, used], *codes, lost[:, used] > 0)
        return scores

    def withheld(self, endpoint: Endpoint, *methods: str) -> str:
        """Why no verdict may rest on these arms at this endpoint; empty if one may."""
        record = self.record
        stages = [record.cohort, record.conditions.get(endpoint.condition), *map(record.methods.get, methods)]
        if endpoint.target in record.regions:
            stages.append(record.segmenter)
        return " ".join(dict.fromkeys(stage.withheld for stage in stages if stage and stage.withheld))
