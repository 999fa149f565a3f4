"""From the cases' outcomes to a run's tables and record."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import pandas as pd

from clinrecon.cohorts.case import Case
from clinrecon.core.codes import case_codes
from clinrecon.core.record import REFERENCE, RunRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, MEASUREMENT_COLUMNS
from clinrecon.io.tables import write_table
from clinrecon.measures.measure import WholeArm
from clinrecon.study.context import Context
from clinrecon.study.examiner import Conclusion
from clinrecon.study.outcome import Outcome
from clinrecon.study.protocol import Protocol
from clinrecon.study.provenance import make_record
from clinrecon.study.whole_arm import write_arm_tables


@dataclass(frozen=True, eq=False)
class Result:
    """A finished study. The tables are those of the same names in ``directory``.

    ``complete`` is False if anything failed, or if nothing was left to measure or to read.
    """

    verdict: str
    measurements: pd.DataFrame
    comparisons: pd.DataFrame
    failures: pd.DataFrame
    record: RunRecord
    directory: Path
    html: Path
    pdf: Path
    complete: bool = True


@dataclass(frozen=True, eq=False)
class ShardResult:
    """A finished shard: the names of its cases, and their failures. Only the merged study has tables."""

    cases: list[str]
    failures: pd.DataFrame
    directory: Path


def write_results(context: Context, outcomes: Sequence[Outcome]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Replace the directory's tables and record, and return the measurements and the failures."""
    directory, codes = context.directory, _codes(context.plan.cohort.cases)
    record = make_record(context, outcomes, _conclude(context, outcomes, codes), directory.read_record())
    for path in (directory.comparisons, directory.html, directory.pdf):
        path.unlink(missing_ok=True)  # An earlier verdict must not stand beside new tables, even after a kill.
    write_arm_tables(context, record, {outcome.case.name: outcome.shares for outcome in outcomes})
    measurements, failures = _measurements(record, outcomes), failure_table(context, outcomes)
    write_table(directory.measurements, measurements)
    write_table(directory.failures, failures)
    directory.write_record(record)
    directory.unfinished.unlink()
    return measurements, failures


def is_complete(protocol: Protocol, outcomes: Sequence[Outcome]) -> bool:
    """A study of reading alone, or of whole arms alone, has no values to give for a case."""
    valued = not all(isinstance(measure, WholeArm) for measure in protocol.measures)
    fruitful = any(any(outcome.values.values()) if valued else outcome.images for outcome in outcomes)
    return fruitful and not any(outcome.failures for outcome in outcomes)


def failure_table(context: Context, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    codes, rows = _codes(context.plan.cohort.cases), []
    for outcome in outcomes:
        for *where, cause in map(astuple, dict.fromkeys(outcome.failures)):
            rows.append((outcome.case.name, *where, codes[outcome.case.name], cause))
    return pd.DataFrame(rows, columns=FAILURE_COLUMNS)


def _codes(cases: Sequence[Case]) -> dict[str, str]:
    codes = case_codes([(case.name, case.subject) for case in cases])
    return {case.name: code for case, (code, _) in zip(cases, codes, strict=True)}


def _conclude(context: Context, outcomes: Sequence[Outcome], codes: dict[str, str]) -> Conclusion:
    """Add the values that need the whole cohort to the outcomes."""
    if (examiner := context.plan.examiner) is None:
        return Conclusion({}, {}, [])
    with context.timed("measure"):
        conclusion = examiner.conclude([outcome.findings for outcome in outcomes if outcome.findings], codes)
    for outcome in outcomes:
        for arm, values in outcome.values.items():
            values += conclusion.values.get((outcome.case.name, arm), [])
        for name in () if outcome.findings else examiner.files:  # An earlier run's would belie the failure.
            (context.directory.case(outcome.case.name) / name).unlink(missing_ok=True)
    return conclusion


def _measurements(record: RunRecord, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """The reference arm's values appear under every condition."""
    rows = [
        (case.subject, case.name, condition, method, v.target, v.metric, v.value, case.code, v.note)
        for case, outcome in zip(record.cases, outcomes, strict=True)
        for condition in record.conditions
        for method in record.methods
        for v in outcome.values.get(("" if method == REFERENCE else condition, method), [])
    ]
    return pd.DataFrame(rows, columns=MEASUREMENT_COLUMNS)
