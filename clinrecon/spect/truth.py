"""What is known of a torso phantom. Positions are RAS+ millimetres, in the frame of its reconstructions."""

from dataclasses import dataclass
from typing import Literal

from clinrecon.core.volume import Array, Volume

Territory = Literal["LAD", "RCA", "LCx"]
State = Literal["stress", "rest"]
Sex = Literal["female", "male"]


@dataclass(frozen=True, eq=False)
class Defect:
    """A transmural patch of reduced uptake.

    Attributes:
        territory: The coronary territory that holds most of it.
        centre: The point of the mid-wall surface that it is drawn around.
        angle_deg: That point's place around the long axis: 0 anterior, 90 septal, 180 inferior, 270 lateral.
        level: Its place along the long axis: 0 at the base and 1 at the apex.
        extent: The percentage of the myocardium's volume that loses at least half as much as its core (%LV).
        severity: The share of the normal uptake that its core loses: 1 is no uptake at all.
    """

    territory: Territory
    centre: Array
    angle_deg: float
    level: float
    extent: float
    severity: float


@dataclass(frozen=True, eq=False)
class TorsoTruth:
    """A phantom before motion, attenuation and noise. Its volumes lie on the reconstruction grid.

    Attributes:
        base: Where the long axis crosses the valve plane.
        apex: Where the long axis crosses the middle of the apical wall.
        long_axis: The unit vector from base to apex.
        anterior: The unit vector from the long axis to the middle of the anterior wall.
        activity: Uptake, with healthy myocardium near 1.
        regions: ``LV`` and ``RV`` (the walls), ``cavity`` (the LV's) and ``defect``: voxels at least half inside.
        mbp: The mean uptake of the LV's wall, defects included, over that of the blood.
        wall_mm: The LV wall's thickness, which lessens toward the apex.
        rv_wall_mm: The RV free wall's thickness.
        defects: Empty for a normal heart.
        sex: Women have breasts, which attenuate, and smaller hearts on average.
        state: Stress or rest.
    """

    base: Array
    apex: Array
    long_axis: Array
    anterior: Array
    activity: Volume
    regions: Volume
    mbp: float
    wall_mm: float
    rv_wall_mm: float
    defects: tuple[Defect, ...]
    sex: Sex
    state: State

    @property
    def centre(self) -> Array:
        """Midway between base and apex."""
        return (self.base + self.apex) / 2

    @property
    def defect_extent(self) -> float:
        """The defects' total extent, in %LV."""
        return sum((defect.extent for defect in self.defects), 0.0)
