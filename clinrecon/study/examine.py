"""One scan from its file to its polar map: what ``quantify`` and ``normals`` share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.rundir import RunDirectory
from clinrecon.core.volume import Volume
from clinrecon.io.folders import is_dicom
from clinrecon.io.images import read_image
from clinrecon.io.nifti import require_orientation
from clinrecon.io.nm_attributes import nm_attributes
from clinrecon.measures.cardiac.limits import ScanKind
from clinrecon.measures.cardiac.locate import Override, locate
from clinrecon.measures.cardiac.settings import PerfusionSettings
from clinrecon.measures.cardiac.uptake import Uptake, sample_uptake
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.study.scan_list import Scan, term

Source = Literal["patients", "phantoms"]


class QuantifySettings(PerfusionSettings):
    """The settings file of ``clinrecon quantify`` and ``clinrecon normals``."""

    attributes: dict[str, str] = Field(default_factory=dict)
    """Values such as `{tracer: sestamibi}` for the scans whose file and manifest row leave them open."""
    overrides: dict[str, Override] = Field(default_factory=dict)
    """By case name: an apex and a base to use, or a line to measure along."""

    def check(self, scans: Sequence[Scan]) -> None:
        """Refuse settings that would silently do nothing."""
        for key, value in self.attributes.items():
            term(key, value, "attributes")
        names = [scan.name for scan in scans]
        for name in self.overrides.keys() - set(names):
            raise InputError("an override names no case", suggest(name, names), f"overrides.{name}")


@dataclass(frozen=True)
class Failure:
    """A scan that gave no numbers. ``stage`` is ``read`` or ``locate``."""

    scan: Scan
    stage: str
    error: InputError


@dataclass(frozen=True)
class Examined:
    """A scan whose ventricle was found. ``overruled`` lists the file's attributes that the manifest changed."""

    scan: Scan
    image: Volume
    kind: ScanKind
    overruled: tuple[str, ...]
    ventricle: Ventricle
    uptake: Uptake


def examine(scan: Scan, settings: QuantifySettings, source: Source) -> Examined | Failure:
    try:
        image = read_image(scan.path)
        require_orientation(scan.path)
        stated: Mapping[str, str] = nm_attributes(scan.path) if is_dicom(scan.path) else {}
    except InputError as error:
        return Failure(scan, "read", error)
    try:
        ventricle = locate(image, override=settings.overrides.get(scan.name))
        uptake = sample_uptake(image, ventricle, settings)
    except InputError as error:
        return Failure(scan, "locate", InputError(error.cause, error.fix, scan.path))
    defaults = {key: term(key, value, "attributes") for key, value in settings.attributes.items()}
    kind = ScanKind.of({**defaults, **stated, **scan.attributes}, simulated=is_simulated(scan, source))
    overruled = tuple(key for key, value in stated.items() if scan.attributes.get(key, value) != value)
    return Examined(scan, image, kind, overruled, ventricle, uptake)


def is_simulated(scan: Scan, source: Source) -> bool:
    """An image that a phantom study wrote is a phantom, whatever the user says."""
    for folder in scan.path.resolve().parents:
        if folder.name == "images":
            with suppress(InputError):
                return source == "phantoms" or RunDirectory(folder.parent).read_record().simulated
    return source == "phantoms"
