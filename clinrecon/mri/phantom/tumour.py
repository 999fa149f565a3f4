"""A glioma: an irregular core with an enhancing rim, in oedema that follows the white matter."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from clinrecon.core.volume import Array
from clinrecon.mri.phantom.anatomy import Anatomy
from clinrecon.mri.phantom.shapes import Grid, Points, ellipsoid, inside, length


@dataclass(frozen=True)
class Site:
    """Where the core lies and how large it is, in mm."""

    centre: tuple[float, float, float]
    radius: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        """A site in either hemisphere."""
        bearing, height = rng.uniform(-1.1, 1.1), rng.uniform(-8, 36)
        reach = rng.uniform(0.8, 1.05) * (1 - (max(height, 0) / 70) ** 2)
        side = rng.choice([-1, 1])
        x, y = side * reach * (12 + 27 * np.cos(bearing)), reach * 52 * np.sin(bearing) - 4
        return cls((float(x), float(y), height), rng.uniform(11, 22))

    def displace(self, points: Points) -> Points:
        """Where the tissue at each point lay before the mass pushed it aside."""
        offsets = [p - c for p, c in zip(points, self.centre, strict=True)]
        pull = 0.4 * np.exp(-((length(*offsets) / (1.9 * self.radius)) ** 2))
        x, y, z = (p - pull * offset for p, offset in zip(points, offsets, strict=True))
        return x, y, z


@dataclass(frozen=True)
class Tumour:
    """Shares between 0 and 1. Each of the first three lies within the one before."""

    whole: Array
    core: Array
    enhancing: Array
    necrosis: Array
    """How liquid the core is, where it does not enhance."""


def grow_tumour(rng: np.random.Generator, grid: Grid, site: Site, anatomy: Anatomy) -> Tumour:
    """One tumour. The rim ranges from a thin ring to an almost solid mass."""
    lobes, ragged, fingers = grid.noise(rng, 8), grid.noise(rng, 3), grid.noise(rng, 6)
    radii = (site.radius * rng.uniform(0.8, 1.25, 3)).tolist()
    mass = ellipsoid(grid.points, site.centre, radii)
    core = mass + site.radius * 0.14 * lobes + 0.6 * ragged

    drift = (site.centre + rng.normal(0, 3.5, 3)).tolist()
    spread = rng.uniform(6, 18)
    swelling = ellipsoid(grid.points, drift, [radius + spread for radius in radii]) + 3 * fingers + 2 * lobes
    swelling += 10 * anatomy.grey + 4 * anatomy.nuclei + 40 * anatomy.fluid
    swelling += np.maximum(4 - grid.points[0] * float(np.sign(site.centre[0])), 0)
    whole = inside(np.minimum(swelling, core - 1.5), rng.uniform(2.5, 6)) * anatomy.brain

    thickness = rng.uniform(3, 8) * np.exp(0.3 * grid.noise(rng, 4.5) + 0.2 * ragged)
    solid = np.minimum(inside(core), whole)
    enhancing = np.minimum(solid, inside(-core - thickness))
    return Tumour(whole, solid, enhancing, inside(grid.noise(rng, 4) - rng.uniform(-0.3, 1.5), 2))
