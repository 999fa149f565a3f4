"""A run's tables, arranged for analysis under case codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd

from clinrecon.core.metrics import Metric
from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.core.record import REFERENCE, RunRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, RunDirectory
from clinrecon.io.tables import read_table
from clinrecon.stats.check import check_analysis
from clinrecon.stats.measurements import NAMES, read_measurements
from clinrecon.stats.scores import Endpoint, Scores, score_endpoints
from clinrecon.stats.settings import AnalysisSettings, stratum_of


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
        table = read_measurements(run, record)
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
        given = self.measurements.reindex(columns=[*NAMES, "slice", "note", "value"], fill_value="")
        given.attrs = {}
        lost = pd.DataFrame(self._lost(given), columns=[*NAMES, "value"]).assign(slice="", note="")
        rows = pd.concat([given.assign(failed=False), lost.assign(failed=True)][: 1 + bool(len(lost))])
        cases, (at, names) = self.record.cases, pd.factorize(rows["case"])
        about = pd.DataFrame.from_dict(
            {case.name: (case.subject_code, stratum_of(case.attributes), case.code) for case in cases},
            orient="index",
            columns=["subject", "stratum", "case"],
        ).loc[names]
        return rows.reset_index(drop=True).assign(**{name: about[name].array[at] for name in about.columns})

    def _lost(self, given: pd.DataFrame) -> Iterator[tuple[str, str, str, str, str, float]]:
        """What a method that failed would have been measured on, at the metric's worst value or else NaN."""
        failures = self.failures[~self.failures["method"].isin(["", self.record.reference])]
        if failures.empty:
            return
        present = set(given.loc[given["case"].isin(failures["case"]), list(NAMES)].itertuples(False, None))
        in_case = {(case, target, metric) for case, _, _, target, metric in present}
        everywhere = list(given[["target", "metric"]].drop_duplicates().itertuples(False, None))
        for case, where, method in dict.fromkeys(failures[list(NAMES[:3])].itertuples(False, None)):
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
        return score_endpoints(self.rows, self.methods, self.conditions)

    def withheld(self, endpoint: Endpoint, *methods: str) -> str:
        """Why no verdict may rest on these arms at this endpoint; empty if one may."""
        record = self.record
        stages = [record.cohort, record.conditions.get(endpoint.condition), *map(record.methods.get, methods)]
        if endpoint.target in record.regions:
            stages.append(record.segmenter)
        return " ".join(dict.fromkeys(stage.withheld for stage in stages if stage and stage.withheld))
