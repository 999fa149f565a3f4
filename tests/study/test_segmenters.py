import json

import nibabel as nib
import numpy as np
import pytest
import torch
from monai.networks.nets import SegResNet

import clinrecon
from clinrecon.core.errors import InputError

ORDER = ["t1ce", "t1", "t2", "flair"]


@pytest.fixture
def run(protocol, brats, tmp_path, no_report):
    def go(segmenter):
        path = protocol(cohort={"path": "brats", "cases": 1}, methods={}, segmenter=segmenter, measures=["dice"])
        result = clinrecon.run(path, out=tmp_path / "run", overrides=["precision=fp32"])
        assert result.failures.empty, result.failures["error"][0]
        return lambda region: nib.load(tmp_path / f"run/images/BraTS2021_00000/reference/{region}.nii.gz").get_fdata()

    return go


def bundle(folder, network, arguments):
    (folder / "configs").mkdir(parents=True)
    (folder / "models").mkdir()
    config = {"width": 8, "network_def": {"_target_": "SegResNet", **arguments}, "network": "$@network_def.cuda()"}
    (folder / "configs/inference.json").write_text(json.dumps(config))
    torch.save(network.state_dict(), folder / "models/model.pt")


def test_a_bundle_gives_what_its_network_gives(run, phantoms, tmp_path):
    torch.manual_seed(0)
    arguments = {"in_channels": 4, "out_channels": 3, "blocks_down": [1, 1], "blocks_up": [1]}
    network = SegResNet(**arguments).eval()
    bundle(tmp_path / "bundle", network, arguments | {"init_filters": "@width"})
    settings = {"channels": ORDER, "outputs": ["TC", "WT", "ET"], "window": [64, 64, 6], "normalisation": "none"}
    found = run({"type": "monai", "bundle": "bundle", **settings})
    expected = network(torch.tensor(phantoms[0].image.select(ORDER).data[None].copy()))[0] > 0
    assert 0.05 < expected.float().mean() < 0.95
    assert np.mean(np.stack([found(region) for region in ("TC", "WT", "ET")]) != expected.numpy()) < 1e-3


def test_a_2d_softmax_network_is_applied_to_each_slice(run, phantoms, tmp_path):
    torch.manual_seed(0)
    arguments = {"spatial_dims": 2, "in_channels": 1, "out_channels": 3, "blocks_down": [1, 1], "blocks_up": [1]}
    network = SegResNet(**arguments).eval()
    torch.save(network.state_dict(), tmp_path / "net.pt")
    settings = {"channels": ["t2"], "outputs": {"WT": [1, 2]}, "window": [64, 64], "normalisation": "none"}
    found = run({"type": "monai", "network": "SegResNet", "arguments": arguments, "weights": "net.pt", **settings})
    expected = network(torch.tensor(phantoms[0].image["t2"]).permute(2, 0, 1)[:, None]).softmax(1)[:, 0] < 0.5
    assert np.mean(found("WT") != expected.permute(1, 2, 0).numpy()) < 1e-3


@pytest.mark.parametrize(
    ("definition", "message"),
    [({"init_filters": "$open('ran', 'w')"}, "with code"), ({"_target_": "subprocess.run"}, "no network 'run'")],
)
def test_a_bundles_code_is_never_run(run, tmp_path, definition, message):
    bundle(tmp_path / "bundle", torch.nn.Identity(), definition)
    with pytest.raises(InputError, match=message):
        run({"type": "monai", "bundle": "bundle", "channels": ORDER, "outputs": ["WT"]})
