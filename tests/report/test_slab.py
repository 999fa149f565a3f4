import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinrecon.report.slab import Slab


@given(st.permutations([0, 1, 2]), st.lists(st.sampled_from([1, -1]), min_size=3, max_size=3))
def test_orientation_comes_from_the_affine(tmp_path_factory, axes, signs):
    """A marker on the patient's left, front and top lands under the labels for those sides."""
    data = np.zeros((21, 21, 21), np.float32)
    data[3, 17, 17] = 1
    image = nib.Nifti1Image(data, np.diag([1, 2, 3, 1])).as_reoriented(np.column_stack([axes, signs]))
    nib.save(image, path := tmp_path_factory.mktemp("slab") / "image.nii.gz")
    slab = Slab.around(path, int(image.get_fdata().sum(axis=(0, 1)).argmax()))
    row, column = np.argwhere(slab.read(path)[slab.key])[0]
    across = axes.index(2)
    assert "".join(slab.sides) == ["APSI", "RLSI", "RLAP"][across]
    assert slab.spacing == [(3, 2), (3, 1), (2, 1)][across]
    assert {slab.sides[int(column > 10)], slab.sides[2 + int(row > 10)]} <= set("LAS")


@pytest.mark.parametrize(("depth", "thickness", "count"), [(155, 1, 7), (20, 7, 3), (9, 1, 3), (1, 1, 1)])
def test_a_slab_is_thin(tmp_path, depth, thickness, count):
    image = nib.Nifti1Image(np.ones((4, 4, depth), np.float32), np.diag([1, 1, thickness, 1]))
    nib.save(image, tmp_path / "image.nii.gz")
    assert len(Slab.around(tmp_path / "image.nii.gz", depth // 2).read(tmp_path / "image.nii.gz")) == count
