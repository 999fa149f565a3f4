import json
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from skimage.metrics import peak_signal_noise_ratio

import clinrecon

WITH_NETWORKS = {
    "methods": {"zero_filled": {"type": "zero_filled"}, "swinmr": {"type": "swinmr"}},
    "segmenter": {"mirror": False},
    "measures": ["psnr", "dice"],
    "precision": "fp32",
}


def voxels(path):
    return nib.load(path).get_fdata()


def test_the_main_job_from_the_command_line(cli, tmp_path):
    out = tmp_path / "run"
    outcome = cli("run", "brats_downstream", "--out", out, "--set=cohort.cases=2", "--set=cohort.shape=[240, 240, 3]")
    assert outcome.status == 0, outcome.err
    assert outcome.out.endswith(f"Report: {out / 'report.html'}\n")
    assert all("Simulated" in page.extract_text() for page in PdfReader(out / "report.pdf").pages)

    table = pd.read_csv(out / "measurements.csv").set_index(["case", "condition", "method", "target", "metric"])
    value, images = table["value"].sort_index(), out / "images/phantom_002"
    truth, image = (voxels(images / arm / "t1.nii.gz") for arm in ("reference", "G1D30/swinmr"))
    psnr = value["phantom_002", "G1D30", :, "t1", "psnr"]
    assert psnr["swinmr"] == pytest.approx(peak_signal_noise_ratio(truth, image, data_range=truth.max()), abs=1e-4)
    assert psnr["swinmr"] > psnr["zero_filled"] + 3
    labels, found = (voxels(images / arm / "WT.nii.gz") for arm in ("labels", "reference"))
    dice = 2 * (labels * found).sum() / (labels.sum() + found.sum())
    assert value["phantom_002", :, "reference", "WT", "dice"].tolist() == pytest.approx([dice, dice])
    assert dice > 0.8

    record = json.loads((out / "run.json").read_text())
    assert record["conditions"]["G1D10"]["sampling_fraction"] == 24 / 240
    assert record["methods"]["swinmr"]["networks"][0]["overlap"] == "checked"

    shutil.rmtree(out / ".store")
    assert "changed" not in outcome.out
    assert "changed" in cli("report", out, "--set", "analysis.primary.margin=0.5").out


def test_bad_cases_are_named_and_the_others_finish(cli, protocol, brats, tmp_path):
    def copy(name):
        for path in (brats / "BraTS2021_00000").iterdir():
            (brats / name).mkdir(exist_ok=True)
            shutil.copy(path, brats / name / path.name.replace("BraTS2021_00000", name))
        return lambda suffix: brats / name / f"{name}_{suffix}.nii.gz"

    def rewrite(path, change=lambda data: data, shift=0):
        image = nib.load(path)
        nib.save(nib.Nifti1Image(change(image.get_fdata()), image.affine + np.eye(4, k=3) * shift), path)

    copy("BraTS2021_00010")("t2").unlink()
    truncated = copy("BraTS2021_00011")("t1")
    truncated.write_bytes(truncated.read_bytes()[:900])
    rewrite(copy("BraTS2021_00012")("flair"), lambda data: np.where(data == data.max(), np.nan, data))
    rewrite(copy("BraTS2021_00013")("t1ce"), shift=5)
    rewrite(copy("BraTS2021_00014")("seg"), lambda data: data * 7)

    outcome = cli("run", protocol(), "--data", brats, "--out", tmp_path / "run")
    assert outcome.status == 1
    failures = pd.read_csv(tmp_path / "run/failures.csv")
    html = (tmp_path / "run/report.html").read_text()
    causes = ["t2 is missing", "truncated", "NaN", "differ in affine", "unknown labels"]
    for number, (failure, cause) in enumerate(zip(failures.itertuples(), causes, strict=True)):
        assert failure.case == f"BraTS2021_0001{number}"
        assert all(cause in text for text in (failure.error, outcome.err, html))
    assert pd.read_csv(tmp_path / "run/measurements.csv")["case"].nunique() == 3
    assert "BraTS2021" not in html
    assert tmp_path.name not in html


def test_a_study_in_which_every_case_fails_still_reports(cli, protocol, scans, tmp_path):
    for path in scans.iterdir():
        path.write_bytes(b"damaged")
    assert cli("run", protocol(), "--data", scans, "--out", tmp_path / "run").status == 1
    assert "truncated" in (tmp_path / "run/report.html").read_text()


@pytest.mark.usefixtures("no_report")
def test_a_case_does_not_depend_on_the_others(protocol, scans, tmp_path):
    path = protocol(conditions={"fast": {"mask": "random", "fraction": 0.3, "noise": 0.1, "mask_per_case": True}})
    together = clinrecon.run(path, data=scans, out=tmp_path / "all").measurements.set_index("case")["value"]
    (scans / "a.nii.gz").unlink()
    alone = clinrecon.run(path, data=scans, out=tmp_path / "two").measurements.set_index("case")["value"]
    assert alone.to_dict() == together[["b", "c"]].to_dict()
    reseeded = clinrecon.run(path, data=scans, out=tmp_path / "two", overrides=["seed=1"]).measurements
    assert not set(reseeded["value"]) & set(alone)


@pytest.mark.usefixtures("no_report")
def test_a_rerun_computes_only_what_is_new(protocol, brats, tmp_path):
    def run(out="run", **changes):
        result = clinrecon.run(protocol(**WITH_NETWORKS | changes), data=brats, out=tmp_path / out)
        assert result.failures.empty
        stages = {stage.removeprefix("reconstruct: ") for stage in result.record.timings}
        return result.measurements, stages & {"zero_filled", "swinmr", "segment", "measure"}

    assert run(methods={"swinmr": {"type": "swinmr"}})[1] == {"swinmr", "segment", "measure"}
    first, computed = run()
    assert computed == {"zero_filled", "segment", "measure"}
    again, computed = run()
    assert (again.equals(first), computed) == (True, set())

    wider = {"measures": ["psnr", "dice", "ssim", "hd95"]}
    added, computed = run(**wider)
    assert computed == {"measure"}
    pd.testing.assert_frame_equal(added, run("fresh", **wider)[0], check_exact=True)
    assert run(segmenter={"mirror": True})[1] == {"segment", "measure"}


@pytest.mark.usefixtures("no_report")
def test_nothing_stale_or_damaged_is_reused(protocol, scans, tmp_path):
    mask = np.abs(np.arange(64) - 32) < 6
    np.save(tmp_path / "mask.npy", mask)
    path = protocol(conditions={"fast": {"mask_file": "mask.npy"}})

    def run():
        return clinrecon.run(path, data=scans, out=tmp_path / "run").measurements.set_index("case")["value"]

    first = run()
    kept = tmp_path / "run/images/a/fast/zero_filled/image.nii.gz"
    written = kept.read_bytes()
    kept.write_bytes(written[:100])
    for entry in (tmp_path / "run/.store").rglob("*.json"):
        entry.write_text(entry.read_text().replace('"psnr", ', '"psnr", 1'))
    assert run().equals(first)
    assert kept.read_bytes() == written

    shutil.copy(scans / "b.nii.gz", scans / "a.nii.gz")
    assert (run() != first).to_dict() == {"a": True, "b": False, "c": False}
    np.save(tmp_path / "mask.npy", np.abs(np.arange(64) - 32) < 20)
    assert (run() > first + 3).all()


@pytest.mark.usefixtures("no_report")
@pytest.mark.parametrize(("choice", "kept"), [("all", "abc"), ("none", ""), (1, "a"), (["c"], "c")])
def test_the_user_chooses_the_images_to_keep(protocol, scans, tmp_path, choice, kept):
    result = clinrecon.run(protocol(keep_images=choice), data=scans, out=tmp_path / "run")
    assert {path.name for path in tmp_path.glob("run/images/*")} == set(kept)
    assert {case.name for case in result.record.cases if case.images_kept} == set(kept)


def test_a_study_of_reading_alone_succeeds_and_one_with_nothing_to_measure_does_not(cli, protocol, tmp_path):
    assert cli("run", protocol(measures=[], reader_study={}), "--out", tmp_path / "read").status == 0
    assert cli("run", protocol(methods={}), "--out", tmp_path / "void").status == 1


@pytest.mark.real_data
@pytest.mark.usefixtures("no_report")
def test_a_renamed_training_patient_is_left_out(protocol, data, tmp_path):
    (tmp_path / "scans").mkdir()
    shutil.copy(data / "brats/train/Brats18_2013_2_1/Brats18_2013_2_1_t1.nii.gz", tmp_path / "scans/new.nii.gz")
    result = clinrecon.run(protocol(methods={"net": {"type": "swinmr"}}), data=tmp_path / "scans", out=tmp_path / "run")
    assert result.measurements.empty
    assert "training cases of swinmr-small" in result.record.cases[0].excluded


def test_a_skull_yields_no_verdict(protocol, tmp_path):
    radius = np.hypot(*np.ogrid[-48:48, -48:48])[..., None].repeat(3, 2)
    for seed in range(3):
        head = (radius < 30) + ((radius > 38) & (radius < 44)) + 0.05 * np.random.default_rng(seed).random(radius.shape)
        (tmp_path / "heads").mkdir(exist_ok=True)
        nib.save(nib.Nifti1Image(np.stack([head] * 4, 3), np.eye(4)), tmp_path / f"heads/{seed}.nii")
    cohort = {"path": "heads", "channels": ["flair", "t1", "t1ce", "t2"]}
    analysis = {"primary": {"metric": "dice", "target": "WT", "threshold": 0.01}}
    path = protocol(cohort=cohort, segmenter={}, measures=["dice"], analysis=analysis)
    result = clinrecon.run(path, out=tmp_path / "run")
    assert result.verdict.startswith("No verdict")
    assert "skull" in result.verdict
