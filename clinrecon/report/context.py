"""What every section is given, and the names that they share."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrecon.core.record import RunRecord
from clinrecon.core.rundir import RunDirectory
from clinrecon.report.model import Cell
from clinrecon.report.wording import DOT, NONE, estimate_and_interval, percent
from clinrecon.stats.analysis import Analysis
from clinrecon.stats.comparison import Comparison
from clinrecon.stats.readers.analysis import ReaderResults
from clinrecon.stats.scores import Endpoint
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study


@dataclass(frozen=True, eq=False)
class Context:
    run: RunDirectory
    analysis: Analysis
    readers: ReaderResults | None = None

    @property
    def study(self) -> Study:
        return self.analysis.study

    @property
    def record(self) -> RunRecord:
        return self.study.record

    @property
    def settings(self) -> AnalysisSettings:
        return self.study.settings

    @property
    def for_reading(self) -> bool:
        """Whether the study consists of reading alone."""
        return self.study.measurements.empty and self.record.protocol.get("reader_study") is not None

    @property
    def ci(self) -> str:
        """Such as '95% CI'."""
        return f"{percent(1 - self.settings.alpha)} CI"

    @cached_property
    def leading(self) -> Comparison | None:
        """The primary comparison, or the only one that there is on the endpoint in focus."""
        rows = self.analysis.focused
        return self.analysis.primary or (rows[0] if len(rows) == 1 else None)

    @cached_property
    def decimals(self) -> dict[str, int]:
        """By metric: the catalogue's decimals, or more where the values are too small for them."""
        sizes = self.study.rows["value"].abs().replace([0, np.inf], np.nan).groupby(self.study.rows["metric"]).max()
        needed = {name: 1 - math.floor(math.log10(size)) for name, size in sizes.dropna().items()}
        return {name: max(each.decimals, needed.get(name, 0)) for name, each in self.study.metrics.items()}

    @cached_property
    def strata(self) -> list[str]:
        return list(self.study.rows["stratum"].unique())

    def unit(self, metric: str) -> str:
        """With a leading space, ready to follow a number."""
        return f" {unit}" if (unit := self.study.metrics[metric].unit) else ""

    def quantity(self, metric: str) -> str:
        """Such as 'HD95 (mm)'."""
        entry = self.study.metrics[metric]
        return f"{entry.label} ({entry.unit})" if entry.unit else entry.label

    def part(self, endpoint: Endpoint) -> str:
        """Such as 'WT' or 'LV, stress'."""
        return ", ".join(filter(None, [endpoint.target if endpoint.target != "image" else "", self._stratum(endpoint)]))

    def _stratum(self, endpoint: Endpoint) -> str:
        """A study's only stratum goes without saying."""
        return (endpoint.stratum or "state unknown") if len(self.strata) > 1 else ""

    def endpoint(self, endpoint: Endpoint, *, unit: bool = False) -> str:
        """Such as 'WT Dice' or 'LV Defect size (stress)'."""
        metric = self.quantity(endpoint.metric) if unit else self.study.metrics[endpoint.metric].label
        if stratum := self._stratum(endpoint):
            metric += f", {stratum}" if unit else f" ({stratum})"
        return f"{endpoint.target if endpoint.target != 'image' else ''} {metric}".strip()

    def arm(self, condition: str, method: str, joint: str = DOT) -> str:
        """Such as 'G1D30 . swinmr'. A study's only condition goes without saying."""
        several = len(self.study.conditions) > 1 and method != self.record.reference
        return f"{condition}{joint}{method}" if several and condition and self.study.on_trial(method) else method

    def subject_of(self, row: Comparison) -> str:
        """Such as 'swinmr at G1D30', for a sentence."""
        named = row.condition and (len(self.study.conditions) > 1 or self.record.modality)
        return f"{row.method} at {row.condition}" if named else row.method

    def contrast(self, row: Comparison) -> str:
        """The arm, and what it is compared with unless that is the reference or a threshold."""
        usual = row.reference == self.record.reference or row.threshold is not None
        return self.arm(row.condition, row.method) + ("" if usual else f" vs {row.reference}")

    def effect(self, row: Comparison, *, at_margin: bool = False) -> tuple[str, str]:
        """As ``wording.estimate_and_interval``, with the metric's decimals."""
        return estimate_and_interval(row, self.decimals[row.metric], at_margin=at_margin)

    def effect_text(self, row: Comparison, *, at_margin: bool = False) -> str:
        estimate, ends = self.effect(row, at_margin=at_margin)
        return estimate if ends == NONE else f"{estimate} ({ends})"

    def effect_cell(self, row: Comparison, *, at_margin: bool = False) -> Cell:
        return Cell(self.effect_text(row, at_margin=at_margin), order=row.estimate)
