"""The four cardiac networks, with random weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from nibabel.orientations import apply_orientation, inv_ornt_aff

from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.networks.cnn3d import Cnn3dSize
from clinrecon.networks.fewview import restore
from clinrecon.networks.pnet import PNet, PNetSize
from clinrecon.networks.sstrans3d import SSTrans3dSize
from clinrecon.networks.tipnet import TipNetSize
from tests.plain_pnet import PlainPNet

TINY = {"grid": (11, 9, 5), "views": 3, "pixels": 8, "token": 4, "width": 8, "heads": 2, "tile": 4, "filters": 4}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def scrambled(module):
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return module.eval()


def inputs():
    return torch.rand(2, 3, 8, 8), torch.rand(2, 1, 5, 9, 11)


@pytest.mark.parametrize("shared", [False, True])
def test_the_batched_branches_equal_a_loop_of_torchs_layers(shared):
    pnet, (counts, back) = scrambled(PNet(PNetSize(**TINY, dilations=(1, 2), shared_cnn=shared))), inputs()
    expected = PlainPNet(pnet)(counts, back)
    torch.testing.assert_close(pnet(counts, back), expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(pnet(counts, back[:, :, 1:4], slice(1, 4)), expected[:, :, 1:4], atol=1e-4, rtol=1e-4)


def test_a_slice_has_its_own_parameters_and_its_transformer_reads_every_view():
    pnet, (counts, back) = scrambled(PNet(PNetSize(**TINY))), inputs()
    pnet(counts, back)[:, :, 3].sum().backward()
    for name, parameter in pnet.named_parameters():
        assert parameter.grad.flatten(1).any(1).tolist() == [False, False, False, True, False], name
    (slope,) = torch.autograd.grad(pnet.transform(counts.requires_grad_())[0, 3, 0, 0], counts)
    assert slope[0].all()
    assert not slope[1].any()


def test_the_paper_preset_has_fifty_branches_of_21_channels():
    with torch.device("meta"):
        network = TipNetSize(preset="paper").build()
    assert network.pnet.enter.kernel.shape[:3:2] == (50, 21)
    assert len(network.inet.stages) == 2


def test_sstrans3d_sees_the_whole_volume_and_feeds_slices_forward():
    network = scrambled(SSTrans3dSize(width=8, heads=2, layers=1, token=4, filters=4, convolutions=1, reach=1).build())
    image = torch.rand(1, 1, 10, 7, 9, requires_grad=True)
    whole = network(image)
    assert torch.autograd.grad(whole[0, 0, 0, 0, 0], image)[0][0, 0, -1].all()
    torch.testing.assert_close(network(image, torch.arange(4)[None]), whole[:, :, :4])
    assert not torch.allclose(network(image, torch.arange(2, 4)[None]), whole[:, :, 2:4], atol=1e-3)


@given(st.permutations([0, 1, 2]), st.tuples(*[st.sampled_from([-1, 1])] * 3), st.floats(1e-3, 1e4))
def test_a_scan_gives_the_same_result_in_any_axis_order_and_on_any_scale(order, flips, scale):
    torch.manual_seed(0)
    network = Cnn3dSize(preset="small", blocks=1, filters=4, growth=4).build().eval()
    voxels = np.random.default_rng(0).random((12, 11, 10), np.float32)
    voxels[0] = 0
    image, turn = Volume(voxels[None], np.diag([8.0, 8, 8, 1])), np.column_stack([order, flips])
    turned = Volume(scale * apply_orientation(voxels, turn)[None], image.affine @ inv_ornt_aff(turn, voxels.shape))
    expected, found = (restore(network, each, 8).data[0] for each in (image, turned))
    assert not expected[0].any()
    assert np.abs(expected - voxels).max() > 0.01
    np.testing.assert_allclose(found / scale, apply_orientation(expected, turn), atol=1e-4)


def test_another_voxel_size_is_not_blurred_and_a_thin_slab_is_refused():
    image = Volume(np.random.default_rng(0).random((1, 16, 16, 16), np.float32), np.diag([6.0, 6, 6, 1]))
    np.testing.assert_allclose(restore(torch.nn.Identity(), image, 4).data, image.data, atol=1e-5)
    with pytest.raises(InputError, match="spans only 18 mm"):
        restore(torch.nn.Identity(), Volume(image.data[..., :3], image.affine), 4)
