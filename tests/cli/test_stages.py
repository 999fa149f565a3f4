import subprocess
import sys

import nibabel as nib
import numpy as np
import pytest

from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.io.images import read_image
from clinrecon.io.nifti import write_nifti


@pytest.fixture(scope="module")
def phantom():
    return open_cohort(CohortSettings(source="phantom", shape=(240, 240, 3)), seed=1).cases[0].load()


def test_help_loads_no_numerical_library():
    program = "import sys, clinrecon.cli.app; print({'torch', 'numpy', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_reconstruct_improves_on_zero_filling_and_never_overwrites(cli, phantom, tmp_path):
    full, filled, refined = (tmp_path / f"{name}.nii.gz" for name in ("full", "filled", "refined"))
    write_nifti(full, phantom.image.select(["t2"]))
    undersample = ("reconstruct", full, "--method=zero_filled", "--mask=gaussian1d", "--fraction=0.3", "--out", filled)
    assert cli(*undersample).status == 0
    assert cli("reconstruct", filled, "--method", "swinmr", "--out", refined).status == 0
    before, after = (np.mean((nib.load(path).get_fdata() - phantom.image["t2"]) ** 2) for path in (filled, refined))
    assert after < before / 2
    assert cli(*undersample).status == 2


def test_segment_takes_a_folder_or_files_and_finds_the_tumour(cli, phantom, tmp_path):
    files = [tmp_path / f"BraTS2021_00001/BraTS2021_00001_{channel}.nii.gz" for channel in phantom.image.channels]
    for path, channel in zip(files, phantom.image.channels, strict=True):
        write_nifti(path, phantom.image.select([channel]))
    assert cli("segment", files[0].parent, "--out", tmp_path / "a.nii").status == 0
    assert cli("segment", *files, "--out", tmp_path / "b.nii").status == 0
    labels, same = (nib.load(tmp_path / name).get_fdata() for name in ("a.nii", "b.nii"))
    assert np.array_equal(labels, same)
    for region, values in {"WT": (1, 2, 3), "TC": (1, 3), "ET": (3,)}.items():
        found, truth = np.isin(labels, values), phantom.labels[region]
        assert (found ^ truth).sum() <= 0.3 * (found | truth).sum()


@pytest.mark.real_data
@pytest.mark.parametrize("method", ["cnn3d", "dual_cnn3d", "sstrans3d", "tipnet"])
def test_image_only_networks_take_a_patients_dicom_file_with_a_caution(cli, data, tmp_path, method):
    scan, out = data / "spect/patients/mps01.dcm", tmp_path / "x.nii.gz"
    outcome = cli("reconstruct", scan, "--method", method, "--out", out)
    if method == "tipnet":
        assert (outcome.status, "needs projections" in outcome.err, out.exists()) == (2, True, False)
        return
    assert (outcome.status, "trained on simulation alone" in outcome.out) == (0, True)
    before, after = read_image(scan), read_image(out)
    assert after.same_grid(before)
    assert 0.8 < np.corrcoef(before.data.ravel(), after.data.ravel())[0, 1] < 1
