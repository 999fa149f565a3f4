"""What a worker does, on this machine or another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from pickle import loads
from threading import Lock
from uuid import uuid4

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.core.rundir import RunDirectory
from clinrecon.study.context import Context
from clinrecon.study.faults import RunStopped
from clinrecon.study.ledger import Ledger, Receipt
from clinrecon.study.locks import occupied
from clinrecon.study.plan import make_plan

_NAME, _ONE_AT_A_TIME = uuid4().hex, Lock()
_DIFFERS = (
    "A worker sees another study than this run began with. Either weights or other files changed during the run, "
    "or the worker has other versions of clinrecon or its libraries. Make them the same, and repeat the command."
)


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs to plan the study for itself.

    Attributes:
        protocol: Pickled before anything was loaded into it. It is sent to the workers, and never stored.
        identity: The ledger's, which the worker must arrive at too.
        group: The run's, among the directory's locks.
        run: Tells runs apart, so that a worker that outlives one loads everything anew for the next.
    """

    protocol: bytes = field(repr=False)
    root: Path
    identity: str
    group: str
    run: str = field(default_factory=lambda: uuid4().hex)


@dataclass(frozen=True)
class Delivery:
    """A receipt for each case that was asked for, and the seconds that each stage took."""

    receipts: list[Receipt]
    timings: dict[str, float]


def work(assignment: Assignment, keys: Sequence[str]) -> Delivery:
    """Compute the cases with these keys in the ledger. With none, only load the study."""
    directory = RunDirectory(assignment.root)
    if not directory.locks.is_dir():
        raise RunStopped(f"{directory.root}: a worker cannot see this folder. Choose an --out that all machines share.")
    # A worker of a cluster may outlive its run. Its lock keeps the next run out until it has stopped writing.
    with _ONE_AT_A_TIME, occupied(directory, assignment.group, _NAME):
        ledger, cases = _load(assignment)
        if ledger.identity != assignment.identity or not cases.keys() >= set(keys):
            raise RunStopped(_DIFFERS)
        ledger.context.timings.clear()
        return Delivery(ledger.compute([cases[key] for key in keys]), dict(ledger.context.timings))


@lru_cache(maxsize=1)
def _load(assignment: Assignment) -> tuple[Ledger, dict[str, Case]]:
    """The models stay loaded from case to case."""
    try:
        plan = make_plan(loads(assignment.protocol))
        plan.prepare(assignment.root)
    except (InputError, ImportError) as error:
        raise RunStopped(f"A worker cannot open the study: {error}") from None
    ledger = Ledger(Context(plan, RunDirectory(assignment.root)))
    return ledger, {ledger.key(case): case for case in plan.cohort.cases}
