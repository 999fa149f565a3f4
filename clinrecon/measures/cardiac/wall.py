"""Following the wall: its ridge along each normal, the valve plane, and a smooth surface through both."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve
from scipy.special import softmax

from clinrecon.core.volume import Array
from clinrecon.measures.cardiac.shell import LENGTH, Shell
from clinrecon.measures.cardiac.space import Field

RIM_MM = 4.0
"""Samples stop this far short of the valve plane, where blur alone halves the uptake."""

_STEP_MM = 1.5
_OFFSETS = _STEP_MM * np.arange(-17, 18)
_ANGLES = np.radians(np.arange(0, 360, 12))
_DEPTHS = (np.arange(16)[:, None] + 0.5) / 16  # Equal steps in depth are near-equal steps in area.


@dataclass(frozen=True, eq=False)
class Ridge:
    """Along each normal: the wall's offset outward in millimetres, and the confidence in it from 0 to 1."""

    offset: Array
    confidence: Array


def across(points: Array, normals: Array, offsets: Array) -> Array:
    """Points at each offset along each normal, with axes (..., offset, xyz)."""
    return points[..., None, :] + offsets[:, None] * normals[..., None, :]


def find_ridge(field: Field, points: Array, normals: Array, reach_mm: float) -> Ridge:
    """The sharpest crest near each point.

    Curvature is blind to the slope that a nearby liver adds. The square root and the capped confidence let a
    faint wall count nearly as much as a hot one.
    """
    profiles = np.sqrt(field(across(points, normals, _OFFSETS)))
    crest = -np.diff(ndimage.gaussian_filter1d(profiles, 4.5 / _STEP_MM, mode="nearest"), 2)
    offsets = _OFFSETS[1:-1]
    inner = crest[..., 1:-1]
    summit = (inner > crest[..., :-2]) & (inner >= crest[..., 2:])
    merit = np.maximum(inner, 0) * summit * np.exp(-0.5 * (offsets[1:-1] / reach_mm) ** 2)
    index = merit.argmax(axis=-1)[..., None] + 1
    before, top, after = np.moveaxis(np.take_along_axis(crest, index + np.arange(-1, 2), -1), -1, 0)
    shift = np.clip(0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-12), -1, 1)
    strength = merit.max(axis=-1)
    confidence = np.tanh((strength / (0.5 * np.quantile(strength, 0.75) + 1e-12)) ** 2)
    return Ridge(offsets[index[..., 0]] + shift * _STEP_MM, confidence)


def fit_shell(field: Field, shell: Shell, *, fixed_axis: bool = False) -> Shell:
    """Alternate between finding the wall, fitting the ellipsoid and placing its valve plane."""
    for reach in (10.0,) * 3 + (8.0,) * 3 + (6.0,) * 8:
        points, normals = shell.surface(_DEPTHS * (shell.rim(_ANGLES) - RIM_MM), _ANGLES)
        ridge = find_ridge(field, points, normals, reach)
        crests = (points + ridge.offset[..., None] * normals).reshape(-1, 3)
        shell = shell.fitted(crests, ridge.confidence.ravel() / len(crests), fixed_axis=fixed_axis)
        if not fixed_axis:
            shell = _with_valve_plane(field, shell)
    return shell


def _with_valve_plane(field: Field, shell: Shell) -> Shell:
    """The plane at which uptake falls off most steeply all around. A defect's edge spans only some angles."""
    step = 2.0
    depths = np.arange(1.2 * shell.radius, 4.2 * shell.radius + 10, step)
    points, normals = shell.surface(depths[:, None], _ANGLES)
    uptake = field(across(points, normals, np.array([-4.0, 0.0, 4.0]))).max(axis=-1)
    level = uptake[depths < max(shell.length, depths[1])].max(axis=0)
    uptake /= np.maximum(level, 0.6 * np.quantile(level, 0.75)) + 1e-12
    # What is left of the wall at each depth. Uptake that rises again belongs to something else.
    ring = np.quantile(uptake, 0.6, axis=1) + 1e-12
    top = ring[depths < max(shell.length, depths[1])].argmax()
    left = np.r_[np.ones(top), np.minimum.accumulate(ring[top:]) / ring[top]]
    uptake[top:] *= (left * ring[top] / ring)[top:, None]
    fall = -ndimage.gaussian_filter1d(np.minimum(uptake, 1), 3 / step, axis=0, order=1, mode="nearest") / step

    tilts = np.array([(lateral, anterior) for lateral in range(-4, 17, 2) for anterior in range(-8, 9, 2)])
    shifts = tilts @ [np.cos(_ANGLES), np.sin(_ANGLES)] / step
    rows = np.arange(len(depths))[:, None, None] + shifts
    columns = np.broadcast_to(np.arange(len(_ANGLES)), rows.shape)
    merit = ndimage.map_coordinates(np.tanh(fall / 0.04), [rows, columns], order=1).mean(axis=-1)
    merit *= np.clip(left / 0.25 - 1, 0, 1)[:, None]
    merit -= (0.4 * np.log(depths / shell.radius / LENGTH) ** 2 + 2 * (left - 0.62) ** 2)[:, None]
    merit -= 0.0007 * ((tilts - (4, 0)) ** 2).sum(axis=1)
    weights = softmax(merit / 0.055)  # A mean over the good planes is steadier than the best one.
    return replace(shell, length=float(weights.sum(axis=1) @ depths), tilt=tuple(weights.sum(axis=0) @ tilts))


def follow_wall(field: Field, points: Array, normals: Array) -> Array:
    """Move a (ring, sector, xyz) grid onto the wall, keeping its own shape across any gap."""
    offset = np.zeros(points.shape[:2])
    for _ in range(2):
        ridge = find_ridge(field, points + offset[..., None] * normals, normals, 5.0)
        weights = (ridge.confidence / (1 + (ridge.offset / 3) ** 2)).ravel()
        system = sparse.diags_array(weights + 0.05) + _roughness(*offset.shape)
        offset = spsolve(system.tocsc(), weights * (offset + ridge.offset).ravel()).reshape(offset.shape)
    # On a curved, blurred wall the sharpest bend lies a little outside the highest uptake.
    nearby = np.arange(-8, 8.1, 0.25)
    profile = field(across(points + offset[..., None] * normals, normals, nearby)[:, ::3]).mean(axis=(0, 1))
    shift = softmax(100 * profile / (profile.max() + 1e-12)) @ nearby
    return points + (offset[..., None] + shift) * normals


@cache
def _roughness(rings: int, sectors: int) -> sparse.sparray:
    """A membrane's energy on a polar grid, stiffer around the small rings near the apex."""
    along = sparse.kron(np.diff(np.eye(rings), axis=0), sparse.eye_array(sectors), format="csr")
    tightness = 1 / np.minimum((np.arange(rings) + 0.5) / (rings / 2), 1)
    around = sparse.kron(np.diag(tightness), np.roll(np.eye(sectors), 1, 0) - np.eye(sectors), format="csr")
    return 2 * along.T @ along + 6 * around.T @ around
