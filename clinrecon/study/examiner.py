"""Measures that share work between arms and cases, such as those against the cohort's own normal limits."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.core.volume import Volume
from clinrecon.measures import Value
from clinrecon.study.methods.method import Aligned, Method

Json = Any
ArmName = tuple[str, str]
"""A condition and a method."""


@dataclass(frozen=True)
class Findings:
    """The small summaries that remain of a case: its own, and one for each arm that could be read."""

    case: Case
    facts: Json
    arms: dict[ArmName, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class Conclusion:
    """The values by case name and arm, with sentences for the report that are free of identifiers."""

    values: Mapping[tuple[str, ArmName], list[Value]]
    definitions: Mapping[str, str]
    notes: Sequence[str]


class Examiner(ABC):
    """Gives the values of the measures that need ``examiner``. The runner stores what ``locate`` and ``read`` give."""

    regions: ClassVar[tuple[str, ...]]
    """The targets that its values can have."""
    files: ClassVar[tuple[str, ...]]
    """What ``write`` leaves in a case's folder."""

    @abstractmethod
    def identity(self, case: Case) -> str:
        """A digest of all that decides ``locate`` and ``read`` for this case, apart from the images."""

    @abstractmethod
    def locate(self, case: Case, reference: Volume, data: CaseData) -> tuple[Json, Json]:
        """Once per case: the geometry that every arm is read with, and facts for ``conclude``.

        Raises:
            InputError: To fail the whole case.
        """

    @abstractmethod
    def write(self, geometry: Json, reference: Volume, folder: Path) -> None:
        """Save the geometry for the user and the report."""

    @abstractmethod
    def read(self, geometry: Json, arm: Aligned, reference: Volume, method: Method) -> Json:
        """Once per arm: a small summary of its image."""

    @abstractmethod
    def conclude(self, findings: Sequence[Findings], codes: Mapping[str, str]) -> Conclusion:
        """Once per study. ``codes`` gives each case's code by its name."""
