"""Four MR contrasts of a brain with a tumour."""

import numpy as np
from scipy.ndimage import gaussian_filter

from clinrecon.core.volume import Array
from clinrecon.mri.phantom.anatomy import Anatomy
from clinrecon.mri.phantom.shapes import Grid
from clinrecon.mri.phantom.tumour import Tumour

CHANNELS = ("flair", "t1", "t1ce", "t2")

# The range of each tissue's signal over that of white matter, per channel. Each case draws from it.
_SIGNAL = {
    "grey": ((1.15, 1.40), (0.66, 0.80), (0.70, 0.86), (1.30, 1.65)),
    "nuclei": ((1.05, 1.25), (0.80, 0.90), (0.84, 0.94), (1.10, 1.35)),
    "lining": ((1.35, 1.75), (0.82, 0.95), (0.85, 0.95), (1.25, 1.60)),
    "fluid": ((0.20, 0.45), (0.24, 0.38), (0.28, 0.42), (2.70, 4.00)),
    "vessels": ((0.60, 1.10), (0.55, 0.85), (1.70, 2.80), (0.90, 1.60)),
    "oedema": ((1.55, 2.10), (0.72, 0.90), (0.74, 0.92), (1.60, 2.30)),
    "core": ((1.55, 2.20), (0.62, 0.82), (0.64, 0.85), (1.90, 2.60)),
    "necrosis": ((1.10, 2.50), (0.48, 0.70), (0.48, 0.72), (2.50, 3.50)),
    "enhancing": ((1.45, 2.05), (0.66, 0.90), (1.35, 2.20), (1.50, 2.20)),
}


def paint(rng: np.random.Generator, grid: Grid, anatomy: Anatomy, tumour: Tumour, pixel: float) -> Array:
    """Noise-free images with axes (channel, slice, row, column), in which white matter is about 1.

    Each contrast has its own bias field and its own in-plane resolution. ``pixel`` is in mm.
    """
    shares = {
        "grey": anatomy.grey,
        "nuclei": anatomy.nuclei,
        "lining": anatomy.lining,
        "oedema": tumour.whole,
        "fluid": anatomy.fluid,
        "vessels": anatomy.vessels,
        "core": tumour.core,
        "necrosis": tumour.core * tumour.necrosis,
        "enhancing": tumour.enhancing,
    }
    coarse, fine = grid.noise(rng, 7), grid.noise(rng, 2.2)
    images = np.ones((len(CHANNELS), *coarse.shape), np.float32)
    for channel, image in enumerate(images):
        for tissue, share in shares.items():
            image += share * (rng.uniform(*_SIGNAL[tissue][channel]) - image)
        water = -0.6 if CHANNELS[channel] in ("t1", "t1ce") else 1.0
        image *= 1 + water * (0.02 + 0.05 * tumour.whole) * coarse + water * (0.02 + 0.08 * tumour.core) * fine
        if CHANNELS[channel] == "t1ce":
            image *= 1 + 0.17 * tumour.enhancing * fine
        image *= np.exp(rng.uniform(0.02, 0.07) * grid.noise(rng, 55))
        image[...] = gaussian_filter(image, rng.uniform(0.3, 0.8, 2) / pixel, axes=(1, 2))
    return images
