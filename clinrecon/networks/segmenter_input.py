"""The preprocessing that every arm passes through before a segmenter. It looks at that arm's image alone."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from nibabel.orientations import apply_orientation, axcodes2ornt, io_orientation, ornt_transform
from scipy import ndimage
from torch import Tensor
from torch.nn import functional as F

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume

Normalisation = Literal["foreground", "slice", "none"]
DESCRIPTIONS = {
    "foreground": "In every arm, each channel was standardised over the head found in that arm's own image.",
    "slice": "In every arm, each slice was clipped to its 1st and 99th percentiles and standardised.",
    "none": "Intensities were passed to it unchanged.",
}

_FOREGROUND_SHARE = 0.4
_MARGIN_VOXELS = 4
_SPACING_TOLERANCE = 0.1
_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))


@dataclass(frozen=True, eq=False)
class Frame:
    """How a volume is turned, cropped and resampled for a network, and how a result gets back.

    Attributes:
        grid: The volume it was made for.
        orientation: The direction codes of the network's axes (i, j, k), such as ``LPS``.
        box: The crop, along (slice, row, column) of the turned volume.
        size: Voxels along (slice, row, column) after resampling.
        slice_mm: The distance between slices after resampling.
    """

    grid: Volume
    orientation: str
    box: tuple[slice, ...]
    size: tuple[int, ...]
    slice_mm: float

    def enter(self, volume: Volume) -> Tensor:
        """Any volume on the grid as a float (channel, slice, row, column) tensor."""
        cropped = _turn(volume, self.orientation)[(slice(None), *self.box)]
        return _resample(torch.from_numpy(np.array(cropped, np.float32, order="C")), self.size)

    def leave(self, probabilities: Tensor, names: tuple[str, ...], threshold: float = 0.5) -> Volume:
        """(region, slice, row, column) probabilities as masks on the grid."""
        slices = np.zeros((len(names), *self.grid.shape[::-1]), bool)
        masks = Volume(slices.transpose(0, 3, 2, 1), self.grid.affine, names)
        window = _turn(masks, self.orientation)[(slice(None), *self.box)]
        window[...] = (_resample(probabilities, window.shape[1:]) > threshold).numpy()
        return masks


def prepare(
    volume: Volume,
    normalisation: Normalisation,
    *,
    orientation: str = "LPS",
    spacing_mm: tuple[float | None, ...] = (1, 1, None),
) -> tuple[Tensor, Frame]:
    """A network's (channel, slice, row, column) input, and its frame.

    ``foreground`` standardises each channel over the head found in this volume, zeroes the rest and crops to it.
    That stands in for "non-zero voxels", which a reconstruction does not have. ``slice`` clips each whole slice to
    its 1st and 99th percentiles and standardises it. Axes within 10% of ``spacing_mm`` are not resampled.
    """
    turned = _turn(volume, orientation)
    box = tuple(slice(0, side) for side in turned.shape[1:])
    if normalisation == "foreground":
        head = foreground(turned)
        box = _bounds(head)
    order = np.argsort(_turning(volume, orientation)[:, 0])
    spacing = volume.spacing[order][::-1]
    zoom = [
        now / want if want and abs(now / want - 1) > _SPACING_TOLERANCE else 1
        for now, want in zip(spacing, spacing_mm[::-1], strict=True)
    ]
    size = tuple(max(1, round((part.stop - part.start) * z)) for part, z in zip(box, zoom, strict=True))
    frame = Frame(volume, orientation, box, size, float(spacing[0] / zoom[0]))
    image = frame.enter(volume)
    if normalisation == "foreground":
        inside = _resample(torch.from_numpy(head[box].astype(np.float32))[None], size)[0].round_()
        for channel in image:
            channel.sub_(torch.vdot(channel.flatten(), inside.flatten()) / inside.sum()).mul_(inside)
            channel /= (channel.square().sum() / inside.sum()).sqrt().clamp_min(1e-30)
    elif normalisation == "slice":
        low, high = torch.from_numpy(np.percentile(image, (1, 99), axis=(2, 3), keepdims=True)).float()
        deviation, mean = torch.std_mean(image.clamp_(low, high), (2, 3), correction=0, keepdim=True)
        image = (image - mean) / deviation.clamp_min(1e-30)
    return image, frame


def foreground(slices: Array) -> Array:
    """Where (channel, slice, row, column) images exceed 40% of their tissue's mean, with holes filled."""
    level = np.zeros(slices.shape[1:], np.float32)
    for channel in slices:
        sample = channel[:, ::3, ::3]
        if not (tissue := sample[sample > max(sample.mean(), 0)]).size:
            raise InputError("a channel of the image is blank", "Check the image or the method that made it.")
        level += channel * np.float32(1 / (tissue.mean() * len(slices)))
    head = level > _FOREGROUND_SHARE
    box = _bounds(head)
    # A frame of background joins all of each slice's outside into the part that holds its corner.
    parts = ndimage.label(np.pad(~head[box], ((0, 0), (1, 1), (1, 1)), constant_values=True), _IN_PLANE)[0]
    head[box] = parts[:, 1:-1, 1:-1] != parts[:, :1, :1]
    return head


def with_context(image: Tensor, slices: Tensor, context_mm: float, slice_mm: float) -> Tensor:
    """A (batch, channel, row, column) batch of ``slices``, with those about ``context_mm`` below and above."""
    step = max(1, round(context_mm / slice_mm))
    index = slices[:, None] + torch.tensor([0, -step, step] if context_mm else [0])
    return image.transpose(0, 1)[index.clamp(0, image.shape[1] - 1)].flatten(1, 2)


def _bounds(mask: Array) -> tuple[slice, ...]:
    box = []
    for axis, side in enumerate(mask.shape):
        filled = np.flatnonzero(mask.any(tuple({0, 1, 2} - {axis})))
        first, last = (filled[0], filled[-1]) if filled.size else (0, side)
        margin = _MARGIN_VOXELS if axis else 0
        box.append(slice(max(first - margin, 0), min(last + 1 + margin, side)))
    return tuple(box)


def _turning(volume: Volume, orientation: str) -> Array:
    return ornt_transform(io_orientation(volume.affine), axcodes2ornt(orientation))


def _turn(volume: Volume, orientation: str) -> Array:
    """A writable (channel, slice, row, column) view with axes flipped and swapped into ``orientation``."""
    return apply_orientation(np.moveaxis(volume.data, 0, 3), _turning(volume, orientation)).T


def _resample(image: Tensor, size: tuple[int, ...]) -> Tensor:
    return image if image.shape[1:] == size else F.interpolate(image[None], size, mode="trilinear")[0]
