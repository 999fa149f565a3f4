import nibabel as nib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import binary_erosion

from clinrecon.mri.phantom import brain_phantom


def test_the_default_looks_like_brats():
    image, labels = brain_phantom(1)
    assert (image.shape, image.channels) == ((240, 240, 20), ("flair", "t1", "t1ce", "t2"))
    np.testing.assert_array_equal(image.affine[:3, :3], np.diag([-1, -1, 6]))
    brain = image["t1"] > 0
    assert not image.data[:, ~brain].any()
    assert 1000 < brain.sum() * image.voxel_ml < 1800

    def contrast(channel, region):
        return np.median(image[channel][region]) / np.median(image[channel][brain & ~labels["WT"]])

    oedema = labels["WT"] & ~labels["TC"]
    assert min(contrast("flair", oedema), contrast("t2", oedema), contrast("t1ce", labels["ET"])) > 1.2
    assert contrast("t1ce", binary_erosion(labels["TC"] & ~labels["ET"], np.ones((3, 3, 1)))) < 1


@settings(max_examples=10)
@given(st.integers(0, 2**33), st.integers(40, 70), st.integers(40, 70), st.integers(1, 12))
def test_any_shape_holds_the_whole_brain_and_nested_regions(seed, columns, rows, slices):
    image, labels = brain_phantom(seed, shape=(columns, rows, slices))
    assert image.shape == (columns, rows, slices)
    assert image.same_grid(labels)
    assert np.isfinite(image.data).all()
    assert not image.data[:, [0, -1]].any()
    assert not image.data[:, :, [0, -1]].any()
    assert labels["TC"].any()
    for inner, outer in (
        (labels["ET"], labels["TC"]),
        (labels["TC"], labels["WT"]),
        (labels["WT"], image["t2"]),
    ):
        assert outer[inner].all()


def test_a_seed_is_one_patient_on_every_grid():
    found = []
    for shape, slice_mm in (((80, 80, 20), None), ((100, 120, 70), 3.0)):
        labels = brain_phantom(5, shape=shape, slice_mm=slice_mm)[1]
        indices = np.argwhere(labels["WT"])
        found.append((*nib.affines.apply_affine(labels.affine, indices.mean(0)), len(indices) * labels.voxel_ml))
    assert found[0] == pytest.approx(found[1], rel=0.05, abs=1)
    first, again, other = (brain_phantom(seed, shape=(40, 40, 3))[0].data for seed in (5, 5, 6))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
