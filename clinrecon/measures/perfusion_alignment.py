"""Whether an image's heart lies where the reference's does. If not, the shared geometry would invent a defect."""

import numpy as np

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Array, Volume
from clinrecon.measures.cardiac.space import Field
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.cardiac.wall import across

_STEPS_MM = np.arange(-16.0, 17, 4)
_SHIFTS = np.stack(np.meshgrid(_STEPS_MM, _STEPS_MM, _STEPS_MM), axis=-1).reshape(-1, 3)
_TOLERATED_MM = 5
_CLEAR_GAIN = 0.1
"""How much better a shifted image must correlate, so that blur and noise raise no alarm."""
_UNRELATED = 0.4
"""A correlation that a further blur of 25 mm stays above, and a heart far out of place stays below."""


def _samples(image: Volume, ventricle: Ventricle, shifts: Array) -> Array:
    """Standardised uptake in, inside and outside the wall, as (shift, point). It is capped, for hotter gut."""
    sparse = (slice(2, None, 3), slice(None, None, 4))
    points = across(ventricle.surface[sparse], ventricle.normals[sparse], np.array([-10.0, 0, 10])).reshape(-1, 3)
    values = Field.smoothed(image, 3.0)(points + shifts[:, None])
    values = np.minimum(values, np.quantile(values, 0.9, axis=1, keepdims=True))
    values -= values.mean(axis=1, keepdims=True)
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), np.finfo(float).tiny)


def wall_pattern(reference: Volume, ventricle: Ventricle) -> Array:
    return _samples(reference, ventricle, np.zeros((1, 3)))[0]


def check_alignment(image: Volume, ventricle: Ventricle, pattern: Array) -> None:
    """Raise ``InputError`` if the image is unlike the reference's ``wall_pattern``, or more like it when shifted."""
    correlations, distances = _samples(image, ventricle, _SHIFTS) @ pattern, np.linalg.norm(_SHIFTS, axis=1)
    best, in_place = correlations.argmax(), correlations[distances.argmin()]
    if in_place < _UNRELATED or (distances[best] > _TOLERATED_MM and correlations[best] > in_place + _CLEAR_GAIN):
        cause = "the heart does not lie where the reference's does, so it would be measured in the wrong place"
        raise InputError(cause, "Check the image's position and orientation, or set `registration: true`.")
