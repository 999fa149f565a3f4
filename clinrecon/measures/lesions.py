"""Lesion-wise measures, as the BraTS 2023 challenge defines them."""

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt
from scipy.ndimage import binary_dilation, find_objects, generate_binary_structure, label

from clinrecon.core.metrics.imaging import EMPTY_DISTANCE_MM
from clinrecon.measures.measure import Evidence, Measure, Value
from clinrecon.measures.pairs import Pair, cropped_pair, pairs, with_agreement
from clinrecon.measures.surfaces import bounding_box

_EDGES, _CORNERS = generate_binary_structure(3, 2), generate_binary_structure(3, 3)


class Lesionwise(Measure):
    """Dice and HD95 per lesion, and the numbers of missed and invented lesions."""

    needs = ("regions",)
    citations = (
        "Moawad AW et al. The Brain Tumor Segmentation (BraTS-METS) Challenge 2023: brain metastasis "
        "segmentation on pre-treatment MRI. arXiv:2306.00838.",
    )
    dilation: PositiveInt = 3
    """Voxels of dilation before true lesions are matched. BraTS uses 1 for meningioma and metastases."""
    smallest_mm3: NonNegativeFloat = 50
    """True lesions of at most this volume are left out. BraTS uses 2 for metastases."""

    def definitions(self) -> dict[str, str]:
        lesions = (
            f"As in BraTS 2023, true parts that join when dilated by {self.dilation} voxels are one lesion, "
            f"lesions of at most {self.smallest_mm3:g} mm³ are left out, and each is matched with all the "
            "26-connected predicted components that touch its dilated footprint."
        )
        mean = "averaged over lesions and unmatched components; a miss or an unmatched component scores"
        return with_agreement(
            {
                "lesion_dice": f"Dice per lesion, {mean} 0. {lesions}",
                "lesion_hd95": f"Area-weighted HD95 per lesion, {mean} {EMPTY_DISTANCE_MM:g} mm. {lesions}",
                "missed_lesions": f"Lesions that no predicted component matches. {lesions}",
                "invented_lesions": f"Unmatched predicted components, however small. {lesions}",
            }
        )

    def compute(self, evidence: Evidence) -> list[Value]:
        return [value for pair in evidence.shared(pairs) for value in self._values(pair)]

    def _values(self, pair: Pair) -> list[Value]:
        found, missed, invented = self._match(pair) if any(pair.counts) else ([], 0, 0)
        dice = [lesion.dice for lesion in found] + [0.0] * (missed + invented)
        hd95 = [lesion.element_distances.weighted_percentile(95) for lesion in found]
        hd95 += [EMPTY_DISTANCE_MM] * (missed + invented)
        note = pair.emptiness or ("" if dice else "no lesion is large enough to count")
        return [
            pair.value("lesion_dice", float(np.mean(dice or [1.0])), note),
            pair.value("lesion_hd95", float(np.mean(hd95 or [0.0])), note),
            pair.value("missed_lesions", missed),
            pair.value("invented_lesions", invented),
        ]

    def _match(self, pair: Pair) -> tuple[list[Pair], int, int]:
        """Each lesion that was found with its prediction, and the numbers missed and invented."""
        components, count = label(pair.predicted, _CORNERS)
        if not pair.counts[1]:
            return [], 0, count
        box = bounding_box(pair.truth, self.dilation)
        footprints, _ = label(binary_dilation(pair.truth[box], _EDGES, self.dilation), _CORNERS)
        found, missed, matched = [], 0, np.zeros(count + 1, bool)
        for number, part in enumerate(find_objects(footprints), 1):
            footprint = footprints[part] == number
            touching = np.zeros_like(matched)
            touching[components[box][part][footprint]] = True
            touching[0] = False
            matched |= touching
            lesion = np.zeros_like(pair.truth)
            lesion[box][part] = pair.truth[box][part] & footprint
            if np.count_nonzero(lesion) * pair.voxel_ml * 1000 <= self.smallest_mm3 + 1e-6:
                continue
            if touching.any():
                found.append(cropped_pair(pair.region, touching[components], lesion, pair.steps))
            else:
                missed += 1
        return found, missed, count - int(matched.sum())
