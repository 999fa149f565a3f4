"""What precomputed images and segmentations share: finding each arm's own files."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.io.search import Pattern, Search
from clinrecon.io.sources import Source
from clinrecon.study.parts import Arm, Part


class Searching(Part):
    """A part that reads its results from the user's folders."""

    pattern: Pattern | None = None
    """Other file names, such as `{method}/{case}_{channel}_*.nii.gz`."""

    @abstractmethod
    def sources(self, arm: Arm) -> list[Source]:
        """Where the arm's result lies."""

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        """The study's cases and conditions, so that no arm is given a file named for another."""
        return set(), set()

    def search(self, folder: Path, series: Mapping[str, str] | None = None) -> Search:
        return Search(folder, self.pattern, series or {}, *self._names)

    def files(self, arm: Arm) -> Sequence[Path]:
        return [file for source in self.sources(arm) for file in source.files]

    def check(self, arms: Sequence[Arm]) -> None:
        """Refuse folders in which a method finds no file at all, or in which two arms find the same one."""
        self._names[0].update(arm.case.name for arm in arms)
        self._names[1].update(arm.condition for arm in arms if arm.condition)
        owners: dict[tuple[object, ...], Arm] = {}
        errors: dict[str, InputError] = {}
        for arm in arms:
            try:
                found = self.sources(arm)
            except InputError as error:
                errors.setdefault(arm.method, error)
                continue
            if (owner := owners.setdefault((arm.case.name, *found), arm)) is not arm:
                names = (" under ".join(filter(None, [each.method, each.condition])) for each in (owner, arm))
                fix = "Give each its own folder, or limit the method with `conditions`."
                raise InputError(f"the same file would serve both {' and '.join(names)}", fix, found[0].path)
        for method in errors.keys() - {arm.method for arm in owners.values()}:
            raise errors[method]
