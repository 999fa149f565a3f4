"""SSIM against scikit-image, and segmentation measures against MONAI, on whole volumes.

Usage: python benchmarks/measures.py [BRATS_FOLDER PREDICTIONS_FOLDER]

The predictions are `<case>.nii.gz` with the labels of BraTS 2023. Without arguments, a phantom and a shifted
copy of its labels stand in for them.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from monai import metrics
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity
from timing import compare

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.volume import Volume
from clinrecon.io.images import read_image
from clinrecon.io.labels import label_map
from clinrecon.measures import MEASURES, Evidence
from clinrecon.mri.phantom import brain_phantom

SEGMENTATION = ("dice", "iou", "hd95", "nsd")


def load() -> tuple[Volume, list[tuple[Volume, Volume]]]:
    """One image, and pairs of predicted and true regions."""
    if len(sys.argv) < 3:
        image, labels = brain_phantom(0, shape=(240, 240, 155), slice_mm=1)
        return image, [(labels.with_slices(np.roll(labels.slices, 2, axis=3)), labels)]
    pairs = []
    for case in open_cohort(CohortSettings(path=Path(sys.argv[1])), seed=0).cases:
        if (path := Path(sys.argv[2], f"{case.name}.nii.gz")).exists():
            data = case.load()
            pairs.append((label_map("brats2023").regions(read_image(path)), data.labels))
    return data.image, pairs


def main() -> None:
    reference, pairs = load()
    image = reference.with_slices(gaussian_filter(reference.slices, 1.5, axes=3) + 5)

    def scikit_image() -> list[float]:
        scores = []
        for ours, theirs in zip(image.slices, reference.slices, strict=True):
            peak = float(theirs.max())
            slices = [(a, b) for a, b in zip(ours, theirs, strict=True) if b.any()]
            scores.append(np.mean([structural_similarity(a, b, data_range=peak) for a, b in slices]))
        return scores

    def ssim() -> list[float]:
        return [value.value for value in MEASURES["ssim"]().compute(Evidence(image, reference, image))]

    tensors = [[torch.from_numpy(volume.slices)[None] for volume in pair] for pair in pairs]

    def monai() -> list[float]:
        scores = []
        for masks, (_, labels) in zip(tensors, pairs, strict=True):
            surface = {"include_background": True, "spacing": labels.spacing[::-1].tolist()}
            scores += [
                metrics.compute_dice(*masks),
                metrics.compute_iou(*masks),
                metrics.compute_hausdorff_distance(*masks, percentile=95, **surface),
                metrics.compute_surface_dice(*masks, [1.0] * 3, **surface),
            ]
        return torch.cat(scores).ravel().tolist()

    def segmentation() -> list[float]:
        arms = [Evidence(image, reference, image, regions, labels=labels) for regions, labels in pairs]
        return [value.value for arm in arms for name in SEGMENTATION for value in MEASURES[name]().compute(arm)]

    for title, peer, ours in (
        (f"SSIM of {len(image.channels)} volumes (scikit-image)", scikit_image, ssim),
        (f"Dice, IoU, HD95 and NSD of {3 * len(pairs)} regions (MONAI)", monai, segmentation),
    ):
        compare(title, peer, ours)
        gaps = np.abs(np.subtract(peer(), ours()))
        print(f"  largest difference where the peer is finite: {gaps[np.isfinite(gaps)].max():.1e}")


if __name__ == "__main__":
    main()
