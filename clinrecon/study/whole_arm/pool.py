"""What a measure of whole arms provides to the runner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from clinrecon.cohorts.case import Case
from clinrecon.core.record import RunRecord
from clinrecon.study.arm import ArmWork
from clinrecon.study.context import Context
from clinrecon.study.examiner import ArmName

Shares = Mapping[ArmName, Mapping[str, str]]
"""By arm and case name, the key under which the store holds what that case adds."""


@dataclass(frozen=True)
class Pool:
    """Cases leave their shares in the store and hand on only the keys, so memory stays small.

    Attributes:
        table: The name of the run's table.
        collect: Given the measure, stores one case's share for one arm and gives its key, or None if it has none.
        tabulate: Given the measure, the table for the whole cohort.
        entries: Given a share's key and its case, the store's entries that make up the share.
        identity: Given the measure, whatever decides a share besides its settings and its code.
    """

    table: str
    collect: Callable[[Any, ArmWork], str | None]
    tabulate: Callable[[Any, Context, RunRecord, Shares], pd.DataFrame]
    entries: Callable[[str, Case], list[str]] = lambda key, _: [key]
    identity: Callable[[Any], str] = lambda _: ""
