"""What a layout or a phantom provides, and the cohort that results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from clinrecon.cohorts.case import Case, CaseData
from clinrecon.cohorts.settings import CohortSettings
from clinrecon.core.errors import InputError, suggest

CONTRASTS = ("flair", "t1", "t1ce", "t2")
"""The usual channels of a brain study, in their usual order."""


@dataclass(frozen=True)
class Cohort:
    """The cases of a study.

    Attributes:
        description: Whole sentences for the methods section, free of paths and names.
        module: The module whose code, with all that it imports, decides the voxels.
    """

    cases: tuple[Case, ...]
    description: str
    citations: tuple[str, ...]
    module: str


@dataclass(frozen=True)
class Layout:
    """A way of storing cases. Register one in ``clinrecon.cohorts.LAYOUTS``.

    Attributes:
        recognises: Whether a path is laid out this way.
        list_cases: The cases under a path, found without reading voxels.
        origin: Completes "The cases were read from ...".
    """

    recognises: Callable[[Path], bool]
    list_cases: Callable[[Path, CohortSettings], Sequence[Case]]
    origin: str
    citations: tuple[str, ...] = ()


@dataclass(frozen=True)
class Phantom:
    """A kind of simulated patient. Register one in ``clinrecon.cohorts.PHANTOMS``.

    Attributes:
        simulate: The patient with a given seed. A module-level function, so that it can be pickled.
        description: Whole sentences on what is simulated.
    """

    simulate: Callable[[int, CohortSettings], CaseData]
    channels: tuple[str, ...]
    regions: tuple[str, ...]
    description: str
    citations: tuple[str, ...] = ()


def chosen_channels(settings: CohortSettings, available: Sequence[str]) -> tuple[str, ...]:
    """The channels that the settings ask for, which must be among those available."""
    for channel in settings.channels or ():
        if channel not in available:
            raise InputError(f"the cohort has no channel '{channel}'", suggest(channel, available))
    return settings.channels or tuple(available)
