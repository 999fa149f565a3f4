import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio

from clinrecon.cohorts.case import Case
from clinrecon.core.errors import InputError
from clinrecon.core.volume import Volume
from clinrecon.io.images import read_image
from clinrecon.mri.phantom import brain_phantom
from clinrecon.networks.admm_net import AdmmNetSize
from clinrecon.networks.weights import BUNDLED, ModelCard, open_weights, save_weights
from clinrecon.study.methods import METHODS
from clinrecon.study.modalities.mri import MriCondition
from clinrecon.study.parts import Arm, Job
from clinrecon.training.recipe import load_recipe

BASELINES = ["admm_net", "unet", "dagan", "piddgan"]
G1D30 = {"mask": "gaussian1d", "fraction": 0.3}


@pytest.fixture(scope="module")
def phantom():
    image = brain_phantom(7, shape=(200, 200, 3))[0].select(["t1", "t2"])
    return Volume(image.data[..., 1:2], image.affine, image.channels)


def run(name, image, condition, **settings):
    acquired = MriCondition(**condition).apply(image, seed=0, mask_seed=999)
    arm, method = Arm(Case("a", "a", None, image.channels), "", name), METHODS[name].model_validate(settings)
    method.check([arm])
    return method.reconstruct(Job(arm, lambda: acquired, lambda: image, "auto")).data


def psnr(name, image, condition):
    return peak_signal_noise_ratio(image.data, run(name, image, condition), data_range=image.data.max())


@pytest.mark.parametrize("name", BASELINES)
def test_every_bundled_baseline_beats_zero_filling(phantom, name):
    assert psnr(name, phantom, G1D30) > psnr("zero_filled", phantom, G1D30) + 1.5


@pytest.mark.parametrize("name", [*BASELINES, "cascade"])
def test_the_bundled_weights_are_those_of_their_recipe(name):
    card, recipe = open_weights(f"{name}-small").card, load_recipe(f"{name.replace('_', '-')}-small")
    assert card.architecture == recipe.network
    assert f"{recipe.steps:,} steps of {recipe.batch} examples" in card.training
    assert (BUNDLED / f"{name}-small.safetensors").stat().st_size < 4e6


@pytest.mark.parametrize(
    "condition",
    [
        *({"mask": name, "fraction": 0.25} for name in ("equispaced", "random", "gaussian2d")),
        *({"mask": name, "fraction": 0.15} for name in ("gaussian1d", "radial", "spiral", "poisson")),
        pytest.param(
            {"mask": "poisson", "fraction": 0.25},
            marks=pytest.mark.xfail(strict=True, reason="L1-wavelet wins by 1 dB under a dense disc without noise"),
        ),
        G1D30 | {"noise": 0.2},
        G1D30 | {"coils": 4},
    ],
    ids=lambda condition: "-".join(map(str, condition.values())),
)
def test_the_cascade_beats_compressed_sensing(phantom, condition):
    assert psnr("cascade", phantom, condition) > psnr("l1_wavelet", phantom, condition)


@pytest.mark.real_data
def test_the_cascade_beats_compressed_sensing_on_a_head_with_its_skull(data):
    head = read_image(data / "mri/t1_dicom")
    head = Volume(head.data[..., 3::6], head.affine)
    assert psnr("cascade", head, G1D30) > psnr("l1_wavelet", head, G1D30)


def test_an_image_without_kspace_is_left_as_it_is(phantom):
    np.testing.assert_array_equal(run("cascade", phantom, {}), phantom.data)


def test_a_contrast_can_have_its_own_weights(phantom, tmp_path):
    size, path = AdmmNetSize(stages=1), tmp_path / "t2.safetensors"
    save_weights(path, size.build().state_dict(), ModelCard(architecture=size), torch.float32)
    mixed = run("admm_net", phantom, G1D30, channel_weights={"t2": path})
    np.testing.assert_array_equal(mixed[0], run("admm_net", phantom, G1D30)[0])
    np.testing.assert_array_equal(mixed[1], run("admm_net", phantom, G1D30, weights=path)[1])
    with pytest.raises(InputError, match="channel_weights names flair"):
        run("admm_net", phantom, G1D30, channel_weights={"flair": path})
