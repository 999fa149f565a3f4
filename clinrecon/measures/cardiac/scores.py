"""A polar map against normal limits: defect size and extent, TPD and the segment scores."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.limits import Limits, normalised
from clinrecon.measures.cardiac.segments import SECTORS, SEGMENT_TARGETS, PolarMap
from clinrecon.measures.cardiac.settings import ABSENT, EDGE_LOSS, PerfusionSettings
from clinrecon.measures.measure import Value

SUMMED = {"stress": "sss", "rest": "srs"}


@dataclass(frozen=True, eq=False)
class Scores:
    """A scored polar map. Each dict holds ``LV`` and the three territories, which add up to it.

    Attributes:
        polar: The map on the scale of the limits. Each ring is a circumferential profile.
        lower: The limit of normal on the same grid.
        severity: From 0 to 4, and 0 wherever uptake is within the limit.
        defect: The samples that count toward the extent.
    """

    polar: PolarMap
    lower: Array
    severity: Array
    defect: Array

    @property
    def defect_size(self) -> dict[str, float]:
        shortfall = np.maximum(self.lower - self.polar.values, 0)
        return self.polar.percent_lv(shortfall / max((self.polar.weights * self.lower).sum(), 1e-9))

    @property
    def defect_extent(self) -> dict[str, float]:
        return self.polar.percent_lv(self.defect)

    @property
    def tpd(self) -> dict[str, float]:
        return self.polar.percent_lv(self.severity / 4)

    @property
    def segments(self) -> Array:
        """The 17 scores, as whole numbers."""
        return np.floor(self.polar.by_segment(self.severity) + 0.5).astype(int)

    @property
    def summed(self) -> int:
        return int(self.segments.sum())

    def values(self, state: str = "") -> list[Value]:
        """Rows for ``LV`` and the territories. ``state`` names the summed score: ``sss`` or ``srs``."""
        metrics = {"defect_size": self.defect_size, "defect_extent": self.defect_extent, "tpd": self.tpd}
        rows = [Value(target, name, value) for name, parts in metrics.items() for target, value in parts.items()]
        return [*rows, Value("LV", SUMMED.get(state, "summed_score"), self.summed)]

    def segment_values(self) -> list[Value]:
        scores = self.segments.tolist()
        return [Value(name, "segment_score", each) for name, each in zip(SEGMENT_TARGETS, scores, strict=True)]


def score(polar: PolarMap, limits: Limits, settings: PerfusionSettings | None = None) -> Scores:
    values = normalised(polar, limits)
    lower = limits.lower((settings or PerfusionSettings()).deviations)
    loss = 1 - values / np.maximum(limits.mean, 1e-9)
    severity = np.where(values < lower, 4 * np.minimum(loss / ABSENT, 1), 0)
    return Scores(PolarMap(values, polar.weights), lower, severity, _defect(loss, values < lower))


def _defect(loss: Array, abnormal: Array) -> Array:
    """Blur spreads a severe defect far past its edge, but leaves half its depth at that edge."""
    patches, count = ndimage.label(np.tile(abnormal, 3))  # Three turns join the patches that cross 0 degrees.
    deepest = np.zeros(count + 1)
    np.maximum.at(deepest, patches, np.tile(loss, 3))
    return abnormal & (loss >= np.clip(deepest[patches[:, SECTORS:-SECTORS]] / 2, *EDGE_LOSS))


def difference_score(stress: Scores, rest: Scores) -> Value:
    """SDS. It is negative where the rest scan scores worse."""
    return Value("LV", "sds", stress.summed - rest.summed)
