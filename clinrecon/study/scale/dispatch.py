"""Handing cases to workers that may die, one batch each at a time, so that a death is laid to the right case."""

import sys
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from math import ceil
from time import sleep

from clinrecon.cohorts.case import Case
from clinrecon.study.faults import REPEAT, RunStopped
from clinrecon.study.ledger import Ledger, Receipt
from clinrecon.study.outcome import Failure
from clinrecon.study.scale.worker import Assignment, Delivery

ATTEMPTS = 3
_POLL_SECONDS = 0.5
_CAUSE = f"its worker died in each of {ATTEMPTS} attempts"
_FATAL = Failure("", "", "worker", f"{_CAUSE}. It may need more memory than a worker has, or crash a library.", _CAUSE)


class Crew(ABC):
    """Workers, which may come and go."""

    death: type[Exception]
    """What a task's future raises if its worker died."""

    @abstractmethod
    def workers(self) -> list[str]:
        """The names of those that are alive now."""

    @abstractmethod
    def submit(self, worker: str, assignment: Assignment, keys: Sequence[str]) -> Future[Delivery]:
        """Have that worker, and no other, call ``work``."""

    @abstractmethod
    def close(self) -> None:
        """Give up whatever is unfinished."""


class Dispatch:
    """A new worker first gets an empty batch, with which it loads the study. A dead one's cases go to others."""

    def __init__(self, crew: Crew, ledger: Ledger, assignment: Assignment, cases: Sequence[Case]) -> None:
        self._crew, self._ledger, self._assignment = crew, ledger, assignment
        self._waiting, self._total, self._left = deque(cases), len(cases), len(cases)
        self._suspects: deque[Case] = deque()
        self._busy: dict[str, tuple[list[Case], Future[Delivery]]] = {}
        self._ready: set[str] = set()
        self._deaths: Counter[str] = Counter()
        self._false_starts = 0

    def __iter__(self) -> Iterator[tuple[Case, Receipt]]:
        while self._left:
            workers = self._await_workers()
            for worker in workers:
                if worker not in self._busy:
                    self._employ(worker, len(workers))
            wait([future for _, future in self._busy.values()], _POLL_SECONDS, FIRST_COMPLETED)
            for worker, (batch, future) in list(self._busy.items()):
                if future.done() or worker not in workers:
                    del self._busy[worker]
                    finished = self._collect(worker, batch, future, len(workers))
                    self._left -= len(finished)
                    yield from finished

    def _await_workers(self) -> list[str]:
        if not (workers := self._crew.workers()) and not self._busy:
            print("Waiting for a worker to join the scheduler.", file=sys.stderr)
            while not (workers := self._crew.workers()):
                sleep(_POLL_SECONDS)
        return workers

    def _employ(self, worker: str, crew_size: int) -> None:
        if not (self._waiting or self._suspects):
            return
        if worker not in self._ready:
            batch = []
        elif self._suspects:
            batch = [self._suspects.popleft()]
        else:
            most = min(self._ledger.context.plan.protocol.cases_at_once, ceil(self._total / crew_size))
            batch = [self._waiting.popleft() for _ in range(min(most, len(self._waiting)))]
        self._busy[worker] = batch, self._crew.submit(worker, self._assignment, list(map(self._ledger.key, batch)))

    def _collect(
        self, worker: str, batch: list[Case], future: Future[Delivery], crew_size: int
    ) -> list[tuple[Case, Receipt]]:
        if not future.done() or future.cancelled() or isinstance(future.exception(), self._crew.death):
            future.cancel()
            self._ready.discard(worker)
            return self._mourn(batch, crew_size)
        delivery, self._false_starts = future.result(), 0
        self._ready.add(worker)
        self._ledger.context.add_timings(delivery.timings)
        return list(zip(batch, delivery.receipts, strict=True))

    def _mourn(self, batch: list[Case], crew_size: int) -> list[tuple[Case, Receipt]]:
        """Let each case of a lost batch try again alone, until it has had its attempts."""
        self._false_starts += not batch
        if self._false_starts >= ATTEMPTS * max(crew_size, 1):
            raise RunStopped(f"The workers die as they load the study. Use fewer, or give each more memory. {REPEAT}")
        self._deaths.update(case.name for case in batch)
        self._suspects.extend(case for case in batch if self._deaths[case.name] < ATTEMPTS)
        return [(case, self._ledger.failed(case, _FATAL)) for case in batch if self._deaths[case.name] == ATTEMPTS]
