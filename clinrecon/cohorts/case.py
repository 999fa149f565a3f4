"""A case: one scan of one subject, cheap to list and loaded only when its turn comes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from clinrecon.core.volume import Volume


@dataclass(frozen=True)
class CaseData:
    """A case's fully sampled image and, on the same grid, its labelled regions."""

    image: Volume
    labels: Volume | None = None

    def with_image(self, image: Volume) -> Self:
        """The case as if ``image``, on the same grid, had been scanned."""
        return replace(self, image=image)


@dataclass(frozen=True)
class Case:
    """What a cohort knows of a case without reading its voxels.

    Attributes:
        name: Unique in the cohort.
        subject: Shared by every scan of one person.
        load: Reads or simulates the case, and raises ``InputError`` if it is faulty. Picklable.
        channels: The channels that ``load`` gives.
        regions: The labelled regions that ``load`` gives; empty without labels.
        files: Every file that ``load`` reads.
        recipe: Whatever else decides the voxels, such as a label map or a phantom's seed. Holds no path.
        attributes: Group, covariates and strata.
        simulated: Whether this is a phantom.
    """

    name: str
    subject: str
    load: Callable[[], CaseData]
    channels: tuple[str, ...] = ("image",)
    regions: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    recipe: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)
    simulated: bool = False


class KspaceCase(Case):
    """A case whose ``load`` gives ``clinrecon.cohorts.kspace.KspaceData``."""
