"""Catching an image whose intensity scale is not the reference's, and matching it by a declared rule.

``match_intensity(image, reference, rule)`` takes two volumes on one grid and returns the matched image. With
``rule=None``, the default of a setting of type ``IntensityRule | None``, it changes nothing, and raises
``InputError`` if the scale is plainly different. ``describe_rule`` gives the sentence for the methods
section.
"""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume

IntensityRule = Literal["none", "least_squares", "linear", "per_slice"] | PositiveFloat

_FITTED = "fitted to the reference by least squares, which can only flatter the method"
_SENTENCES = {
    None: "Intensities were used as given, after a check that their scale is the reference's.",
    "none": "Intensities were used as given, whatever their scale.",
    "least_squares": f"Each channel was multiplied by one factor, {_FITTED}.",
    "linear": f"Each channel was given one factor and one offset, {_FITTED}.",
    "per_slice": f"Each slice was multiplied by its own factor, {_FITTED}.",
}
_TOLERANCE, _WIDEST_TOLERANCE = 0.08, 0.6


def describe_rule(rule: IntensityRule | None) -> str:
    return _SENTENCES[rule] if rule is None or isinstance(rule, str) else f"Intensities were multiplied by {rule:g}."


def scale_mismatch(image: Volume, reference: Volume) -> dict[str, float]:
    """For each channel on another scale, roughly how many times larger than the reference it is.

    Undersampling removes signal, so it lowers the slope of the image on the reference but not the inverse
    slope; noise does the opposite. The true scale lies between the two, and a channel is listed when that
    interval misses 1 by more than 8%. The allowance grows with the share of the image that the reference
    cannot explain.
    """
    ratios = {}
    for name in image.channels:
        ours, theirs = image[name].T, reference[name].T
        cross, own, other = (_dot(a, b).sum() for a, b in ((ours, theirs), (ours, ours), (theirs, theirs)))
        if own and other:
            explained = cross**2 / (own * other)
            spread = -np.log(max(explained, 0.1)) / 2
            ratio = float(np.sqrt(own / other))
            if abs(np.log(ratio)) - spread > min(np.log1p(_TOLERANCE) + 1 - explained, _WIDEST_TOLERANCE):
                ratios[name] = ratio
    return ratios


def match_intensity(image: Volume, reference: Volume, rule: IntensityRule | None) -> Volume:
    """``image`` on the reference's intensity scale. Both must lie on one grid."""
    if rule is None and (ratios := scale_mismatch(image, reference)):
        name, ratio = next(iter(ratios.items()))
        raise InputError(
            f"channel {name} is on another intensity scale, about {ratio:.3g} times the reference's",
            "Declare how to match it with `intensity`: least_squares, linear, per_slice, a factor, or none.",
        )
    if rule is None or rule == "none":
        return image
    arrays = {name: _matched(image[name].T, reference[name].T, rule).T for name in image.channels}
    return Volume.stack(arrays, image.affine)


def _matched(image: Array, reference: Array, rule: IntensityRule) -> Array:
    if not isinstance(rule, str):
        return image * np.float32(rule)
    offset = 0.0
    if rule == "linear":
        image, offset = image - float(image.mean(dtype=float)), float(reference.mean(dtype=float))
    cross, own = _dot(image, reference), _dot(image, image)
    if rule != "per_slice":
        cross, own = cross.sum(keepdims=True), own.sum(keepdims=True)
    factor = np.divide(cross, own, out=np.zeros_like(own), where=own > 0)
    return image * factor.astype(np.float32)[:, None, None] + offset


def _dot(first: Array, second: Array) -> Array:
    """The inner product of each pair of slices, summed in double precision."""
    return np.einsum("kji,kji->k", first, second, dtype=float)
