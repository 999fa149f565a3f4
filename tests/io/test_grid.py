import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.core.errors import InputError
from clinrecon.io.grid import coverage, is_aligned, onto_grid
from tests.io.builders import AFFINE, OBLIQUE, motion, volume, voxels


def blob(shape, affine):
    """The same smooth function of position, on any grid."""
    x, y, z = nib.affines.apply_affine(affine, np.indices(shape).T).T
    return volume(np.exp(-((x - 2) ** 2 / 50 + y**2 / 90 + (z + 1) ** 2 / 40)).astype(np.float32), affine)


@given(st.permutations(range(3)), st.tuples(*[st.sampled_from([-1, 1])] * 3), st.integers(0, 3))
def test_reordered_flipped_and_padded_axes_come_back_exactly(order, signs, pad):
    padded = nib.Nifti1Image(np.pad(voxels(), pad), OBLIQUE @ motion(shift=[-pad] * 3))
    turned = padded.as_reoriented(np.column_stack([order, signs]))
    image, reference = volume(turned.get_fdata(dtype=np.float32), turned.affine), volume(voxels(1), OBLIQUE)
    assert is_aligned(image, reference)
    np.testing.assert_array_equal(onto_grid(image, reference)["image"], voxels())


def test_interpolation_follows_the_affines():
    reference = blob((40, 40, 20), motion(shift=(-20, -20, -20)) @ np.diag([1, 1, 2, 1]))
    image = blob((44, 44, 44), motion((10, -20, 30)) @ motion(shift=[-32] * 3) @ np.diag([1.5] * 3 + [1]))
    assert not is_aligned(image, reference)
    np.testing.assert_allclose(onto_grid(image, reference).data, reference.data, atol=1e-3)

    region = onto_grid(volume(image["image"] > 0.3, image.affine), reference)["image"]
    assert region.dtype == bool
    assert region[reference["image"] > 0.42].all()
    assert not region[reference["image"] < 0.2].any()


def test_missing_slices_are_refused():
    reference = volume(np.ones((10, 12, 20), np.float32))
    assert coverage(volume(np.ones((10, 12, 19))), reference) == pytest.approx(0.95)
    with pytest.raises(InputError, match="only 50%"):
        onto_grid(volume(np.ones((10, 12, 10))), reference)


def test_a_cropped_mask_is_padded():
    mask = onto_grid(volume(np.ones((2, 2, 2), bool), AFFINE @ motion(shift=(3, 4, 1))), volume(voxels()))
    assert mask["image"][3:5, 4:6, 1:3].sum() == mask.data.sum() == 8


def test_a_mask_with_a_wrong_affine_is_refused():
    image = np.zeros((20, 20, 4), np.float32)
    image[2:9, 2:9] = 1
    for affine, cause in (
        (motion(shift=(50, 0, 0)), "field of view"),
        (motion(shift=(8, 0, 0)), "off the anatomy"),
    ):
        with pytest.raises(InputError, match=cause):
            onto_grid(volume(image > 0, affine), volume(image, np.eye(4)))
    rolled = volume(np.roll(image > 0, 5, axis=0), motion(shift=(-5, 0, 0)))
    np.testing.assert_array_equal(onto_grid(rolled, volume(image, np.eye(4)))["image"], image > 0)
