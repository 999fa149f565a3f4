"""A receipt for each finished case. Tables are made from receipts alone, whichever process earned them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.core.files import stamps
from clinrecon.core.hashing import code_digest, digest
from clinrecon.measures.measure import WholeArm
from clinrecon.study.arm import measure_identity
from clinrecon.study.context import Context
from clinrecon.study.examiner import Json
from clinrecon.study.execute import execute
from clinrecon.study.faults import REPEAT, RunStopped
from clinrecon.study.outcome import Failure, Outcome
from clinrecon.study.whole_arm import pool_of

Receipt = Json
"""A case's outcome, with the stamps of the files that it read and wrote."""


class Ledger:
    """The receipts of one study.

    A receipt holds while its files keep their sizes and times, so an unchanged case is not even read. Any other
    goes through its arms again, where the store knows each result by content.
    """

    def __init__(self, context: Context) -> None:
        self.context, plan = context, context.plan
        self._parts = [part for part in plan.parts if not part.in_memory]
        measures = plan.protocol.measures
        self.identity = digest(
            plan.protocol.seed,
            plan.arms,
            context.conditions,
            [context.identity(part) for part in self._parts],
            [measure_identity(measure) for measure in measures],
            [pool_of(measure).identity(measure) for measure in measures if isinstance(measure, WholeArm)],
            plan.protocol.precision,
            context.libraries,
            code_digest(__name__, plan.cohort.module),
        )
        """All that decides a case's outcome apart from the case itself. It is the same on any hardware."""

    def key(self, case: Case) -> str:
        plan = self.context.plan
        facts = (case.name, case.subject, case.recipe, case.channels, case.regions, dict(case.attributes))
        return digest(self.identity, facts, case.name in plan.kept, plan.examiner and plan.examiner.identity(case))

    def current(self, case: Case) -> Outcome | None:
        """The case's outcome, with any failures, if nothing that it depends on has changed since."""
        receipt = self.context.store.get(self.key(case))
        if receipt is None or receipt["inputs"] != self._inputs(case):
            return None
        outcome = Outcome.from_json(case, receipt["outcome"])
        return outcome if receipt["outputs"] == self._outputs(outcome) else None

    def settled(self, case: Case) -> Outcome | None:
        """The case's outcome, if a run has no reason to work on it again."""
        outcome = self.current(case) if len(self._parts) == len(self.context.plan.parts) else None
        return outcome if outcome and not outcome.failures else None

    def compute(self, cases: Sequence[Case], advance: Callable[[int], None] = lambda _: None) -> list[Receipt]:
        inputs = list(map(self._inputs, cases))
        return list(map(self._receipt, execute(self.context, cases, advance), inputs))

    def failed(self, case: Case, failure: Failure) -> Receipt:
        return self._receipt(Outcome(case, failures=[failure]), self._inputs(case))

    def enter(self, case: Case, receipt: Receipt) -> Outcome:
        self.context.store.put(self.key(case), receipt)
        return Outcome.from_json(case, receipt["outcome"])

    def require_unchanged(self) -> None:
        """Stop the run if its cases may not all have met the same code and files."""
        self.context.require_unchanged()
        if any(part.identity(self.context.store) != self.context.identity(part) for part in self._parts):
            raise RunStopped(f"A file that a method or the segmenter reads changed during the run. {REPEAT}")

    def _receipt(self, outcome: Outcome, inputs: str) -> Receipt:
        return {"outcome": outcome.to_json(), "inputs": inputs, "outputs": self._outputs(outcome)}

    def _inputs(self, case: Case) -> str:
        plan, files = self.context.plan, list(case.files)
        for arm in plan.arms_of((case,)):
            for part in filter(None, [plan.methods[arm.method], plan.protocol.segmenter]):
                with suppress(InputError, OSError):  # The arm fails in its turn.
                    files += part.files(arm)
        return digest(list(stamps(files).items()))

    def _outputs(self, outcome: Outcome) -> str:
        directory = self.context.directory
        images = sorted(filter(Path.is_file, directory.case(outcome.case.name).rglob("[!.]*")))
        found = stamps([*images, *map(self.context.store.path, outcome.entries)])
        return digest([(path.relative_to(directory.root), stamp) for path, stamp in found.items()])
