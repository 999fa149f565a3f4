from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion

from clinrecon.spect.canvas import Canvas, inside
from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.mlem import mlem
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.rays import trace
from clinrecon.spect.scanner import Grid
from clinrecon.spect.simulate import AcquisitionSettings, expected_counts, simulate
from clinrecon.spect.weights import angle_weights


def ball(canvas, centre, radius):
    box, (x, y, z) = canvas.around(centre, radius + 4)
    values = canvas.blank()
    values[box] = inside(np.sqrt(x**2 + y**2 + z**2) - radius, 4)
    return values


def test_rays_in_air_agree_with_the_system_matrix(scanner):
    canvas = Canvas(scanner.grid)
    source = ball(canvas, (-30, 20, 15), 20) + 2 * ball(canvas, (25, -10, -30), 15)
    (primary,), (scatter,) = trace(canvas.fine(source), canvas.fine(canvas.blank()), scanner, 1)
    expected = system_matrix(scanner, angles=1).angles[0] @ (64 * canvas.coarse(source).ravel(order="F"))
    assert primary.sum() == pytest.approx(expected.sum(), rel=0.005)
    assert np.linalg.norm(primary.ravel() - expected) / np.linalg.norm(expected) < 0.03
    assert not scatter.any()


def test_attenuation_follows_beer_lambert(scanner):
    canvas, centre = Canvas(scanner.grid), (20, -20, 10)
    source = canvas.fine(ball(canvas, centre, 8))
    air, water = (trace(source, canvas.fine(mu * ball(canvas, centre, 70)), scanner, 1)[0] for mu in (0, 0.015))
    np.testing.assert_allclose(water.sum(axis=(2, 3)) / air.sum(axis=(2, 3)), np.exp(-0.015 * 70), rtol=0.025)


def test_counts_and_scatter_are_as_set(small):
    phantom = torso_phantom(0, small.grid)
    clean = AcquisitionSettings(myocardial_counts=2e5, scatter_fraction=0)
    wall = expected_counts(replace(phantom, activity=phantom.wall_activity), small, clean).counts
    np.testing.assert_allclose(wall.sum(axis=(1, 2, 3)), 2e5, rtol=0.05)
    assert wall[0].sum() == pytest.approx(2e5, rel=1e-5)
    primary = expected_counts(phantom, small, clean).counts[0].sum()
    total = expected_counts(phantom, small, AcquisitionSettings(myocardial_counts=2e5)).counts[0].sum()
    assert 1 - primary / total == pytest.approx(0.3, rel=1e-4)


def test_noise_is_poisson_and_seeded(small, scans):
    phantom = torso_phantom(0, small.grid)
    expected = expected_counts(phantom, small).counts
    scores = ((scans[0].counts - expected) / np.sqrt(expected + 1e-9))[expected > 5]
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.04)
    np.testing.assert_array_equal(simulate(phantom, small, angles=1).counts, scans[0].first(1).counts)
    assert (simulate(phantom, small, seed=1).counts != scans[0].counts).mean() > 0.9


def test_reconstructions_show_the_heart_with_clinical_contrast(scanner):
    truths, scans = [], []
    for seed in range(4):
        phantom = torso_phantom(seed, scanner.grid)
        truths.append(phantom.truth)
        scans.append(simulate(phantom, scanner, angles=1))
    for truth, volume in zip(truths, mlem(scans, system_matrix(scanner, angles=1)), strict=True):
        assert volume.same_grid(truth.activity)
        image, wall = volume["image"], truth.regions["LV"]
        near = binary_dilation(wall, iterations=3)
        assert np.corrcoef(image[near], truth.activity["image"][near])[0, 1] > 0.8
        assert 2.2 < image[wall].mean() / image[binary_erosion(truth.regions["cavity"])].mean() < 4.9
        assert image.max() < 4 * image[wall].max()


def test_a_central_point_source_is_resolved_within_the_published_width(scanner, scans):
    fine = scanner.model_copy(update={"grid": Grid(shape=(5, 5, 5), voxel_mm=1)})
    counts = angle_weights(fine, 0)[:, [-1]].toarray().reshape(1, 19, 32, 32)  # A source at (2, 2, 2) mm.
    scan = replace(scans[0], counts=counts, scanner_digest=scanner.digest)
    image = mlem([scan], system_matrix(scanner, angles=1))[0]["image"]
    assert np.unravel_index(image.argmax(), image.shape) == (35, 35, 25)
    for line in (image[:, 35, 25], image[35, :, 25], image[35, 35]):
        dense = np.interp(np.arange(0, len(line), 0.01), np.arange(len(line)), line)
        assert 0.04 * (dense > line.max() / 2).sum() < 6.7
    assert image.sum() == pytest.approx(1, rel=0.02)
