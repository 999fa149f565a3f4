from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.transforms import NormalizeIntensity
from nibabel.orientations import apply_orientation, inv_ornt_aff

from clinrecon.core.volume import Volume
from clinrecon.networks.segmenter_input import prepare
from clinrecon.networks.tumour import drop_specks


def head(spacing=(1, 1, 3)):
    image = np.zeros((2, 40, 46, 9), np.float32)
    image[:, 8:30, 10:40, 2:8] = np.random.default_rng(0).uniform(80, 120, (2, 22, 30, 6))
    image[:, 15:18, 20:26, 4:6] = 5
    return Volume(image, np.diag([-spacing[0], -spacing[1], spacing[2], 1]), ("a", "b"))


def test_it_equals_monais_nonzero_z_score_and_ignores_a_reconstructions_background():
    volume = head()
    image, frame = prepare(volume, "foreground")
    expected = NormalizeIntensity(nonzero=True, channel_wise=True)(volume.data.copy()).numpy()
    torch.testing.assert_close(image, frame.enter(replace(volume, data=expected)), atol=1e-4, rtol=0)
    ghosted = replace(volume, data=np.where(volume.data == 0, 10, volume.data) * np.float32(7))
    torch.testing.assert_close(prepare(ghosted, "foreground")[0], image, atol=1e-4, rtol=0)


@given(order=st.sampled_from(list(permutations(range(3)))), flips=st.tuples(*[st.sampled_from([1, -1])] * 3))
def test_storage_order_changes_nothing_and_masks_return_to_it(order, flips):
    volume, turn = head(), np.column_stack([order, flips])
    arrays = {name: apply_orientation(volume[name], turn) for name in volume.channels}
    turned = Volume.stack(arrays, volume.affine @ inv_ornt_aff(turn, volume.shape))
    image, frame = prepare(turned, "foreground")
    torch.testing.assert_close(image, prepare(volume, "foreground")[0])
    assert np.array_equal(frame.leave((image[:1] < -2).float(), ("hole",))["hole"], turned["a"] == 5)


def test_other_voxel_sizes_are_resampled_in_plane():
    volume = head(spacing=(0.5, 2, 3))
    image, frame = prepare(volume, "none")
    assert image.shape == (2, 9, 92, 20)
    assert np.array_equal(frame.leave(image[:1], ("a",), 50)["a"][:, 11], volume["a"][:, 11] > 50)


@pytest.mark.parametrize(("min_ml", "left"), [(0, 1008), (0.5, 1000), (1.5, 0)])
def test_specks_are_dropped_by_volume(min_ml, left):
    regions = np.zeros((2, 30, 30, 30), bool)
    regions[:, :10, :10, :10] = regions[:, 20:22, 20:22, 20:22] = True
    assert drop_specks(Volume(regions, np.eye(4), ("WT", "TC")), min_ml).data.sum((1, 2, 3)).tolist() == [left] * 2
