import numpy as np
import pandas as pd
import pytest
import torch

import clinrecon
from clinrecon.core.errors import InputError
from clinrecon.measures import fid
from clinrecon.stats.distances import frechet_distance

COHORT = {"source": "phantom", "cases": 3, "shape": [64, 64, 4], "channels": ["t1"]}


@pytest.fixture
def features(monkeypatch):
    """Block means in place of Inception's features, which have their own test. Lists each call's result."""
    calls = []

    def predict(module, batch, precision):
        calls.append(torch.nn.functional.adaptive_avg_pool2d(batch, (64, 32)).flatten(1))
        return calls[-1]

    monkeypatch.setattr(fid, "predict", predict)
    return calls


def test_fid_and_cost_reach_their_tables_and_survive_a_new_report(protocol, features, cli, tmp_path):
    methods = {"zero_filled": {"type": "zero_filled"}, "swinmr": {"type": "swinmr"}}
    path, out = (
        protocol(cohort=COHORT, methods=methods, measures=["psnr", {"fid": {"slices": 2}}, "cost"]),
        tmp_path / "o",
    )
    assert "FID needs the weights hf://timm/inception_v3" in cli("check", path).out
    assert cli("run", path, "--out", out).err.startswith("FID needs the weights")

    table = pd.read_csv(out / "fid.csv", keep_default_na=False).set_index(["metric", "method", "against"])
    reference, zero_filled, swinmr = ([each.half().numpy() for each in features[arm::3]] for arm in range(3))
    first, second = frechet_distance(zero_filled, reference), frechet_distance(swinmr, reference)
    assert table["estimate"].tolist()[:3] == pytest.approx([first, second, second - first])
    assert ((table["ci_low"] < table["estimate"]) & (table["estimate"] < table["ci_high"])).all()
    assert set(zip(table["n"], table["slices"], strict=True)) == {(3, 6)}

    cost = pd.read_csv(out / "cost.csv").set_index("method")
    network = clinrecon.networks.load("swinmr-small")
    assert cost.loc["swinmr", "parameters"] == sum(each.numel() for each in network.parameters())
    assert cost.loc["swinmr", "macs"] > 64 * 64
    assert cost.loc["zero_filled", ["parameters", "macs"]].isna().all()

    assert cli("report", out, "--set", "analysis.alpha=0.1").status == 0
    html = (out / "report.html").read_text()
    assert all(text in html for text in ("timm/inception_v3.tv_in1k", "not the TensorFlow weights", "MACs (G)"))
    shown = pd.read_csv(out / "tables" / "fid.csv")
    assert shown["FID"].tolist() == pytest.approx([first, second], abs=0.051)
    assert float(shown.loc[0, "FID, detail"].split()[-1]) < table["ci_high"].iloc[0]


def test_features_are_cached_and_a_failed_case_is_left_out_for_every_method(protocol, features, no_report, tmp_path):
    (tmp_path / "picky.py").write_text(
        "calls = []\ndef run(image):\n    calls.append(0)\n    assert len(calls) != 2\n    return image\n"
    )
    out, changes = tmp_path / "out", {"cohort": COHORT, "measures": ["psnr", "fid"]}
    clinrecon.run(protocol(**changes), out=out)
    features.clear()
    methods = {"zero_filled": {"type": "zero_filled"}, "picky": {"type": "python", "callable": "picky:run"}}
    result = clinrecon.run(protocol(**changes, methods=methods), out=out)
    table = pd.read_csv(out / "fid.csv")
    assert (len(result.failures), len(features)) == (1, 2)
    assert set(zip(table["n"], table["cases_missing"], strict=True)) == {(2, 1)}
    clinrecon.run(protocol(cohort=COHORT), out=out)
    assert not (out / "fid.csv").exists()


def test_missing_weights_stop_the_run_before_it_starts(protocol, cli, monkeypatch, tmp_path):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    outcome = cli("run", protocol(measures=["psnr", "fid"]), "--out", tmp_path / "out")
    assert outcome.status == 2
    assert "{fid: {weights: FOLDER}}" in outcome.err
    assert not (tmp_path / "out").exists()


def test_fid_cannot_be_the_endpoint(protocol, tmp_path):
    with pytest.raises(InputError, match="none for a subject"):
        clinrecon.run(protocol(measures=["fid"], analysis={"focus": "fid"}), out=tmp_path / "out")


def test_a_study_of_fid_alone_has_a_report(protocol, features, cli, tmp_path):
    outcome = cli("run", protocol(cohort=COHORT, measures=["fid"]), "--out", tmp_path / "out")
    assert (outcome.status, "only whole arms" in outcome.out) == (0, True)
    assert np.isfinite(pd.read_csv(tmp_path / "out" / "tables" / "fid.csv")["FID"]).all()
