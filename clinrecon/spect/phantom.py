"""A seeded torso phantom for myocardial perfusion imaging."""

from dataclasses import dataclass, replace
from typing import Annotated, Self, get_args

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator
from scipy.ndimage import gaussian_filter

from clinrecon.core.errors import InputError, suggest
from clinrecon.core.hashing import derive_seed, digest
from clinrecon.core.settings import Settings
from clinrecon.core.volume import Array, Volume
from clinrecon.spect.canvas import Canvas
from clinrecon.spect.heart import Heart, Lesion
from clinrecon.spect.organs import SOFT_TISSUE, paint_organs
from clinrecon.spect.scanner import Grid
from clinrecon.spect.truth import Sex, State, Territory, TorsoTruth

_Extent = Annotated[float, Field(ge=1, le=40)]
_Severity = Annotated[float, Field(gt=0, le=1)]


class TorsoSettings(Settings):
    """The defects of the phantoms that have one. Each value is drawn uniformly from its range."""

    extent: tuple[_Extent, _Extent] = (5, 30)
    """The smallest and largest defect, in %LV."""
    severity: tuple[_Severity, _Severity] = (0.4, 0.9)
    """The least and greatest share of uptake that a defect's core loses at stress."""
    territories: Annotated[tuple[Territory, ...], Field(min_length=1)] = ("LAD", "RCA", "LCx")
    """The coronary territories to choose from."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, (low, high) in (("extent", self.extent), ("severity", self.severity)):
            if low > high:
                raise ValueError(f"{name} runs from {low:g} down to {high:g}; give the smaller value first")
        return self


@dataclass(frozen=True, eq=False)
class TorsoPhantom:
    """A torso on a grid twice as fine as the reconstruction's and wider. Keep ``truth``: the rest is large.

    Attributes:
        activity: Uptake, blurred by the heart's motion, with healthy myocardium near 1.
        wall_activity: The part of it that lies in the LV's wall.
        attenuation: Per millimetre, at 140 keV.
        truth: What a perfect measurement would find.
        recipe: A digest of the seed, the state and whether there is a defect.
    """

    activity: Volume
    wall_activity: Volume
    attenuation: Volume
    truth: TorsoTruth
    recipe: str


def has_defect(seed: int) -> bool:
    """Whether that subject has a defect unless told otherwise: odd seeds do, so any run of seeds is balanced."""
    return seed % 2 == 1


def subject_sex(seed: int) -> Sex:
    """That subject's sex, without drawing the phantom."""
    return "female" if _stream(seed, "sex").random() < 0.5 else "male"


def torso_phantom(
    seed: int,
    grid: Grid,
    settings: TorsoSettings | None = None,
    *,
    defect: bool | None = None,
    state: State = "stress",
) -> TorsoPhantom:
    """Draw one scan's worth of one subject.

    Args:
        seed: Decides the subject. Its anatomy is the same in either state, with or without a defect.
        grid: The reconstruction grid, on which the truth is given.
        settings: The range of defects.
        defect: Whether there is a defect at stress; by default ``has_defect(seed)``.
        state: At rest the subject lies a little differently and the abdomen's uptake differs. A third of
            defects stay as they were, a third lose half their severity, and a third vanish.
    """
    if state not in get_args(State):
        raise InputError(f"there is no state '{state}'", suggest(state, get_args(State)))
    defect = has_defect(seed) if defect is None else defect
    sex, body, scan = subject_sex(seed), _stream(seed, "body"), _stream(seed, state)
    heart = Heart.draw(body, sex)
    centre = body.triangular((-16, -28, -14), (0, -6, 2), (18, 10, 20)) + scan.uniform(-4, 4, 3)
    lesions = _lesions(_stream(seed, "defect"), settings or TorsoSettings(), state) if defect else []
    blood, rv_uptake = scan.uniform(0.05, 0.12), body.uniform(0.4, 0.6)
    motion_mm = body.uniform(2, 3) * np.array([body.uniform(1.1, 1.6), 1, 1])

    canvas = Canvas(grid)
    paint_organs(canvas, centre, sex, state, body, scan)
    parts = heart.tissues(canvas, centre, lesions)
    canvas.paint(parts.box, parts.outline, blood, SOFT_TISSUE)
    canvas.paint(parts.box, parts.rv, rv_uptake, SOFT_TISSUE)
    canvas.paint(parts.box, parts.lv, parts.uptake, SOFT_TISSUE)

    def whole(values: Array) -> Array:
        full = canvas.blank()
        full[parts.box] = values
        return full

    regions = {"LV": parts.lv, "RV": parts.rv, "cavity": parts.cavity, "defect": parts.defect}
    anterior, _, long_axis = heart.axes
    truth = TorsoTruth(
        base=centre - long_axis * heart.length / 2,
        apex=centre + long_axis * heart.length / 2,
        long_axis=long_axis,
        anterior=anterior,
        activity=Volume.stack({"image": canvas.coarse(canvas.activity)}, grid.affine),
        regions=Volume.stack({name: canvas.coarse(whole(x)) >= 0.5 for name, x in regions.items()}, grid.affine),
        mbp=float(np.average(parts.uptake, weights=parts.lv)) / blood,
        wall_mm=heart.wall,
        rv_wall_mm=heart.rv_wall,
        defects=parts.defects,
        sex=sex,
        state=state,
    )
    wall = whole(parts.lv * parts.uptake)
    for moving in (canvas.activity, wall):
        moving[parts.box] = gaussian_filter(moving[parts.box], motion_mm / canvas.voxel_mm, truncate=3)
    return TorsoPhantom(
        activity=canvas.fine(canvas.activity),
        wall_activity=canvas.fine(wall),
        attenuation=canvas.fine(canvas.attenuation),
        truth=truth,
        recipe=digest(int(seed), state, bool(defect)),
    )


def _lesions(rng: Generator, settings: TorsoSettings, state: State) -> list[Lesion]:
    territory = settings.territories[rng.integers(len(settings.territories))]
    lesion = Lesion.draw(rng, territory, rng.uniform(*settings.extent), rng.uniform(*settings.severity))
    remaining = float(rng.choice([0, 0.5, 1])) if state == "rest" else 1
    return [replace(lesion, severity=lesion.severity * remaining)] if remaining else []


def _stream(seed: int, purpose: str) -> Generator:
    return np.random.default_rng(derive_seed("torso", int(seed), purpose))
