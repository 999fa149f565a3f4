"""Taking cases through every arm, so that one failure costs only what depends on it."""

import errno
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from clinrecon.cohorts.case import Case
from clinrecon.core.codes import case_codes
from clinrecon.core.errors import InputError
from clinrecon.core.metrics import known_metric
from clinrecon.core.record import REFERENCE
from clinrecon.measures import Measure, Value
from clinrecon.measures.measure import Probe, WholeArm
from clinrecon.study.arm import ArmWork, Summary
from clinrecon.study.context import Context
from clinrecon.study.examination import Examination
from clinrecon.study.examiner import ArmName, Conclusion, Findings
from clinrecon.study.parts import Arm
from clinrecon.study.probing import Probing
from clinrecon.study.scan import Scan, Screening
from clinrecon.study.whole_arm import pool_of


@dataclass(frozen=True)
class Failure:
    """``error`` is the whole message, and ``cause`` the part that cannot identify a patient."""

    condition: str
    method: str
    stage: str
    error: str
    cause: str


@dataclass
class Outcome:
    """All that remains of a case once its images are released."""

    case: Case
    digest: str = ""
    screening: Screening = field(default_factory=Screening)
    values: dict[ArmName, list[Value]] = field(default_factory=dict)
    images: dict[ArmName, Summary] = field(default_factory=dict)
    segmentations: list[Summary] = field(default_factory=list)
    findings: Findings | None = None
    shares: dict[tuple[str, ArmName], str] = field(default_factory=dict)
    """By table and arm, the store's key of what the case adds to a measure of the whole arm."""
    failures: list[Failure] = field(default_factory=list)

    @contextmanager
    def attempt(self, stage: str, arm: ArmName = ("", "")) -> Iterator[None]:
        """Record an error in the block as a failure. A full disk is no fault of the case, and stops the run."""
        try:
            yield
        except InputError as error:
            self.failures.append(Failure(*arm, stage, str(error), error.cause))
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
                raise
            kind = type(error).__name__
            self.failures.append(Failure(*arm, stage, f"{kind}: {error}", f"an unexpected {kind} was raised"))


def execute(context: Context, cases: Sequence[Case], advance: Callable[[int], None]) -> list[Outcome]:
    """Work through cases that are in memory together, arm by arm. ``advance`` hears of each case's arms."""
    outcomes = [Outcome(case) for case in cases]
    scans = {}
    for outcome in outcomes:
        with outcome.attempt("load"):
            scan = Scan(context, outcome.case)
            outcome.digest, outcome.screening = scan.digest, scan.screen()
            if not outcome.screening.excluded:
                scans[outcome.case.name] = scan
    references: dict[str, ArmWork] = {}
    examinations: dict[str, Examination] = {}
    probes = [measure for measure in context.plan.protocol.measures if isinstance(measure, Probe)]
    probings = {name: [Probing(probe, scan) for probe in probes] for name, scan in scans.items()}
    for name in context.plan.arms:
        going = [outcome for outcome in outcomes if outcome.case.name in scans]
        works = [ArmWork(scans[o.case.name], Arm(o.case, *name), references.get(o.case.name)) for o in going]
        _reconstruct_together(context, works)
        for outcome, work in zip(going, works, strict=True):
            usable = _evaluate(context, work, outcome, examinations)
            for probing in probings[outcome.case.name] if usable else ():
                with outcome.attempt("measure", name):
                    outcome.values[name] += probing.measure(work)
            if name[1] == REFERENCE and usable:
                references[outcome.case.name] = work
            elif name[1] == REFERENCE:
                del scans[outcome.case.name]
        advance(len(cases))
    return outcomes


def conclude(context: Context, outcomes: Sequence[Outcome]) -> Conclusion:
    """Add the values that need the whole cohort to the outcomes."""
    if (examiner := context.plan.examiner) is None:
        return Conclusion({}, {}, [])
    codes = case_codes([(outcome.case.name, outcome.case.subject) for outcome in outcomes])
    named = {outcome.case.name: code for outcome, (code, _) in zip(outcomes, codes, strict=True)}
    with context.timed("measure"):
        conclusion = examiner.conclude([outcome.findings for outcome in outcomes if outcome.findings], named)
    for outcome in outcomes:
        for arm, values in outcome.values.items():
            values += conclusion.values.get((outcome.case.name, arm), [])
        for name in () if outcome.findings else examiner.files:  # An earlier run's would belie the failure.
            (context.directory.case(outcome.case.name) / name).unlink(missing_ok=True)
    return conclusion


def _reconstruct_together(context: Context, works: Sequence[ArmWork]) -> None:
    """Let the method batch its cases. If that fails, each is tried alone, and the error lands on its own case."""
    pending = []
    for work in works:
        with suppress(Exception):
            pending += [] if work.reconstructed else [work]
    if len(pending) > 1:
        with suppress(Exception), context.timed(f"reconstruct: {pending[0].arm.method}"):
            method, jobs = pending[0].method, [work.job for work in pending]
            if method.refines:
                context.plan.protocol.reconstruct_plainly([job.acquire() for job in jobs])
            for work, image in zip(pending, method.reconstruct_all(jobs), strict=True):
                work.made = image


def _evaluate(context: Context, work: ArmWork, outcome: Outcome, examinations: dict[str, Examination]) -> bool:
    """Measure an arm, and tell whether it got that far."""
    protocol, name = context.plan.protocol, (work.arm.condition, work.arm.method)
    with outcome.attempt("reconstruct", name):
        outcome.images[name] = work.reconstruct()
    if name not in outcome.images:
        return False
    if examiner := context.plan.examiner:
        if work.arm.method == REFERENCE:
            with outcome.attempt("locate"):
                examinations[outcome.case.name] = Examination(examiner, work)
        if (examination := examinations.get(outcome.case.name)) is None:
            return False
        outcome.findings = examination.findings
        with outcome.attempt("measure", name):
            examination.read(work)
    if protocol.segmenter:
        with outcome.attempt("segment", name):
            outcome.segmentations.append(work.segment())
    values = outcome.values.setdefault(name, [])
    for measure in protocol.measures:
        if _applies(measure, work):
            with outcome.attempt("measure", name):
                if not isinstance(measure, WholeArm):
                    values += work.measure(measure)
                elif key := (pool := pool_of(measure)).collect(measure, work):
                    outcome.shares[pool.table, name] = key
    return True


def _applies(measure: Measure, work: ArmWork) -> bool:
    if isinstance(measure, Probe) or "examiner" in measure.needs or ("regions" in measure.needs and not work.segmented):
        return False
    metrics = map(known_metric, measure.definitions())
    return work.method.on_trial or not all(metric and metric.against_reference for metric in metrics)
