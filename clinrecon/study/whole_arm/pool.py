"""What a measure of whole arms provides to the runner."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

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
    """

    table: str
    collect: Callable[[Any, ArmWork], str | None]
    tabulate: Callable[[Any, Context, RunRecord, Shares], pd.DataFrame]
