"""A study as independent jobs on one directory, and the proof that together they did all of it."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.core.hashing import digest
from clinrecon.core.rundir import RunDirectory
from clinrecon.report.wording import listed
from clinrecon.study.ledger import Ledger
from clinrecon.study.outcome import Outcome
from clinrecon.study.plan import Plan
from clinrecon.study.store import Store

_LATEST = digest("latest")
_NUMBERS_SHOWN = 20


@dataclass(frozen=True)
class Shard:
    """Every ``count``-th case, from the ``number``-th on."""

    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """``i/n``. Shard 0 is shard n, so that job arrays may count from either end."""
        match = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
        if not match or not 0 < int(match[2]) >= int(match[1]):
            raise InputError(f"the shard cannot be '{text}'", "Write it as i/n, with i from 1 to n, as in 3/8.")
        return cls(int(match[1]) or int(match[2]), int(match[2]))

    def of(self, cases: Sequence[Case]) -> Sequence[Case]:
        return cases[self.number - 1 :: self.count]


@dataclass(frozen=True)
class Split:
    """What the shards of one study have in common: the protocol, the cases and their own number."""

    protocol: dict[str, Any]
    cases: list[str]
    count: int

    @classmethod
    def of(cls, plan: Plan, count: int) -> Self:
        if any(part.in_memory for part in plan.parts):
            raise InputError("shards cannot share a Python object", "Name it as module:name, or use workers.")
        return cls(plan.protocol.as_given(), [case.name for case in plan.cohort.cases], count)

    @classmethod
    def latest(cls, directory: RunDirectory) -> Self:
        """That of the shard that started last."""
        if (content := Store(directory.shards).get(_LATEST)) is None:
            fix = "If it is unfinished, repeat its 'clinrecon run' command, which resumes it."
            raise InputError("this is no run in shards", fix, directory.root)
        return cls(**content)

    @property
    def group(self) -> str:
        return digest(self.protocol, self.cases, self.count)[:16]

    def begin(self, directory: RunDirectory, shard: Shard) -> None:
        store = Store(directory.shards)
        store.path(digest(self.group, shard.number)).unlink(missing_ok=True)
        store.put(_LATEST, vars(self))

    def end(self, directory: RunDirectory, shard: Shard, timings: dict[str, float]) -> None:
        Store(directory.shards).put(digest(self.group, shard.number), timings)

    def timings(self, directory: RunDirectory) -> list[dict[str, float]]:
        """Each shard's seconds by stage, once every one has finished."""
        found = {shard: Store(directory.shards).get(digest(self.group, shard.number)) for shard in self._shards}
        cause = "has not finished, or ran with another protocol, cohort or number of shards than the latest"
        self._refuse([shard for shard, timings in found.items() if timings is None], cause, directory)
        return list(found.values())

    def outcomes(self, ledger: Ledger) -> list[Outcome]:
        """Every case's outcome, if none is out of date."""
        cases, directory = ledger.context.plan.cohort.cases, ledger.context.directory
        if [case.name for case in cases] != self.cases:
            raise InputError("the cohort has other cases than when the shards ran", "Run them again.", directory.root)
        found = {case.name: ledger.current(case) for case in cases}
        stale = [shard for shard in self._shards if not all(found[case.name] for case in shard.of(cases))]
        self._refuse(stale, "is out of date: its inputs, weights, software or stored results have changed", directory)
        return list(filter(None, found.values()))

    @property
    def _shards(self) -> list[Shard]:
        return [Shard(number, self.count) for number in range(1, self.count + 1)]

    def _refuse(self, shards: Sequence[Shard], cause: str, directory: RunDirectory) -> None:
        if shards:
            names = listed((f"{shard.number}/{self.count}" for shard in shards), _NUMBERS_SHOWN)
            subject = f"shard {names}" if len(shards) == 1 else f"each of the shards {names}"
            fix = "Run what is named, or the study without --shard. Either computes only what is missing."
            raise InputError(f"{subject} {cause}", fix, directory.root)


def forget_shards(directory: RunDirectory) -> None:
    """A run of the whole study takes their place."""
    if Store(directory.shards).path(_LATEST).exists():
        shutil.rmtree(directory.shards)
