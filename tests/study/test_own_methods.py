import re
import shlex
import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import onnx
import pandas as pd
import pytest
import torch
from onnx.parser import parse_model
from scipy.ndimage import gaussian_filter

import clinrecon
from clinrecon.core.errors import InputError


@pytest.fixture
def run(protocol, scans, tmp_path, no_report):
    def go(methods, **changes):
        path = protocol(**{"methods": methods, "cohort": {"path": "scans"}} | changes)
        return clinrecon.run(path, out=tmp_path / "run")

    return go


def values(result, metric="psnr"):
    return result.measurements.query("metric == @metric").pivot(index="case", columns="method", values="value")


def export(scans, folder, change=lambda image: image):
    folder.mkdir(parents=True)
    for path in scans.iterdir():
        nib.save(change(nib.load(path)), folder / path.name)


def with_data(change):
    return lambda image: nib.Nifti1Image(change(image.get_fdata(dtype=np.float32)), image.affine)


blurred = with_data(lambda data: gaussian_filter(data, (0.7, 0.7, 0)))


def test_the_how_to_takes_two_folders_to_a_report(cli, scans, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/your-own-method.md").read_text()
    blocks = dict(reversed(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)))
    assert sum(len(blocks[kind].splitlines()) for kind in ("yaml", "sh")) <= 5
    scans = scans.rename(tmp_path / "standard")
    export(scans, tmp_path / "fast", blurred)
    (tmp_path / "study.yaml").write_text(blocks["yaml"])
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(blocks["sh"])[1:]).status == 0
    truth, image = (nib.load(tmp_path / folder / "a.nii.gz").get_fdata() for folder in ("standard", "fast"))
    row = pd.read_csv(next(tmp_path.glob("reports/*/measurements.csv"))).query("case == 'a' and metric == 'psnr'")
    assert row["value"].item() == pytest.approx(10 * np.log10(truth.max() ** 2 / np.mean((truth - image) ** 2)))


def test_precomputed_images_are_placed_by_their_affines(run, scans, tmp_path):
    export(scans, tmp_path / "plain", blurred)
    export(scans, tmp_path / "turned/fast", lambda image: blurred(image).as_reoriented([[1, -1], [0, 1], [2, -1]]))
    (tmp_path / "turned/fast/c.nii.gz").unlink()
    result = run({name: {"type": "precomputed", "path": name} for name in ("plain", "turned")})
    assert values(result)["turned"].dropna().tolist() == pytest.approx(values(result)["plain"][:2].tolist())
    assert result.failures[["case", "method"]].to_numpy().tolist() == [["c", "turned"]]


def test_another_scale_fails_until_a_rule_is_declared(run, scans, tmp_path):
    export(scans, tmp_path / "plain", blurred)
    export(tmp_path / "plain", tmp_path / "scaled", with_data(lambda data: data / 500))
    scaled = {"type": "precomputed", "path": "scaled"}
    rules = {"caught": scaled, "factor": scaled | {"intensity": 500}, "fitted": scaled | {"intensity": "least_squares"}}
    result = run({"plain": {"type": "precomputed", "path": "plain"}, **rules})
    assert set(result.failures["method"]) == {"caught"}
    assert result.failures["error"].str.contains("another intensity scale").all()
    for name in ("factor", "fitted"):
        assert values(result)[name].tolist() == pytest.approx(values(result)["plain"].tolist(), abs=0.3)


def test_one_file_cannot_serve_two_conditions_and_an_empty_folder_none(run, scans, tmp_path):
    export(scans, tmp_path / "vendor")
    with pytest.raises(InputError, match="same file would serve both"):
        run({"vendor": {"type": "precomputed", "path": "vendor"}}, conditions={"x2": {}, "x4": {}})
    with pytest.raises(InputError, match="there is no image"):
        run({"vendor": {"type": "precomputed", "path": "typo"}})


def test_registration_keeps_motion_out_of_the_error(run, scans, tmp_path):
    export(scans, tmp_path / "rescan", with_data(lambda data: np.roll(data, (2, -1), (0, 1))))
    rescan = {"type": "precomputed", "path": "rescan", "intensity": "none", "scan_time": 90}
    methods = {"moved": rescan, "registered": rescan | {"registration": True}}
    result = run(methods, conditions={"rescan": {}}, measures=["psnr", "snr"])
    assert (values(result)["registered"] > values(result)["moved"] + 10).all()
    assert values(result, "snr")["registered"].equals(values(result, "snr")["moved"])
    assert "Registration moved them" in result.record.methods["registered"].description


USER_CODE = """
import numpy as np
import torch

def same(image):
    image += 0
    return image

def spoil(image):
    image *= 0
    raise RuntimeError("patient Smith")

def inverse(kspace, mask):
    return np.fft.fftshift(np.fft.ifft2(np.fft.ifftshift(kspace * mask, (1, 2)), norm="ortho"), (1, 2))

class Gain(torch.nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(gain))

    def forward(self, slices):
        return slices * self.gain
"""

ONNX_IDENTITY = """
<ir_version: 8, opset_import: ["" : 17]>
same (float[1, 1, H, W] x) => (float[1, 1, H, W] y) { y = Identity(x) }
"""


def test_functions_modules_and_onnx_models_that_change_nothing_equal_zero_filling(run, tmp_path):
    (tmp_path / "mine.py").write_text(USER_CODE)
    torch.save({"gain": torch.tensor(1.0)}, tmp_path / "gain.pt")
    onnx.save(parse_model(ONNX_IDENTITY), tmp_path / "same.onnx")
    result = run(
        {
            "spoiler": {"type": "python", "callable": "mine:spoil"},
            "zero_filled": {"type": "zero_filled"},
            "function": {"type": "python", "callable": "mine:same"},
            "kspace": {"type": "python", "callable": "mine.py:inverse", "input": "kspace"},
            "module": {"type": "python", "callable": "mine:Gain", "arguments": {"gain": 9.0}, "weights": "gain.pt"},
            "onnx": {"type": "onnx", "path": "same.onnx"},
        }
    )
    table = values(result)
    assert table.shape == (3, 5)
    np.testing.assert_allclose(table, table[["zero_filled"] * 5], atol=1e-3)
    assert set(result.failures["error"]) == {"RuntimeError: patient Smith"}
    assert not result.failures["cause"].str.contains("Smith").any()
    assert result.record.methods["module"].networks[0].overlap == "unknown"


def test_a_change_to_anything_the_users_code_reads_is_noticed(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from pathlib import Path\nimport helper\nHERE = Path(__file__).parent\n"
        "def scaled(image):\n"
        "    with open(HERE / 'calls', 'a') as log:\n        log.write('x')\n"
        "    return image * helper.GAIN * float((HERE / 'gain.txt').read_text())\n"
    )

    def psnr_and_calls(**files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        result = run({"mine": {"type": "python", "callable": "mine:scaled", "intensity": "none"}})
        return values(result)["mine"]["a"], len((tmp_path / "calls").read_text())

    first, _ = psnr_and_calls(helper_py="GAIN = 1", gain_txt="1")
    assert psnr_and_calls() == (first, 3)
    halved, calls = psnr_and_calls(gain_txt="0.5")
    assert (halved < first - 3, calls) == (True, 6)
    assert psnr_and_calls(helper_py="GAIN = 2.0") == (first, 9)


@pytest.mark.usefixtures("no_report")
def test_a_function_in_memory_is_never_taken_from_the_store(scans, tmp_path):
    def psnr(function):
        methods = {"mine": {"type": "python", "callable": function, "intensity": "none"}}
        protocol = {"name": "api", "modality": "mri", "methods": methods, "measures": ["psnr"]}
        return clinrecon.run(protocol, data=scans, out=tmp_path / "run")

    assert (values(psnr(lambda x: x * 0.9)) > values(psnr(lambda x: x * 0.8)) + 6).all(axis=None)
    assert "shape" in psnr(lambda x: x[1:]).failures["error"][0]
    assert "NaN" in psnr(lambda x: x * np.nan).failures["error"][0]


@pytest.mark.real_data
@pytest.mark.usefixtures("no_report")
def test_precomputed_segmentations_of_a_real_patient(protocol, data, tmp_path):
    name = "Brats18_CBICA_AQN_1"
    shutil.copytree(data / "brats/test" / name, tmp_path / "brats" / name)
    segmenter = {"type": "precomputed", "path": str(data / "brats/predictions"), "labels": "brats2023"}
    settings = {"segmenter": segmenter, "measures": ["dice"], "keep_images": "none", "cohort": {"path": "brats"}}
    result = clinrecon.run(protocol(methods={}, **settings), out=tmp_path / "run")
    truth = nib.load(data / "brats/test" / name / f"{name}_seg.nii.gz").get_fdata() == 4
    found = nib.load(data / "brats/predictions" / f"{name}.nii.gz").get_fdata() == 3
    dice = result.measurements.set_index("target")["value"]["ET"]
    assert dice == pytest.approx(2 * (truth & found).sum() / (truth.sum() + found.sum()))
    with pytest.raises(InputError, match="same file would serve both reference and zero_filled"):
        clinrecon.run(protocol(**settings), out=tmp_path / "run")
