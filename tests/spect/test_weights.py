import numpy as np
import pytest

from clinrecon.spect.scanner import Grid
from clinrecon.spect.weights import angle_weights


def photons_through(view, source, voxel_mm, pixels, pitch_mm):
    """Monte Carlo: lines from random points of a voxel through random points of the aperture."""
    rng, count = np.random.default_rng(0), 200_000
    start = (source + rng.uniform(-0.5, 0.5, (count, 3)) * voxel_mm - view.position) @ view.axes.T
    hole = view.diameter_mm / 2 * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    path = np.c_[hole.real, hole.imag, np.zeros(count)] - start
    solid_angle = np.pi * view.diameter_mm**2 / 4 * start[:, 2] / np.linalg.norm(path, axis=1) ** 3
    landing = start + path * (1 + view.focal * pitch_mm / start[:, 2:])
    edges = (np.arange(pixels + 1) - pixels / 2) * pitch_mm
    return np.histogram2d(-landing[:, 1], -landing[:, 0], edges, weights=solid_angle / (4 * np.pi * count))[0]


@pytest.fixture(scope="module")
def slab(scanner):
    thin = scanner.model_copy(update={"grid": Grid(shape=(31, 31, 3), voxel_mm=4)})
    return thin, angle_weights(thin, 1)


@pytest.mark.parametrize("voxel", [(15, 15, 1), (4, 26, 0), (29, 3, 2)])
def test_columns_match_a_monte_carlo_of_the_aperture(slab, voxel):
    scanner, weights = slab
    index = np.ravel_multi_index(voxel, scanner.grid.shape, order="F")
    ours = weights[:, [index]].toarray().reshape(scanner.projection_shape)
    source = scanner.grid.centres()[index]
    theirs = np.array([photons_through(view, source, 4, 32, 2.46) for view in scanner.views(1)])
    assert ours.sum() == pytest.approx(theirs.sum(), rel=0.005)
    assert np.linalg.norm(ours - theirs) / np.linalg.norm(theirs) < 0.05


def test_central_efficiency_is_the_textbook_value(slab):
    scanner, weights = slab
    assert weights[:, [scanner.grid.size // 2]].sum() == pytest.approx(19 * 5.1**2 / (16 * 150**2), rel=1e-4)


def test_a_pinhole_that_sees_nothing_gives_empty_rows(small):
    aside = small.model_copy(update={"angles_deg": (180,), "rotation_centre_mm": (5000, 0)})
    weights = angle_weights(aside, 0)
    assert weights.shape == (19 * 144, small.grid.size)
    assert weights[:144].nnz == 0
