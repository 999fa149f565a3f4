import h5py
import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file
from scipy.ndimage import sobel as scipy_sobel
from torch import nn
from torch.nn.functional import l1_loss

import clinrecon
from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.errors import InputError
from clinrecon.mri.acquisition import zero_fill
from clinrecon.mri.coils import simulate_coils
from clinrecon.mri.fourier import fft2c, ifft2c
from clinrecon.mri.phantom import brain_phantom
from clinrecon.training.adversarial import Adversarial, sobel
from clinrecon.training.losses import relative_error, spectrum_error
from clinrecon.training.perceptual import open_vgg, swinmr_distance
from clinrecon.training.recipe import load_recipe
from clinrecon.training.reconstruction import Reconstruction
from clinrecon.training.unrolled import Unrolled

PHANTOMS = ["phantoms=0", "cohort={source: phantom, cases: 2, shape: [64, 64, 2]}"]
FULL = [{"mask": "gaussian1d", "fraction": 1}]


@pytest.fixture
def vgg19(tmp_path):
    """A narrow VGG19 with random weights, layer for layer as torchvision numbers it, and a folder that holds it."""
    torch.manual_seed(0)
    layers = []
    for convolutions in (2, 2, 4, 4, 4):
        for _ in range(convolutions):
            layers += [nn.Conv2d(6 if layers else 3, 6, 3, padding=1), nn.ReLU()]
        layers.append(nn.MaxPool2d(2))
    features = nn.Sequential(*layers)
    for layer in features:
        if isinstance(layer, nn.Conv2d):
            nn.init.kaiming_normal_(layer.weight)
    (tmp_path / "vgg").mkdir()
    save_file(features.state_dict(prefix="features."), tmp_path / "vgg/model.safetensors")
    return features, tmp_path / "vgg"


@pytest.fixture
def raw(tmp_path):
    """Two fastMRI files of a small scale, with three and five coils."""
    (tmp_path / "raw").mkdir()
    for coils in (3, 5):
        slices = torch.tensor(brain_phantom(coils, shape=(48, 64, 2))[0].slices[0]).float()
        images = slices[:, None] * simulate_coils((64, 48), coils, np.random.default_rng(coils))
        with h5py.File(tmp_path / f"raw/scan{coils}.h5", "w") as file:
            file["kspace"] = fft2c(images).numpy() * 1e-7
    return tmp_path / "raw"


def test_the_perceptual_loss_reads_the_authors_layers(vgg19):
    features, folder = vgg19
    images = torch.rand(2, 2, 1, 32, 32)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    weights = {2: 0.1, 7: 0.1, 16: 1, 25: 1, 34: 1}
    expected = sum(
        w * l1_loss(*(features[: n + 1]((x - mean) / deviation) for x in images)) for n, w in weights.items()
    )
    torch.testing.assert_close(swinmr_distance(open_vgg(str(folder)), *images), expected)


def test_other_weights_are_refused_as_a_vgg_before_training(tmp_path):
    with pytest.raises(InputError, match="not the weights of a VGG"):
        clinrecon.train("swinmr-paper", out=tmp_path / "w.safetensors", overrides=[*PHANTOMS, "task.vgg=swinmr-small"])
    assert not list(tmp_path.iterdir())


def test_dagans_terms_equal_their_formulas():
    output, target = np.random.default_rng(0).random((2, 3, 1, 8, 9))
    ratios = [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(output, target, strict=True)]
    spectra = abs(np.fft.fft2(output)) - abs(np.fft.fft2(target))
    edges = abs(sum(scipy_sobel(output[0, 0], axis, mode="constant") for axis in (0, 1)) / 2)
    output, target = torch.tensor(output), torch.tensor(target)
    assert relative_error(output, target) == pytest.approx(np.mean(ratios), rel=0.01)
    assert spectrum_error(output, target) == pytest.approx(np.mean(spectra**2))
    np.testing.assert_allclose(sobel(output)[0, 0], edges, atol=1e-12)


def test_each_discriminator_learns_to_tell_its_view():
    torch.manual_seed(0)
    task = Adversarial(conditions=FULL, crop=(64, 64))
    judges = task.adversary(load_recipe("piddgan-small").network)
    real, fake = torch.rand(4, 1, 1, 64).expand(4, 1, 64, 64), torch.rand(4, 1, 64, 64)
    optimiser = torch.optim.Adam(judges.parameters(), 3e-3)
    for _ in range(15):
        optimiser.zero_grad()
        judges.own_loss(fake, [fake, real]).backward()
        optimiser.step()
    caught, passed = judges.losses(fake, []), judges.losses(real, [])
    assert list(caught) == ["adversarial_image", "adversarial_edges"]
    assert all(caught[name] > 2 * passed[name] for name in caught)


def test_the_multi_channel_loss_compares_measured_coil_images(raw):
    data = open_cohort(CohortSettings(path=raw), seed=0).cases[0].load()
    task = Reconstruction(conditions=FULL, crop=(64, 64), loss_coils=12, pixel=1)
    batch = task.draw([task.prepare(data, None)], None, np.random.default_rng(0))
    torch.testing.assert_close(batch[0], batch[1], atol=1e-5, rtol=0)
    coils = torch.view_as_real(ifft2c(data.scan.kspace[0]))
    candidates = [
        float((one / image.max()).abs().mean()) * 48 / 64
        for one, image in zip(coils, data.image.slices[0], strict=True)
    ]
    loss = float(task.losses(torch.zeros_like(batch[1]), batch)["pixel"])
    assert any(loss == pytest.approx(each, rel=0.01) for each in candidates)


@pytest.mark.parametrize("coils", [1, 3])
def test_an_unrolled_examples_kspace_is_that_of_its_target(coils):
    task = Unrolled(conditions=[FULL[0] | {"coils": coils}], crops=[(16, 80)], varied=1, rough=1)
    case = task.prepare(
        open_cohort(CohortSettings(source="phantom", cases=1, shape=(64, 64, 2)), seed=0).cases[0].load(), None
    )
    batch = task.draw([case] * 3, None, np.random.default_rng(0))
    assert [each.shape[1] for each in task.arguments(batch)] == [coils, 1, coils][: 2 if coils == 1 else 3]
    assert batch[-1].max() > 0.3
    torch.testing.assert_close(zero_fill(batch[0]), batch[-1][:, 0], atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("name", "changes", "terms"),
    [
        ("swinmr", ["network.depths=[2]", "task.crop=[32, 32]"], ["perceptual"]),
        ("unet", ["network.down=[8, 8, 8, 8]", "network.up=[8, 8, 8, 8]"], ["perceptual"]),
        ("dagan", [f"network.down={[4] * 8}", f"network.up={[4] * 8}", "network.discriminator=2"], ["critic"]),
        ("piddgan", ["network.down=[8]", "network.up=[8]", "network.discriminator=2"], ["adversarial_edges"]),
        ("admm-net", [], ["relative"]),
    ],
)
def test_each_paper_recipe_takes_a_step_with_a_narrower_network(tmp_path, vgg19, name, changes, terms):
    vgg = [] if name == "admm-net" else [f"task.vgg={vgg19[1]}"]
    settings = [*PHANTOMS, *vgg, *changes, "steps=1", "batch=2"]
    clinrecon.train(f"{name}-paper", out=tmp_path / "w.safetensors", overrides=settings)
    assert (pd.read_csv(tmp_path / "w.curves.csv")[[*terms, "score"]] > 0).all(axis=None)


def test_the_cascade_learns_from_raw_data_with_unequal_coils(tmp_path, raw):
    task = "task={type: unrolled, crops: [[32, 48]], conditions: [{mask: gaussian1d, fraction: 0.25}]}"
    settings = [task, "network.stages=2", "network.width=16", "phantoms=0", "validation=0", "steps=40", "batch=3"]
    losses = []
    for name, rate in (("still", 1e-9), ("learning", 1e-2)):  # Both draw the same examples.
        overrides = [*settings, f"optimiser.rate={rate:.9f}"]
        clinrecon.train("cascade-small", out=tmp_path / f"{name}.safetensors", data=raw, overrides=overrides)
        losses.append(pd.read_csv(tmp_path / f"{name}.curves.csv")["rmse"][-10:].mean())
    assert losses[1] < 0.9 * losses[0]
