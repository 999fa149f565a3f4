"""Using an empty background to fill in k-space that was not sampled."""

import torch
from torch import Tensor

from clinrecon.mri.encoding import Encoding
from clinrecon.mri.fourier import power

_STEPS = 12
_EMPTY, _FILLED = 0.008, 0.018
_TRUSTED, _REFUSED = 0.04, 0.12


def clear_background(image: Tensor, magnitude: Tensor, encoding: Encoding) -> Tensor:
    """One coil's complex (slice, row, column) images, changed at unsampled points alone so as to empty the background.

    The background is where ``magnitude``, an estimate that peaks near 1, is dark. A slice is left as it is unless
    that succeeds: a background that holds noise or signal would pass them on to the anatomy.
    """
    inside = ((magnitude - _EMPTY) / (_FILLED - _EMPTY)).clamp(0, 1)
    keep, cleared, ahead = inside.to(image.dtype), image, image
    for step in range(_STEPS):
        masked = ahead * keep
        cleared, previous = masked + encoding.normal(image - masked), cleared
        ahead = torch.lerp(previous, cleared, 1 + step / (step + 3))
    left, before = ((power(each) * (1 - inside)).sum((1, 2), keepdim=True) for each in (cleared, image))
    success = ((_REFUSED - left / before.clamp_min(1e-30)) / (_REFUSED - _TRUSTED)).clamp(0, 1)
    return image + success * (cleared - image)
