"""``clinrecon run``: the whole study."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
from filelock import FileLock, Timeout

from clinrecon.core.errors import InputError
from clinrecon.core.progress import progress_bar
from clinrecon.core.record import REFERENCE, RunRecord
from clinrecon.core.rundir import FAILURE_COLUMNS, MEASUREMENT_COLUMNS, RunDirectory, folder_name
from clinrecon.io.tables import write_table
from clinrecon.report.build import write_report
from clinrecon.study.context import Context
from clinrecon.study.execute import Outcome, conclude, execute
from clinrecon.study.plan import make_plan
from clinrecon.study.protocol import ProtocolSource, load_protocol
from clinrecon.study.provenance import make_record
from clinrecon.study.whole_arm import write_arm_tables


@dataclass(frozen=True, eq=False)
class Result:
    """A finished study. The tables are those of the same names in ``directory``."""

    verdict: str
    measurements: pd.DataFrame
    comparisons: pd.DataFrame
    failures: pd.DataFrame
    record: RunRecord
    directory: Path
    html: Path
    pdf: Path


def run(
    protocol: ProtocolSource,
    *,
    data: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    overrides: Sequence[str] = (),
    progress: bool = False,
) -> Result:
    """Run a study, computing only what ``out`` does not already hold. Failed cases are listed, not raised.

    Args:
        protocol: A protocol file, a bundled name, or a mapping with a protocol's content.
        data: A cohort's folder or manifest, in place of the protocol's cohort.
        out: The run directory; by default ``reports/<name>``.
        overrides: ``a.b=value`` changes to the protocol.
        progress: Show a progress bar.

    Raises:
        InputError: If the protocol, the cohort or the weights are wrong. Nothing has then been computed.
    """
    settings = load_protocol(protocol, data=data, overrides=overrides)
    for line in (line for measure in settings.measures for line in measure.forecast() if progress):
        print(line, file=sys.stderr)
    plan = make_plan(settings)
    cases = plan.cohort.cases
    directory = RunDirectory(Path(out) if out is not None else Path("reports", folder_name(settings.name)))
    with _occupied(directory, settings.name) as earlier:
        plan.prepare(directory.root, progress=progress)
        context, outcomes = Context(plan, directory), []
        with progress_bar(f"{len(cases)} cases", len(cases) * len(plan.arms), shown=progress) as bar:
            for start in range(0, len(cases), settings.cases_at_once):
                outcomes += execute(context, cases[start : start + settings.cases_at_once], bar.advance)
        record = make_record(context, outcomes, conclude(context, outcomes), earlier)
        write_arm_tables(context, record, {outcome.case.name: outcome.shares for outcome in outcomes})
        measurements, failures = _tables(record, outcomes)
        write_table(directory.measurements, measurements)
        write_table(directory.failures, failures)
        directory.write_record(record)
        directory.unfinished.unlink()
        report = write_report(directory.root, settings.analysis, templates=settings.templates)
    tables = (measurements, report.comparisons, failures)
    return Result(report.verdict, *tables, directory.read_record(), directory.root, report.html, report.pdf)


@contextmanager
def _occupied(directory: RunDirectory, name: str) -> Iterator[RunRecord]:
    """Hold the directory against other runs, and yield its record so far."""
    directory.claim("run")
    directory.root.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(directory.root / ".lock", blocking=False).acquire()
    except Timeout:
        raise InputError("another run is using this folder", "Wait, or choose another --out.", directory.root) from None
    with lock:
        directory.unfinished.touch()
        if not directory.record.exists():
            directory.write_record(RunRecord(name=name))
        yield directory.read_record()


def _tables(record: RunRecord, outcomes: Sequence[Outcome]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measurements, with the reference arm's under every condition, and the failures."""
    rows, failures = [], []
    for case, outcome in zip(record.cases, outcomes, strict=True):
        for condition in record.conditions:
            for method in record.methods:
                values = outcome.values.get(("" if method == REFERENCE else condition, method), [])
                rows += [
                    (
                        case.subject,
                        case.name,
                        condition,
                        method,
                        v.target,
                        v.metric,
                        v.value,
                        case.code,
                        v.note,
                    )
                    for v in values
                ]
        for failure in dict.fromkeys(outcome.failures):
            *where, cause = astuple(failure)
            failures.append((case.name, *where, case.code, cause))
    return pd.DataFrame(rows, columns=MEASUREMENT_COLUMNS), pd.DataFrame(failures, columns=FAILURE_COLUMNS)
