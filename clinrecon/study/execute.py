"""Taking cases through every arm, so that one failure costs only what depends on it."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from clinrecon.cohorts.case import Case
from clinrecon.core.metrics import known_metric
from clinrecon.core.record import REFERENCE
from clinrecon.measures import Measure
from clinrecon.measures.measure import Probe, WholeArm
from clinrecon.networks.inference import default_device, take_precision_log
from clinrecon.study.arm import ArmWork
from clinrecon.study.context import Context
from clinrecon.study.examination import Examination
from clinrecon.study.examiner import ArmName
from clinrecon.study.outcome import NO_MEMORY, Outcome
from clinrecon.study.parts import Arm
from clinrecon.study.probing import Probing
from clinrecon.study.scan import Scan
from clinrecon.study.whole_arm import pool_of


def execute(context: Context, cases: Sequence[Case], advance: Callable[[int], None]) -> list[Outcome]:
    """Work through cases together, and in halves if memory runs out. ``advance`` hears of each case's arms."""
    batch = Batch(context, cases)
    for arm in context.plan.arms:
        batch.take(arm)
        advance(len(cases))
    if len(cases) == 1 or all(f.cause != NO_MEMORY for outcome in batch.outcomes for f in outcome.failures):
        return batch.outcomes
    del batch
    advance(-len(cases) * len(context.plan.arms))
    half = len(cases) // 2
    return execute(context, cases[:half], advance) + execute(context, cases[half:], advance)


class Batch:
    """Cases that are in memory together, and go arm by arm, the reference first."""

    def __init__(self, context: Context, cases: Sequence[Case]) -> None:
        self._context, device = context, default_device()
        for weights in context.plan.networks:
            weights.module.to(device)
        self.outcomes = [Outcome(case, device.type, context.precision) for case in cases]
        self._going: list[_Passage] = []
        for outcome in self.outcomes:
            with outcome.attempt("load"):
                scan = Scan(context, outcome.case)
                outcome.digest, outcome.screening = scan.digest, scan.screen()
                if not outcome.screening.excluded:
                    self._going.append(_Passage(scan, outcome))

    def take(self, arm: ArmName) -> None:
        works = [ArmWork(each.scan, Arm(each.scan.case, *arm), each.reference) for each in self._going]
        self._reconstruct_together(works)
        for passage, work in zip(self._going, works, strict=True):
            for weights in self._context.plan.networks:
                take_precision_log(weights.module)  # No case relies on another's check, however they are shared out.
            passage.evaluate(work)
        self._going = [each for each in self._going if each.reference]

    def _reconstruct_together(self, works: Sequence[ArmWork]) -> None:
        """Let the method batch its cases. If that fails, each is tried alone, and the error lands on its own case."""
        pending = []
        for work in works:
            with suppress(Exception):
                pending += [] if work.reconstructed else [work]
        if len(pending) > 1:
            with suppress(Exception), self._context.timed(f"reconstruct: {pending[0].arm.method}"):
                method, jobs = pending[0].method, [work.job for work in pending]
                if method.refines:
                    self._context.plan.protocol.reconstruct_plainly([job.acquire() for job in jobs])
                if not method.networks():  # A network's precision is checked case by case.
                    for work, image in zip(pending, method.reconstruct_all(jobs), strict=True):
                        work.made = image


class _Passage:
    """One case on its way through the arms. It goes no further unless its reference arm succeeds."""

    def __init__(self, scan: Scan, outcome: Outcome) -> None:
        self.scan, self._outcome, self._plan = scan, outcome, scan.context.plan
        self.reference: ArmWork | None = None
        self._examination: Examination | None = None
        self._probings = [Probing(each, scan) for each in self._plan.protocol.measures if isinstance(each, Probe)]

    def evaluate(self, work: ArmWork) -> None:
        outcome, name = self._outcome, (work.arm.condition, work.arm.method)
        with outcome.attempt("reconstruct", name):
            outcome.images[name] = work.reconstruct()
        if name not in outcome.images or not self._examine(work, name):
            return
        if self._plan.protocol.segmenter:
            with outcome.attempt("segment", name):
                outcome.segmentations.append(work.segment())
        self._measure(work, name)
        self.reference = self.reference or work

    def _examine(self, work: ArmWork, name: ArmName) -> bool:
        """Let the examiner, if there is one, read the arm, and tell whether the case can go on."""
        if (examiner := self._plan.examiner) is None:
            return True
        if work.arm.method == REFERENCE:
            with self._outcome.attempt("locate"):
                self._examination = Examination(examiner, work)
        if self._examination:
            self._outcome.findings = self._examination.findings
            with self._outcome.attempt("measure", name):
                self._examination.read(work)
        return self._examination is not None

    def _measure(self, work: ArmWork, name: ArmName) -> None:
        outcome, values = self._outcome, self._outcome.values.setdefault(name, [])
        for measure in (each for each in self._plan.protocol.measures if _applies(each, work)):
            with outcome.attempt("measure", name):
                if not isinstance(measure, WholeArm):
                    values += work.measure(measure)
                elif key := (pool := pool_of(measure)).collect(measure, work):
                    outcome.shares[pool.table, name] = key
                    outcome.entries += pool.entries(key, outcome.case)
        for probing in self._probings:
            with outcome.attempt("measure", name):
                values += probing.measure(work)


def _applies(measure: Measure, work: ArmWork) -> bool:
    if isinstance(measure, Probe) or "examiner" in measure.needs or ("regions" in measure.needs and not work.segmented):
        return False
    metrics = map(known_metric, measure.definitions())
    return work.method.on_trial or not all(metric and metric.against_reference for metric in metrics)
