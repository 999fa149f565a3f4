"""Checking, before a run, that a folder of the user's results can serve its arms."""

from collections.abc import Callable, Sequence
from pathlib import Path

from clinrecon.core.errors import InputError
from clinrecon.study.parts import Arm


def check_files(arms: Sequence[Arm], files: Callable[[Arm], Sequence[Path]]) -> None:
    """Refuse a folder in which no arm finds its files, or in which two arms of a case find the same ones."""
    owners: dict[tuple[object, ...], Arm] = {}
    errors = []
    for arm in arms:
        try:
            found = files(arm)
        except InputError as error:
            errors.append(error)
            continue
        if (owner := owners.setdefault((arm.case.name, *found), arm)) is not arm:
            names = (" under ".join(filter(None, [each.method, each.condition])) for each in (owner, arm))
            fix = "Give each its own folder, or limit the method with `conditions`."
            raise InputError(f"the same file would serve both {' and '.join(names)}", fix, found[0])
    if errors and not owners:
        raise errors[0]
