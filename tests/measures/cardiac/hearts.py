"""Analytic hearts: a blurred half-ellipsoid on a cylinder, which is not the shape that the fit assumes."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from clinrecon.core.volume import Volume

AFFINE = np.array([[-4.0, 0, 0, 110], [0, -4, 0, 110], [0, 0, -4, 90], [0, 0, 0, 1]])
SHAPE = (56, 56, 46)
POINTS = np.moveaxis(np.indices(SHAPE), 0, -1) @ AFFINE[:3, :3].T + AFFINE[:3, 3]
WALLS = {"lateral": 0, "anterior": 90, "septal": 180, "inferior": 270}


@dataclass(frozen=True)
class Heart:
    """``defect`` is a wall's name (a quarter of the circumference) or ``apex`` (the last 45% of the length)."""

    left: float = 40
    down: float = 20
    radius: float = 27
    centre: tuple = (0, 0, 0)
    defect: str = ""
    loss: float = 0.8
    gut: float = 0
    rv: float = 0
    wall: float = 1
    seed: int = 0

    @property
    def turn(self):
        """From a frame whose apex points forward (+y), with the lateral wall at the patient's left (-x)."""
        return Rotation.from_euler("xz", [-self.down, self.left], degrees=True)

    @property
    def axis(self):
        return self.turn.apply([0, 1, 0])

    @property
    def apex(self):
        return self.centre + 1.4 * self.radius * self.axis

    @property
    def base(self):
        return self.centre - 1.4 * self.radius * self.axis

    def image(self):
        x, along, up = np.moveaxis((POINTS - self.centre) @ self.turn.as_matrix(), -1, 0)
        tip, around = np.maximum(along, 0), np.hypot(x, up)

        def within(offset):
            reach = np.hypot(around / (self.radius + offset), tip / (1.4 * self.radius + offset))
            return np.clip(0.5 + (1 - reach) * self.radius / 4, 0, 1)

        wall = (within(5) - within(-5)) * np.clip(0.5 + (along + 1.4 * self.radius) / 4, 0, 1)
        if self.defect == "apex":
            wall *= 1 - self.loss * (along > 0.14 * self.radius)
        elif self.defect:
            wall *= 1 - self.loss * (np.cos(np.arctan2(up, -x) - np.radians(WALLS[self.defect])) > 0.5**0.5)
        free_wall = (np.abs(around - self.radius - 32) < 4) & (x > 35) & (np.abs(along) < 30)
        loop = np.hypot(np.hypot(x + 20, along) - 25, up + self.radius + 32) < 11
        liver = np.linalg.norm(POINTS - (75, -10, -75), axis=-1) < 55
        activity = 0.06 + self.wall * wall + self.rv * free_wall + self.gut * (loop + 0.4 * liver)
        counts = np.random.default_rng(self.seed).poisson(100 * activity).astype(np.float32)
        return Volume(ndimage.gaussian_filter(counts, 1.2)[None], AFFINE)
