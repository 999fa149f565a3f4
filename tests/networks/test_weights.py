import json

import pytest
import torch
from safetensors.torch import save_file

from clinrecon import networks
from clinrecon.core.errors import InputError
from clinrecon.networks.brats_unet import BratsUNet
from clinrecon.networks.swinmr import SwinMRSize
from clinrecon.networks.weights import BUNDLED, ModelCard, open_weights, read_tensors, save_weights

SIZE = SwinMRSize(width=8, depths=(2,), heads=2)


@pytest.fixture
def saved(tmp_path):
    path, state = tmp_path / "w.safetensors", SIZE.build().state_dict()
    save_weights(path, state, ModelCard(architecture=SIZE), torch.float32)
    return path, state


def test_the_tumour_network_has_its_published_size():
    assert sum(parameter.numel() for parameter in BratsUNet().parameters()) == 10_239_108


def test_weights_come_back_exactly(saved):
    torch.testing.assert_close(networks.load(saved[0]).state_dict(), saved[1], atol=0, rtol=0)


def test_bundled_weights_are_small_half_precision_and_know_their_training():
    files = sorted(BUNDLED.glob("*.safetensors"))
    assert {"swinmr-small", "brats-unet-small"} <= {path.stem for path in files}
    assert sum(path.stat().st_size for path in files) <= 30e6
    for path in files:
        assert path.stat().st_size <= 4e6
        assert {t.dtype for t in read_tensors(path)[0].values() if t.is_floating_point()} == {torch.float16}
        assert open_weights(path.stem).card.fingerprints


@pytest.mark.real_data
@pytest.mark.parametrize("wrapper", ["params", "params_ema"])
def test_the_authors_wrappers_load_with_unknown_overlap(data, tmp_path, wrapper):
    torch.save({wrapper: torch.load(data / "swinmr/tiny_G.pth")}, tmp_path / "w.pth")
    card = open_weights(tmp_path / "w.pth").card
    assert (card.architecture.width, card.architecture.depths, card.fingerprints) == (24, (2, 2), None)


def test_a_pickle_cannot_run_code(tmp_path):
    class Planted:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"params": Planted()}, tmp_path / "w.pth")
    with pytest.raises(InputError, match="could run code"):
        networks.load(tmp_path / "w.pth")
    assert not (tmp_path / "ran").exists()


def test_wrong_weights_are_named(saved):
    path, state = saved
    with pytest.raises(InputError, match="swinmr weights where brats_unet"):
        open_weights(path, expect="brats_unet")
    card = ModelCard(architecture=SIZE).model_dump()
    for tensors, metadata, message in [
        (state, card | {"format_version": 2}, "newer than this program"),
        (dict(list(state.items())[1:]), card, "do not fit"),
        (state | {"norm.bias": state["norm.bias"] / 0}, card, "NaN"),
        (state, None, "no architecture"),
    ]:
        save_file(tensors, path, metadata and {"clinrecon": json.dumps(metadata)})
        with pytest.raises(InputError, match=f"w.safetensors: .*{message}"):
            networks.load(path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        networks.load(path)


def test_only_a_hub_id_reaches_the_hub(saved, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *place: asked.append(place) or saved[0])
    networks.load("lab/model")
    networks.load("hf://lab/model/v2/w.safetensors")
    for mistyped in ("swinmr-smal", "weights/best.pth"):
        with pytest.raises(InputError, match="no such weights"):
            networks.load(mistyped)
    assert asked == [("lab/model", "model.safetensors"), ("lab/model", "v2/w.safetensors")]
