"""Studies built in memory from a few numbers."""

import pandas as pd

from clinrecon.core.record import CaseRecord, RunRecord
from clinrecon.core.rundir import FAILURE_COLUMNS
from clinrecon.stats.analysis import analyse
from clinrecon.stats.settings import AnalysisSettings
from clinrecon.stats.study import Study


def study_of(rows, *, subjects=None, attributes=None, failures=(), record=None, **settings):
    """``rows`` are dicts of measurements, and ``failures`` are (case, condition, method)."""
    table = pd.DataFrame([{"condition": "", "target": "", "metric": "dice"} | row for row in rows])
    subjects, attributes = subjects or {}, attributes or {}
    cases = [
        CaseRecord(
            name=name,
            subject=subjects.get(name, name),
            code=name,
            subject_code=subjects.get(name, name),
            attributes=attributes.get(name, {}),
        )
        for name in table["case"].unique()
    ]
    failed = pd.DataFrame([(*each, "reconstruct", "", "", "") for each in failures], columns=FAILURE_COLUMNS)
    fields = {"name": "study", "cases": cases, "reference": rows[0]["method"]} | (record or {})
    return Study(RunRecord(**fields), table, failed, AnalysisSettings(**settings))


def rows_of(arms, metric="dice", **labels):
    """Cases '0', '1', ... for each arm's values. ``None`` leaves a value out."""
    return [
        {"case": str(index), "method": method, "metric": metric, "value": float(value)} | labels
        for method, values in arms.items()
        for index, value in enumerate(values)
        if value is not None
    ]


def analysed(arms, metric="dice", **options):
    """The analysis of one metric. The first arm is the reference."""
    return analyse(study_of(rows_of(arms, metric), **options))
