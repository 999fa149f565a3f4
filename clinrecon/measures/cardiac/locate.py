"""Finding the left ventricle on one image."""

from dataclasses import replace
from typing import Self

import numpy as np
from pydantic import model_validator

from clinrecon.core.errors import InputError
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Array, Volume
from clinrecon.measures.cardiac.quality import Quality, assess
from clinrecon.measures.cardiac.right_ventricle import right_wall_line
from clinrecon.measures.cardiac.search import candidates
from clinrecon.measures.cardiac.segments import ANGLES, RINGS, SECTORS, ring_depths
from clinrecon.measures.cardiac.shell import LENGTH, Shell
from clinrecon.measures.cardiac.space import Field, unit
from clinrecon.measures.cardiac.ventricle import Ventricle
from clinrecon.measures.cardiac.wall import RIM_MM, across, fit_shell, follow_wall

_BY_HAND = "Check the image and its orientation, or give this case's apex and base as an override."

Position = tuple[float, float, float]


class VentricleNotFoundError(InputError):
    """Nothing in the image passed the quality check."""


class Override(Settings):
    """What the user sets for one case, in RAS+ millimetres."""

    apex: Position | None = None
    """The middle of the wall at the apex. With `base`, it replaces the search and the quality check."""
    base: Position | None = None
    """The middle of the valve plane."""
    line: tuple[Position, Position] | None = None
    """The ends of a line along which the FWHM of the highest peak is measured."""

    @model_validator(mode="after")
    def _plausible(self) -> Self:
        if (self.apex is None) != (self.base is None):
            raise ValueError("apex and base must be given together")
        if self.apex and self.base:
            axis = np.subtract(self.apex, self.base)
            if not 30 <= (length := np.linalg.norm(axis)) <= 160:
                raise ValueError(f"apex and base are {length:.0f} mm apart, where 30 to 160 mm is expected")
            if np.hypot(*axis[:2]) < 0.05 * length:
                raise ValueError("the axis runs from head to foot, which leaves the anterior wall undefined")
        if self.line and not 5 <= np.linalg.norm(np.subtract(*self.line)) <= 500:
            raise ValueError("the line must be 5 to 500 mm long")
        return self


def locate(image: Volume, *, override: Override | None = None) -> Ventricle:
    """The left ventricle in a perfusion image whose affine places it in the patient.

    Raises:
        VentricleNotFoundError: If nothing passes for one. The message says what the best candidate lacked.
    """
    _require_plausible_grid(image)
    override = override or Override()
    field = Field.smoothed(image, 2.0)
    if override.apex and override.base:
        quality = _between(field, np.array(override.apex), np.array(override.base))
    else:
        quality = _search(field)

    shell = quality.shell
    rim = shell.rim(ANGLES)
    depths = np.minimum(ring_depths(np.arange(RINGS)[:, None] + 0.5, rim), rim - RIM_MM)
    points, normals = shell.surface(depths, ANGLES)
    surface = follow_wall(field, points, normals)
    if not field.covers(surface).all():
        cause = "part of the ventricle lies outside the image"
        raise VentricleNotFoundError(cause, "Use an image that holds all of it, and check any override.")
    lines = {"RV": right_wall_line(field, surface, shell.axis), "line": override.line}
    return Ventricle(
        apex=shell.apex if override.apex else shell.apex + (surface - points)[0].mean(axis=0),
        base=shell.apex - shell.length * shell.axis,
        surface=surface,
        normals=normals,
        areas=_areas(shell),
        edges_mm=_edges(field, surface, normals),
        lines={name: ends for name, ends in lines.items() if ends},
        likeness=quality.likeness,
        manual=override.apex is not None,
    )


def _require_plausible_grid(image: Volume) -> None:
    extent = image.spacing * image.shape
    if not (image.voxel_ml > 0 and extent.min() >= 40 and extent.max() <= 1000 and image.spacing.max() <= 12):
        cause = "the image spans {:.0f} x {:.0f} x {:.0f} mm".format(*extent)
        cause += " in voxels of {:.3g} x {:.3g} x {:.3g} mm, which is no cardiac volume".format(*image.spacing)
        raise VentricleNotFoundError(cause, "Check the voxel size in the header, or crop to the chest.")


def _search(field: Field) -> Quality:
    judged = []
    for candidate in candidates(field):
        quality = assess(field, fit_shell(field, candidate.shell))
        judged.append((quality, quality.faults(candidate.lead)))
    if not judged:
        raise VentricleNotFoundError("the image holds no uptake that could be a ventricle", _BY_HAND)
    best, faults = max(judged, key=lambda each: each[0].likeness - 0.1 * bool(each[1]))
    if faults:
        cause = f"no left ventricle was found; as for the best candidate, {' and '.join(faults[:2])}"
        raise VentricleNotFoundError(cause, _BY_HAND)
    shell = best.shell
    turned = Shell.typical(shell.apex - shell.axis * shell.length / 2, -shell.axis, shell.radius)
    backward = assess(field, fit_shell(field, turned))
    # A ventricle without uptake at its apex is a tube, which fits about as well either way.
    if backward.tip > 0.6 and backward.likeness > max(best.likeness + 0.05, 0.78):
        cause = "the ventricle's apex points toward the back, so the image's orientation is probably wrong"
        raise VentricleNotFoundError(cause, "Correct the orientation in the header.")
    return best


def _between(field: Field, apex: Array, base: Array) -> Quality:
    """Only the width is fitted, from a narrow, a usual and a wide start."""
    length = float(np.linalg.norm(apex - base))
    starts = [Shell.typical(base, unit(apex - base), scale * length / LENGTH) for scale in (0.75, 1, 1.3)]
    shells = [fit_shell(field, replace(start, apex=apex, length=length), fixed_axis=True) for start in starts]
    return max((assess(field, shell) for shell in shells), key=lambda quality: quality.likeness)


def _areas(shell: Shell) -> Array:
    angles = np.linspace(0, 2 * np.pi, SECTORS + 1)
    corners, _ = shell.surface(ring_depths(np.arange(RINGS + 1)[:, None], shell.rim(angles)), angles)
    diagonals = corners[1:, 1:] - corners[:-1, :-1], corners[1:, :-1] - corners[:-1, 1:]
    return np.linalg.norm(np.cross(*diagonals), axis=-1) / 2


def _edges(field: Field, surface: Array, normals: Array) -> tuple[float, float]:
    """Where the mean profile across the wall rises and falls most steeply."""
    offsets = np.arange(-14, 14.1, 0.5)
    slope = np.gradient(field(across(surface[:, ::3], normals[:, ::3], offsets)).mean(axis=(0, 1)))
    inward, outward = offsets <= -3, offsets >= 3
    return offsets[inward][slope[inward].argmax()], offsets[outward][slope[outward].argmin()]
