"""Normal limits: the polar maps of normal subjects, and what a scan must share with them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from scipy import ndimage, special

from clinrecon.core.errors import InputError
from clinrecon.core.stored import Stored
from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.segments import RINGS, SECTORS, PolarMap
from clinrecon.measures.cardiac.stored import AS_LISTS, shaped

MIN_SUBJECTS = 5
MATCHED = ("sex", "position", "state", "tracer", "correction", "reconstruction")


class NoLimitsError(InputError):
    """Too few normal subjects match a scan. It still has the measures that need no limits."""


class ScanKind(BaseModel):
    """What limits must match. An empty attribute is unknown, and matches only another unknown one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    simulated: bool
    sex: str = ""
    position: str = ""
    state: str = ""
    tracer: str = ""
    correction: str = ""
    reconstruction: str = ""

    @classmethod
    def of(cls, attributes: Mapping[str, str], *, simulated: bool) -> Self:
        """From a case's attributes, in any letter case. Others than ``MATCHED`` are ignored."""
        return cls(simulated=simulated, **{key: attributes.get(key, "").strip().casefold() for key in MATCHED})

    def __str__(self) -> str:
        stated = [f"{key} {value}" for key in MATCHED if (value := getattr(self, key))]
        return f"{'phantoms' if self.simulated else 'patients'} ({', '.join(stated) or 'nothing stated'})"

    def differences(self, other: Self) -> list[str]:
        return [key for key in MATCHED if getattr(self, key) != getattr(other, key)]


class NormalScan(BaseModel):
    """One normal polar map. ``subject`` only tells subjects apart, so a code will do."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    subject: str
    kind: ScanKind
    values: Annotated[Array, shaped(RINGS, SECTORS), AS_LISTS]
    digest: str = ""
    """Of the image's voxels, so that a scan is never scored against itself."""


@dataclass(frozen=True, eq=False)
class Limits:
    """The normal mean and standard deviation at each sample of the polar map."""

    mean: Array
    sd: Array
    subjects: int

    def lower(self, deviations: float) -> Array:
        """The limit that a new normal subject falls below as often as a Gaussian does below -``deviations``."""
        factor = special.stdtrit(self.subjects - 1, special.ndtr(deviations)) * np.sqrt(1 + 1 / self.subjects)
        return np.maximum(self.mean - factor * self.sd, 0)


class Normals(Stored):
    """Normal scans of any kinds. Limits are built from the ones that match each scan."""

    noun: ClassVar[str] = "normal limits"
    made_by: ClassVar[str] = "clinrecon normals"

    scans: tuple[NormalScan, ...]

    def limits_for(self, kind: ScanKind, *, without: Collection[str] = ()) -> Limits:
        """Limits from each matching subject's first scan, leaving out the subjects in ``without``.

        Raises:
            NoLimitsError: If fewer than ``MIN_SUBJECTS`` match. The cause names what differs.
        """
        alike = [scan for scan in self.scans if scan.kind.simulated == kind.simulated]
        if self.scans and not alike:
            theirs, ours = ("patients", "phantoms") if kind.simulated else ("phantoms", "patients")
            raise NoLimitsError(f"limits from {theirs} are never applied to {ours}", f"Build them from {ours}.")
        matching = [scan for scan in alike if scan.kind == kind]
        if alike and not matching:
            nearest = min((kind.differences(scan.kind) for scan in alike), key=len)
            keys = " and ".join(nearest)
            fix = "State these for both the scan and the normals, or build limits that match."
            raise NoLimitsError(f"the nearest normal scans differ from this one in {keys}", fix)
        maps = {scan.subject: scan.values for scan in reversed(matching) if scan.subject not in without}
        return build_limits(list(maps.values()))


def build_limits(maps: Sequence[Array]) -> Limits:
    """Limits from the ``PolarMap.values`` of one scan per normal subject."""
    if len(maps) < MIN_SUBJECTS:
        cause = f"limits need {MIN_SUBJECTS} normal subjects that match the scan, and there are {len(maps)}"
        raise NoLimitsError(cause, "Add normal scans of this kind.")
    first_mean = np.mean(maps, axis=0)
    scaled = np.array([_scaled_to(values, first_mean) for values in maps])
    variance = ndimage.gaussian_filter(scaled.var(axis=0, ddof=1), (1, 3), mode=("nearest", "wrap"))
    return Limits(scaled.mean(axis=0), np.sqrt(variance), len(maps))


def normalised(polar: PolarMap, limits: Limits) -> Array:
    """The polar map on the scale of the limits."""
    return _scaled_to(polar.values, limits.mean)


def _scaled_to(values: Array, mean: Array) -> Array:
    """One factor for the whole ventricle, which brings its well-perfused part to the normal mean.

    Scaling by a maximum would let one hot spot turn all the rest into a defect.
    """
    ratio = values / np.maximum(mean, 1)
    level = max(np.quantile(ratio, 0.75), 0.5 * np.quantile(ratio, 0.95), 1e-6)
    for _ in range(5):
        level = np.average(ratio, weights=np.exp(-0.5 * ((ratio / level - 1) / 0.15) ** 2) + 1e-9)
    return values / level
