import csv
from ast import literal_eval

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.networks.nets.swin_unetr import SwinTransformerBlock, compute_mask

from clinrecon import networks
from clinrecon.networks.swin_layer import SwinLayer
from clinrecon.networks.swinmr import SwinMR, SwinMRSize
from clinrecon.networks.swinmr_checkpoint import from_authors


def test_the_papers_size():
    assert sum(parameter.numel() for parameter in SwinMR().parameters()) == 11_497_681


@pytest.mark.real_data
@pytest.mark.parametrize("size", ["8x8", "32x32", "37x52"])
def test_the_authors_outputs_are_reproduced(data, size):
    network, pairs = networks.load(data / "swinmr/tiny_G.pth"), np.load(data / "swinmr/tiny_io.npz")
    with pairs:
        given, expected = torch.tensor(pairs[f"input_{size}"]), torch.tensor(pairs[f"output_{size}"])
    torch.testing.assert_close(networks.predict(network, given, "fp32"), expected, atol=1e-4, rtol=0)
    torch.testing.assert_close(network(given), expected, atol=1e-4, rtol=0)


@pytest.mark.real_data
def test_the_full_checkpoints_keys_give_the_papers_network(data):
    rows = csv.reader((data / "swinmr/state_dict_keys.tsv").read_text().splitlines(), delimiter="\t")
    size, state = from_authors({key: torch.empty(literal_eval(shape), device="meta") for key, shape, _ in rows})
    assert size == SwinMRSize()
    assert {key: t.shape for key, t in state.items()} == {key: t.shape for key, t in SwinMR().state_dict().items()}


@pytest.mark.parametrize("shifted", [False, True])
def test_the_layer_and_its_gradients_equal_monais(shifted, monkeypatch):
    monkeypatch.setattr("clinrecon.networks.swin_layer._CACHED_VALUES_PER_THREAD", 64 * 12 * 2)
    torch.manual_seed(0)
    layer = SwinLayer(12, 3, 8, shifted=shifted, mlp_ratio=2, drop_path=0).eval()
    torch.nn.init.normal_(layer.attn.relative_position_bias_table)
    features = torch.randn(2, 32, 24, 12, requires_grad=True)
    expected = SwinTransformerBlock.forward(layer, features, compute_mask((32, 24), (8, 8), (4, 4), "cpu"))
    with torch.inference_mode():
        torch.testing.assert_close(layer(features.clone()), expected)
    inputs = [features, *layer.parameters()]
    ours, theirs = (torch.autograd.grad(y.square().mean(), inputs) for y in (layer(features.clone()), expected))
    torch.testing.assert_close(ours, theirs)


@given(rows=st.integers(1, 40), columns=st.integers(1, 40), token=st.integers(1, 2))
def test_any_size_and_each_item_alone(rows, columns, token):
    torch.manual_seed(0)
    network, batch = SwinMRSize(width=8, depths=(2,), heads=2, token=token).build(), torch.rand(2, 1, rows, columns)
    together = networks.predict(network, batch, "fp32")
    assert together.shape == batch.shape
    torch.testing.assert_close(together[1:], networks.predict(network, batch[1:], "fp32"))
