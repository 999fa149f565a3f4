"""From the tumour network's classes to the three nested regions."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor, nn

from clinrecon.core.volume import Volume
from clinrecon.networks.inference import Precision, predict
from clinrecon.networks.segmenter_input import with_context

REGIONS = ("WT", "TC", "ET")


def region_probabilities(logits: Tensor) -> Tensor:
    """The probabilities of WT, TC and ET from the logits of background, oedema, necrotic core and enhancement."""
    _, oedema, core, enhancing = logits.float().contiguous().softmax(1).unbind(1)
    return torch.stack([oedema + core + enhancing, core + enhancing, enhancing], 1)


def tumour_probabilities(
    module: nn.Module, image: Tensor, context_mm: float, slice_mm: float, precision: Precision = "auto"
) -> Tensor:
    """(region, slice, row, column) probabilities for a prepared (channel, slice, row, column) image."""
    batch = with_context(image, torch.arange(image.shape[1]), context_mm, slice_mm)
    return predict(module, batch, precision, finish=region_probabilities).transpose(0, 1)


def drop_specks(regions: Volume, min_ml: float) -> Volume:
    """Clear, in place, each 26-connected part of the first region that is under ``min_ml``, from every region."""
    for box in ndimage.find_objects(regions.slices[0].view(np.uint8)):
        parts = ndimage.label(regions.slices[0][box], np.ones((3, 3, 3)))[0]
        regions.slices[:, *box] &= (np.bincount(parts.ravel()) * regions.voxel_ml >= min_ml)[parts]
    return regions
