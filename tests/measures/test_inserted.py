from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt, gaussian_filter, median_filter
from scipy.special import ive

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.measures.inserted import InsertedLesions, detectability
from clinrecon.mri.phantom import brain_phantom


def flat(pixel=0.5, shape=(1, 200, 200, 4), slice_mm=20):
    return Volume(np.full(shape, 200, np.float32), np.diag([pixel, pixel, slice_mm, 1]))


def scores(measure, image, method, seed=0):
    design = measure.design(image, None, seed)
    results = (replace(each, data=method(each.data)) for each in (image, measure.alter(design, image)))
    return {(value.metric, value.target): value.value for value in measure.read(design, *results)}


@pytest.mark.parametrize("contrast", [0.3, -0.5])
def test_a_sphere_has_its_volume_and_contrast_and_the_reference_recovers_all_of_it(contrast):
    measure, image = InsertedLesions(diameters_mm=[6], count=3, contrast=contrast), flat(1, (1, 80, 80, 60), 0.5)
    design = measure.design(image, None, 0)
    design = replace(design, lesions={6: [replace(design.lesions[6][0], plane=30)]})
    added = (measure.alter(design, image).data - image.data) / (200 * contrast)
    assert added.max() == pytest.approx(1, abs=1e-4)
    assert added.sum() * 0.5 == pytest.approx(np.pi * 6**3 / 6, rel=0.02)
    assert scores(measure, image, np.copy)["lesion_contrast", "6mm"] == pytest.approx(100, abs=0.01)


def test_a_gaussian_blur_leaves_the_contrast_of_the_closed_form():
    found = scores(
        InsertedLesions(diameters_mm=[4, 8]), flat(0.25, (1, 280, 280, 3)), lambda x: gaussian_filter(x, 6, axes=(1, 2))
    )
    for diameter in (4, 8):
        x = (diameter / 2 / 1.5) ** 2
        # Partly covered pixels at the rim make the disc itself a little smoother than a true one.
        assert found["lesion_contrast", f"{diameter}mm"] == pytest.approx(100 * (1 - ive(0, x) - ive(1, x)), rel=0.05)


def test_white_noise_gives_the_detectability_of_the_closed_form():
    measure, image, found = InsertedLesions(diameters_mm=[8]), flat(0.5, (1, 140, 140, 2)), []
    for seed in range(40):
        noise = np.random.default_rng(seed).normal(0, 200, image.data.shape)
        found.append(scores(measure, image, noise.__add__, seed)["lesion_detectability", "8mm"])
    disc, ring = np.pi * 8**2, np.pi * (14**2 - 8**2)  # in pixels
    assert np.mean(found) == pytest.approx(0.3 / np.sqrt(1 / disc + 1 / ring), rel=0.08)


def test_few_sites_do_not_flatter_the_index():
    without, controls = np.random.default_rng(0).standard_normal((2, 5000, 4))
    found = [detectability(a + 2, a, b) for a, b in zip(without, controls, strict=True)]
    assert np.mean(found) == pytest.approx(2, abs=0.03)


def test_a_method_that_erases_small_lesions_is_caught_although_it_removes_noise():
    image = flat(1, (1, 100, 100, 2))
    image = replace(image, data=image.data + np.random.default_rng(0).normal(0, 10, image.data.shape))
    measure = InsertedLesions(diameters_mm=[2, 10])
    kept, erased = (scores(measure, image, f) for f in (np.copy, lambda x: median_filter(x, 7, axes=(1, 2))))
    assert erased["lesion_contrast", "2mm"] < 10 < 70 < erased["lesion_contrast", "10mm"]
    assert erased["lesion_detectability", "2mm"] < 2 < 6 < kept["lesion_detectability", "2mm"]
    assert set(scores(measure, image, np.zeros_like).values()) == {0}


def test_sites_lie_apart_in_ordinary_tissue_and_clear_of_the_tumour():
    image, labels = brain_phantom(1, shape=(120, 120, 8))
    design = InsertedLesions(channel="t2").design(image, labels, 0)
    sites = [site for group in design.lesions.values() for site in group]
    voxels = np.array([(site.column, site.row, site.plane) for site in sites])
    assert [len(group) for group in design.lesions.values()] == [8] * 4
    assert distance_transform_edt(~labels["WT"], image.spacing)[tuple(voxels.T)].min() >= 4 + 5
    assert distance_transform_edt(image["t2"] > 0, image.spacing)[tuple(voxels.T)].min() >= 4
    gaps = np.linalg.norm((voxels[:, None] - voxels) * image.spacing, axis=-1)
    assert gaps[np.triu_indices(len(gaps), 1)].min() >= 14
    typical = np.median(image["t2"][image["t2"] > 0])
    assert all(0.6 < site.level / typical < 1.4 for site in sites)  # Fluid is more than twice as bright.


@pytest.mark.parametrize("image", [flat(1, (1, 30, 30, 1)), Volume(np.zeros((1, 64, 64, 4), np.float32), np.eye(4))])
def test_an_image_without_room_is_refused(image):
    with pytest.raises(InputError, match="has room for"):
        InsertedLesions().design(image, None, 0)
