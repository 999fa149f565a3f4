"""Who computes a run's cases: this process, workers beside it, or a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pickle import PicklingError

import cloudpickle
import torch

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.core.progress import progress_bar
from clinrecon.core.text import counted
from clinrecon.study.ledger import Ledger, Receipt
from clinrecon.study.outcome import Outcome
from clinrecon.study.protocol import Protocol
from clinrecon.study.scale.dispatch import Crew, Dispatch
from clinrecon.study.scale.local import LocalCrew
from clinrecon.study.scale.worker import Assignment


class Labour:
    """Make it before the protocol is planned, which loads networks into it, and close it after the run."""

    def __init__(self, protocol: Protocol, workers: int | None, scheduler: str | None) -> None:
        if workers is not None and scheduler:
            raise InputError("a scheduler has its own workers", "Give either --workers or --scheduler.")
        if workers is not None and workers < 1:
            raise InputError(f"there cannot be {workers} workers", "Ask for one or more.")
        self._workers = workers or max(1, torch.cuda.device_count())
        self._protocol = _pickled(protocol) if scheduler or self._workers > 1 else b""
        self._crew: Crew | None = None
        if scheduler:
            from clinrecon.study.scale.cluster import DaskCrew

            self._crew = DaskCrew(scheduler)

    def outcomes(self, ledger: Ledger, cases: Sequence[Case], group: str, *, progress: bool) -> list[Outcome]:
        """Each case's outcome, computing those that the ledger has not settled."""
        found = {case.name: outcome for case in cases if (outcome := ledger.settled(case))}
        pending, arms = [case for case in cases if case.name not in found], len(ledger.context.plan.arms)
        if pending:
            title = counted(len(pending), "case") + f" of {len(cases)}" * bool(found)
            with progress_bar(title, len(pending) * arms, shown=progress) as bar:
                if self._protocol:
                    receipts = self._shared(ledger, pending, group, bar.advance)
                else:
                    receipts = _alone(ledger, pending, bar.advance)
                found |= {case.name: ledger.enter(case, receipt) for case, receipt in receipts}
            ledger.require_unchanged()
        return [found[case.name] for case in cases]

    def close(self) -> None:
        if self._crew:
            self._crew.close()

    def _shared(
        self, ledger: Ledger, cases: Sequence[Case], group: str, advance: Callable[[int], None]
    ) -> Iterator[tuple[Case, Receipt]]:
        assignment = Assignment(self._protocol, ledger.context.directory.root.resolve(), ledger.identity, group)
        self._crew = self._crew or LocalCrew(min(self._workers, len(cases)))
        with closing(self._crew) as crew:
            for finished in Dispatch(crew, ledger, assignment, cases):
                yield finished
                advance(len(ledger.context.plan.arms))


def _alone(ledger: Ledger, cases: Sequence[Case], advance: Callable[[int], None]) -> Iterator[tuple[Case, Receipt]]:
    size = ledger.context.plan.protocol.cases_at_once
    for start in range(0, len(cases), size):
        batch = cases[start : start + size]
        yield from zip(batch, ledger.compute(batch, advance), strict=True)


def _pickled(protocol: Protocol) -> bytes:
    try:
        return cloudpickle.dumps(protocol)
    except (PicklingError, TypeError) as error:
        cause = f"a method's Python object cannot be sent to workers ({error})"
        raise InputError(cause, "Name it as module:name, or use one worker.") from None
