"""A healthy, skull-stripped brain as the share of each tissue in each voxel."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates, uniform_filter

from clinrecon.core.volume import Array
from clinrecon.mri.phantom.shapes import REACH_MM, Grid, Points, blend, ellipsoid, inside, length, tube

# Structures of one hemisphere: (distance from the midline, forward, up, radius) in mm.
_LATERAL_VENTRICLE = (
    (15, 31, 7, 3.0),
    (6, 19, 10, 4.2),
    (7, 0, 21, 4.6),
    (13, -20, 22, 5.0),
    (24, -36, 9, 5.5),
    (22, -56, 3, 1.2),
)
_TEMPORAL_HORN = ((25, -35, 8, 4.0), (33, -20, -10, 1.4), (29, 2, -22, 1.4))
_CHOROID_PLEXUS = ((9, -8, 18, 1.0), (25, -33, 9, 2.6), (30, -24, -4, 0.8))
_CAUDATE = ((12, 21, 0, 5.5), (15, 17, 11, 5.0), (17, -8, 22, 2.5))
_BRAINSTEM = (
    (4, -16, -6, 11.0),
    (7, -11, -20, 8.0),
    (0, -18, -24, 9.0),
    (0, -14, -38, 14.0),
    (0, -24, -66, 7.0),
)
_FOLD_LATTICE_MM = 2.0


@dataclass(frozen=True)
class Anatomy:
    """Shares between 0 and 1. White matter fills the brain, and the others are painted over it in turn."""

    brain: Array
    grey: Array
    nuclei: Array
    lining: Array
    """Gliosis around the ventricles and in scattered specks: bright on FLAIR."""
    fluid: Array
    vessels: Array


def grow_anatomy(rng: np.random.Generator, grid: Grid, points: Points, displaced: Points) -> Anatomy:
    """One brain. Its outline follows ``points`` and its contents follow ``displaced``, as around a mass."""
    size = (rng.uniform(0.93, 1.03) * rng.uniform(0.95, 1.05, 3)).tolist()
    atrophy = rng.beta(2, 3)
    warp = [1.3 * grid.noise(rng, 14) for _ in range(3)]
    x, y, z = (p / s + w for p, s, w in zip(displaced, size, warp, strict=True))
    outer_x, outer_y, outer_z = (p / s + 0.6 * w for p, s, w in zip(points, size, warp, strict=True))
    outer = (np.abs(outer_x), outer_y, outer_z)
    half = (np.abs(x), y, z)
    ragged = grid.noise(rng, 2.5)

    cerebrum, cerebellum = _cerebrum(outer), ellipsoid(outer, (17, -47, -41), (34, 29, 23))
    stem = tube(half, _BRAINSTEM)
    cisterns = ellipsoid(outer, (0, -16, -16), (28, 32, 22))
    envelope = np.minimum(blend(blend(cerebrum, cerebellum, 5), cisterns, 6), stem - 2) + 0.35 * ragged

    core = ellipsoid(half, (0, -3, 6), (24, 41, 25))
    depth = blend(-cerebrum + 0.4 - 2.2 * atrophy, cerebellum - 0.6, 3)
    depth = blend(depth, length(half[0], np.maximum(-core, 0)) - 0.1 - 1.2 * atrophy, 4)
    depth = blend(depth, ellipsoid(half, (0, -13, -23), (18, 22, 18)) + ragged, 3)
    pia = blend(depth, _sulci(rng, (x, y, z), depth, grid.noise(rng, 6)) + 0.15 - 1.4 * atrophy, 3)
    pia = blend(pia, _sylvian_fissure(half) - 0.2 - 1.4 * atrophy + 0.5 * ragged, 2)
    pia += np.maximum(-core, 0) * inside(-z - 6, 6)
    cortex = rng.uniform(2.6, 3.3) + 0.25 * ragged
    grey = inside(pia - cortex, 2.6)
    fluid = inside(pia, 1.8)

    folia = np.sin(1.25 * length(0.55 * x, y + 24, z + 36) + 1.5 * grid.noise(rng, 6))
    hindbrain = inside(cerebellum + 0.8)
    grey += hindbrain * (inside(-cerebellum - 13 - 5 * folia, 5) - grey)
    fluid += hindbrain * (inside(-cerebellum - 10, 8) * (0.2 + 0.5 * atrophy) * inside(0.7 - folia, 1) - fluid)
    grey, fluid = grey * inside(-stem), fluid * inside(-stem)

    width = 0.65 + 1.3 * atrophy
    ventricles = blend(tube(half, _LATERAL_VENTRICLE, width), tube(half, _TEMPORAL_HORN, width), 3)
    ventricles = np.maximum(ventricles, 0.7 - half[0])
    ventricles = np.minimum(ventricles, ellipsoid(half, (0, -5, 0), (1.0 + 2.5 * atrophy, 14, 10)))
    ventricles = np.minimum(ventricles, ellipsoid(half, (0, -31, -38), (8, 4, 12)))
    nuclei = np.maximum(
        inside(np.minimum(tube(half, _CAUDATE), _putamen(half)), 2.5),
        0.65 * inside(ellipsoid((half[0] + 0.25 * (y + 13), y, z), (12, -13, 4), (9, 15, 10)), 4),
    )
    specks = inside(3.3 - atrophy - grid.noise(rng, 3), 0.8) * inside(5 - pia, 3)
    lining = np.maximum(inside(ventricles - 1 - 2 * atrophy - 0.6 * ragged, 3.5) * (0.3 + atrophy), specks)

    sinus = length(outer[0] / 1.3, cerebrum + 2.5) - 3 + 0.03 * np.maximum(y, 0)
    vessels = inside(sinus) * inside(1.2 * np.maximum(y, 0) - z - 12)
    vessels = np.maximum(vessels, fluid * inside(np.abs(grid.noise(rng, 5)) - 0.08, 0.3) * inside(0.2 - ragged, 1))
    plexus = inside(tube(half, _CHOROID_PLEXUS) + 0.6 * ragged)
    fluid = np.maximum(fluid, inside(ventricles))
    return Anatomy(envelope < 0, grey, nuclei, np.minimum(lining, 1), fluid, np.maximum(vessels, 0.6 * plexus))


def _cerebrum(half: Points) -> Array:
    """A dome that narrows towards the forehead, on a flat base with a temporal lobe on each side."""
    x, y, z = half
    taper = 1 + 0.0016 * y + 0.00001 * y * y + 0.0002 * np.maximum(y, 0) * np.maximum(-z, 0)
    dome = ellipsoid((x * taper, y, z), (7, 0, 6), (60, 85, 63))
    dome = -blend(-dome, z + 32 - 0.22 * np.maximum(y, 0) - 0.0012 * x * x, 10)
    temporal = ellipsoid((x + 0.15 * y, y, z + 0.3 * y), (39, -4, -24), (23, 42, 22))
    return blend(dome, temporal, 7)


def _sulci(rng: np.random.Generator, points: Points, depth: Array, variation: Array) -> Array:
    """Distance from winding sheets that run inwards from the surface, each to a depth of its own."""
    axes = [np.arange(-reach, reach + 1, _FOLD_LATTICE_MM, dtype=np.float32) for reach in REACH_MM]
    pattern = Grid(*axes).noise(rng, 6.5)
    pattern -= 0.8 * uniform_filter(pattern, 11)
    sheets = pattern / (length(*np.gradient(pattern, _FOLD_LATTICE_MM)) + 0.02)
    x, y, z = points
    # Sampling the pattern nearer the surface draws it out into radial walls.
    outwards = 1 + 0.55 * np.maximum(depth, 0) / np.maximum(length(np.abs(x) - 7, y, z), 25)
    indices = [(p * outwards + r) / _FOLD_LATTICE_MM for p, r in zip(points, REACH_MM, strict=True)]
    across = map_coordinates(sheets, indices[::-1], order=1, mode="nearest") / outwards
    reach = (8 + 8 * inside(16 - np.abs(x), 20)) * (1 + 0.3 * variation)
    return length(across, np.maximum(depth - reach, 0)) + 0.02 * depth


def _sylvian_fissure(half: Points) -> Array:
    """A cleft between the temporal lobe and the rest, which opens into a sheet over the insula."""
    x, y, z = half
    height = z + 0.35 * y
    cleft = length(
        height + 2.5 * np.sin(y / 3.5 + np.sin(x / 5)),
        np.maximum(40 - x, 0),
        np.maximum(np.abs(y - 2) - 36, 0),
    )
    wall = x - 41 + 0.008 * y * y + 1.3 * np.sin((y + 0.5 * z) / 2.2)
    return np.minimum(cleft, length(wall, np.maximum(length((y - 3) / 1.6, height) - 15, 0)))


def _putamen(half: Points) -> Array:
    x, y, z = half
    return ellipsoid((x + 0.25 * y + 0.008 * y * y, y, z), (28, 5, 1), (5.5, 17, 11))
