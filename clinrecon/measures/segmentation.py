"""Overlap, surface distance and volume of each segmented region."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np
from pydantic import NonNegativeFloat

from clinrecon.core.metrics.imaging import EMPTY_DISTANCE_MM
from clinrecon.measures.measure import Evidence, Measure, Value
from clinrecon.measures.pairs import Pair, pairs, segmentation, with_agreement

_NIKOLOV = (
    "Nikolov S et al. Clinically applicable segmentation of head and neck anatomy for radiotherapy: deep "
    "learning algorithm development and validation study. J Med Internet Res 2021;23:e26151."
)
_HD95 = {
    "directed": "The larger of the two directed 95th percentiles of the distance between border voxels, as in MONAI.",
    "pooled": "The 95th percentile of the distances between border voxels, both directions pooled, as in MedPy.",
    "area_weighted": "The larger of the two directed 95th percentiles of the distance between surface "
    "elements, weighted by their area, as in BraTS 2023.",
}


class _Score(Measure):
    """A score for two masks, with the BraTS 2023 rule for empty ones."""

    needs = ("regions",)
    metric: ClassVar[str]
    best: ClassVar[float] = 1.0
    worst: ClassVar[float] = 0.0

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def score(self, pair: Pair) -> float:
        """The score for two masks, neither of which is empty."""

    def definitions(self) -> dict[str, str]:
        rule = f"As in BraTS 2023, it is {self.best:g} if both masks are empty and {self.worst:g} if one is."
        return with_agreement({self.metric: f"{self.describe()} {rule}"})

    def compute(self, evidence: Evidence) -> list[Value]:
        values = []
        for pair in evidence.shared(pairs):
            by_rule = self.worst if any(pair.counts) else self.best
            values.append(pair.value(self.metric, by_rule if pair.emptiness else self.score(pair), pair.emptiness))
        return values


class Dice(_Score):
    """The Dice coefficient."""

    metric = "dice"

    def describe(self) -> str:
        return "Twice the overlap over the summed size of the two masks, over the whole volume."

    def score(self, pair: Pair) -> float:
        return pair.dice


class Iou(_Score):
    """Intersection over union."""

    metric = "iou"

    def describe(self) -> str:
        return "The overlap of the two masks over their union, over the whole volume."

    def score(self, pair: Pair) -> float:
        predicted, true, both = pair.counts
        return both / (predicted + true - both)


class Hd95(_Score):
    """The 95th-percentile Hausdorff distance, in mm."""

    metric = "hd95"
    best = 0.0
    worst = EMPTY_DISTANCE_MM
    definition: Literal["directed", "pooled", "area_weighted"] = "directed"
    """`directed` is MONAI's, `pooled` MedPy's and `area_weighted` BraTS 2023's. They can differ tenfold."""

    def describe(self) -> str:
        return _HD95[self.definition]

    def score(self, pair: Pair) -> float:
        if self.definition == "area_weighted":
            return pair.element_distances.weighted_percentile(95)
        directions = pair.border_distances.millimetres
        samples = [np.concatenate(directions)] if self.definition == "pooled" else list(directions)
        return max(float(np.percentile(sample, 95)) for sample in samples)


class Nsd(_Score):
    """Normalised surface distance, also called surface Dice."""

    metric = "nsd"
    citations = (_NIKOLOV,)
    tolerance_mm: NonNegativeFloat = 1.0
    """The distance that still counts as agreement. Take it from the variation between raters."""
    definition: Literal["voxels", "area_weighted"] = "voxels"
    """`voxels` counts border voxels, as MONAI does by default. `area_weighted` is the original definition."""

    def describe(self) -> str:
        parts = "border voxels" if self.definition == "voxels" else "surface area"
        return f"The share of both masks' {parts} within {self.tolerance_mm:g} mm of the other's."

    def score(self, pair: Pair) -> float:
        distances = pair.border_distances if self.definition == "voxels" else pair.element_distances
        return distances.within(self.tolerance_mm)


class RegionVolume(Measure):
    """The volume of each segmented region."""

    needs = ("regions",)

    def definitions(self) -> dict[str, str]:
        return {"volume_ml": "The number of segmented voxels times the volume of a voxel."}

    def compute(self, evidence: Evidence) -> list[Value]:
        regions = segmentation(evidence)
        counts = {name: int(np.count_nonzero(regions[name])) for name in regions.channels}
        return [Value(name, "volume_ml", count * regions.voxel_ml) for name, count in counts.items()]


class VolumeError(Measure):
    """How far each region's volume is from that of its labels."""

    needs = ("regions",)

    def definitions(self) -> dict[str, str]:
        return with_agreement({"volume_error_ml": "The absolute difference between the two masks' volumes."})

    def compute(self, evidence: Evidence) -> list[Value]:
        return [
            pair.value("volume_error_ml", abs(pair.counts[0] - pair.counts[1]) * pair.voxel_ml)
            for pair in evidence.shared(pairs)
        ]
