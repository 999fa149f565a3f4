"""The tumour network as a segmenter."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat
from scipy.ndimage import gaussian_filter1d

from clinrecon.core.volume import Volume
from clinrecon.networks.brats_unet import BratsUNetSize
from clinrecon.networks.inference import Precision
from clinrecon.networks.segmenter_input import DESCRIPTIONS, prepare
from clinrecon.networks.tumour import REGIONS, drop_specks, tumour_probabilities
from clinrecon.networks.weights import Weights, WeightsSource, open_weights
from clinrecon.study.methods.method import Aligned
from clinrecon.study.parts import Arm
from clinrecon.study.segmenters.segmenter import Segmenter


class TumourSegmenter(Segmenter):
    """The SwinMR paper's residual U-Net, on axial slices at 1 mm."""

    type: str = "brats_unet"
    weights: WeightsSource = "brats-unet-small"
    """A bundled name, a file from `clinrecon train`, or a hub id."""
    mirror: bool = True
    """Whether to average with the prediction for the left-right mirror image."""
    smoothing_mm: NonNegativeFloat = 1.5
    """The sigma of a Gaussian that smooths the whole tumour's probability from slice to slice."""
    min_lesion_ml: NonNegativeFloat = 0.5
    """Separate tumours smaller than this are removed."""

    modalities: ClassVar[tuple[str, ...]] = ("mri",)
    citations: ClassVar[tuple[str, ...]] = (
        "Noori M, Bahri A, Mohammadi K. Attention-guided version of 2D UNet for automatic brain tumor "
        "segmentation. ICCKE 2019.",
    )

    @cached_property
    def _weights(self) -> Weights:
        return open_weights(self.weights, expect=self.type)

    @property
    def _size(self) -> BratsUNetSize:
        return self._weights.module.size  # type: ignore[return-value]

    @property
    def regions(self) -> tuple[str, ...]:
        return REGIONS

    @property
    def inputs(self) -> tuple[str, ...]:
        return self._weights.card.channels if self._weights.card else ()

    def networks(self) -> Sequence[Weights]:
        return [self._weights]

    def describe(self) -> str:
        sentences = [
            "A 2-D residual U-Net with squeeze-and-excitation segmented the whole tumour (WT), tumour core (TC) "
            "and enhancing tumour (ET) on axial slices.",
            DESCRIPTIONS[self._size.normalisation],
            "Probabilities were averaged with those of the mirror image." * self.mirror,
            f"WT's probability was smoothed across slices (sigma {self.smoothing_mm:g} mm)." * bool(self.smoothing_mm),
            f"Separate tumours under {self.min_lesion_ml:g} mL were removed." * bool(self.min_lesion_ml),
        ]
        return " ".join(filter(None, sentences))

    def segment(self, image: Aligned, arm: Arm, precision: Precision) -> Volume:
        given, frame = prepare(image.image.select(self.inputs), self._size.normalisation)
        settings = (self._size.context_mm, frame.slice_mm, precision)
        found = tumour_probabilities(self._weights.module, given, *settings)
        if self.mirror:
            found = (found + tumour_probabilities(self._weights.module, given.flip(3), *settings).flip(3)) / 2
        if self.smoothing_mm:
            smooth = gaussian_filter1d(found[0].numpy(), self.smoothing_mm / frame.slice_mm, axis=0)
            found[0] = torch.from_numpy(smooth).maximum(found[1])  # The core stays inside the whole.
        return drop_specks(frame.leave(found, REGIONS), self.min_lesion_ml)
