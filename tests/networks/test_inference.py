import pytest
import torch

from clinrecon import networks
from clinrecon.networks.inference import take_precision_log
from clinrecon.networks.refinement import refine


@pytest.fixture
def bf16(monkeypatch):
    monkeypatch.setattr("clinrecon.networks.inference.has_bf16", lambda device: True)


@pytest.fixture
def batch():
    return torch.rand(3, 1, 32, 32, generator=torch.Generator().manual_seed(0))


@pytest.mark.usefixtures("bf16")
def test_bf16_is_used_when_it_agrees(batch):
    network = networks.load("swinmr-small")
    reduced, exact = networks.predict(network, batch), networks.predict(network, batch, "fp32")
    assert reduced.dtype == torch.float32
    assert 0 < (reduced - exact).square().mean() < 1e-5
    assert take_precision_log(network).passed == 1


@pytest.mark.usefixtures("bf16")
def test_a_network_that_bf16_spoils_runs_in_fp32(batch):
    network = torch.nn.Sequential(torch.nn.Conv2d(1, 1, 1), torch.nn.Conv2d(1, 1, 1))
    for layer, offset in zip(network, (200, -200), strict=True):
        torch.nn.init.ones_(layer.weight)
        torch.nn.init.constant_(layer.bias, offset)
    torch.testing.assert_close(networks.predict(network, batch), batch, atol=1e-4, rtol=0)
    assert take_precision_log(network).failed == 1


def test_hardware_without_bf16_gets_fp32(batch, monkeypatch):
    monkeypatch.setattr("clinrecon.networks.inference.has_bf16", lambda device: False)
    network = networks.load("swinmr-small")
    assert torch.equal(networks.predict(network, batch), networks.predict(network, batch, "fp32"))


def test_refining_follows_the_scale_and_leaves_empty_slices(batch):
    network, slices = networks.load("swinmr-small"), batch[:, 0] * torch.tensor([1, 0, 5])[:, None, None]
    result = refine(network, slices, "fp32")
    torch.testing.assert_close(refine(network, 1024 * slices, "fp32"), 1024 * result)
    assert not result[1].any()


def test_steps_side_by_side_keep_their_order_and_the_thread_count():
    network, batch, threads = networks.load("unet-small"), torch.rand(3, 1, 256, 160), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        found = networks.predict(network, batch, "fp32")
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert not found.requires_grad
    torch.testing.assert_close(found, network(batch).detach(), atol=1e-4, rtol=0)
