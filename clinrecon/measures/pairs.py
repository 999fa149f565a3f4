"""Each region of an arm's segmentation, beside what it is scored against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.metrics.imaging import AGREEMENT
from clinrecon.core.volume import Array, Volume
from clinrecon.measures.measure import Evidence, Value
from clinrecon.measures.surfaces import Distances, border_distances, bounding_box, element_distances


@dataclass(frozen=True)
class Pair:
    """One region in both segmentations, with axes (k, j, i), cropped to the box that holds them.

    Attributes:
        steps: 3x3; row n is the displacement in mm of one step along axis n.
        suffix: ``_agreement`` when ``truth`` is the reference arm's segmentation, and otherwise empty.
    """

    region: str
    predicted: Array
    truth: Array
    steps: Array
    suffix: str = ""

    @cached_property
    def counts(self) -> tuple[int, int, int]:
        """Voxels in the prediction, in the truth and in both."""
        first, second = self.predicted, self.truth
        return (
            int(np.count_nonzero(first)),
            int(np.count_nonzero(second)),
            int(np.count_nonzero(first & second)),
        )

    @cached_property
    def border_distances(self) -> Distances:
        return border_distances(self.predicted, self.truth, self.steps)

    @cached_property
    def element_distances(self) -> Distances:
        return element_distances(self.predicted, self.truth, self.steps)

    @property
    def dice(self) -> float:
        predicted, true, both = self.counts
        return 2 * both / (predicted + true)

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.steps))) / 1000

    @property
    def emptiness(self) -> str:
        """Which masks are empty, as a note; empty text if neither is."""
        predicted, true, _ = self.counts
        truth = "the reference arm's segmentation" if self.suffix else "the labels"
        if predicted:
            return "" if true else f"region absent from {truth}"
        return "region absent from the segmentation" + ("" if true else f" and from {truth}")

    def value(self, metric: str, value: float, note: str = "") -> Value:
        return Value(self.region, metric + self.suffix, float(value), note)


def cropped_pair(region: str, predicted: Array, truth: Array, steps: Array, suffix: str = "") -> Pair:
    box = bounding_box(predicted | truth)
    return Pair(region, np.ascontiguousarray(predicted[box]), np.ascontiguousarray(truth[box]), steps, suffix)


def segmentation(evidence: Evidence) -> Volume:
    """The arm's regions, which a measure of them cannot do without."""
    if evidence.regions is None:
        raise InputError("there is no segmentation to measure", "Add a `segmenter`, or leave the measure out.")
    return evidence.regions


def pairs(evidence: Evidence) -> list[Pair]:
    """Each segmented region with its labels or, if it has none, with the reference arm's segmentation."""
    regions, labels, reference = segmentation(evidence), evidence.labels, evidence.reference_regions
    found = []
    for name in regions.channels:
        if labels and name in labels.channels:
            truth, suffix = labels, ""
        elif evidence.is_reference:
            continue
        elif reference and name in reference.channels:
            truth, suffix = reference, AGREEMENT
        else:
            cause = f"region {name} has neither labels nor a segmentation of the reference arm"
            raise InputError(cause, "Give one of them, under the same region name.")
        found.append(cropped_pair(name, regions[name].T, truth[name].T, regions.affine[:3, 2::-1].T, suffix))
    return found


def with_agreement(definitions: dict[str, str]) -> dict[str, str]:
    """These definitions, and those of the same metrics scored against the reference arm."""
    caveat = "Scored against the reference arm's segmentation for want of labels: agreement, not accuracy."
    return definitions | {name + AGREEMENT: f"{text} {caveat}" for name, text in definitions.items()}
