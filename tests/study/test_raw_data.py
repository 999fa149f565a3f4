import json

import nibabel as nib
import numpy as np
import pytest

import clinrecon
from clinrecon.cohorts import CohortSettings, open_cohort
from clinrecon.core.errors import InputError
from clinrecon.io.images import read_image
from clinrecon.io.nifti import write_nifti
from clinrecon.mri.acquisition import Undersampling
from clinrecon.mri.masks import make_mask
from clinrecon.study.protocol import load_protocol
from tests.io.raw_files import SECRET, coil_images, rss, save_cfl, save_h5, transform, xml

STUDY = {
    "name": "raw",
    "modality": "mri",
    "conditions": {"R2": {"mask": "equispaced", "fraction": 0.5}},
    "methods": {name: {"type": name} for name in ("zero_filled", "sense", "l1_wavelet", "tv")},
    "measures": ["psnr"],
}
MASK = make_mask("gaussian1d", (48, 40), 0.5)


def fastmri(path, seed=0, mask=True, patient=None):
    kspace = 1e-5 * transform(coil_images(seed=seed)) * mask
    return save_h5(path, patient, kspace=kspace, ismrmrd_header=xml((48, 40, 1), (44, 40, 1), pixel=(1, 2, 3)))


def cases(path, **settings):
    return open_cohort(CohortSettings(path=path, **settings), seed=0).cases


def test_a_study_of_raw_files(tmp_path):
    for seed, patient in enumerate(["id-one", "id-two", "id-one"]):
        fastmri(tmp_path / f"raw/scan{seed}.h5", seed, patient=patient)
    fastmri(tmp_path / "raw/fast.h5", mask=MASK)
    (tmp_path / "raw/broken.h5").write_bytes(b"no")
    result = clinrecon.run(STUDY, data=tmp_path / "raw", out=tmp_path / "run")
    failures = dict(result.failures[["case", "error"]].to_numpy())
    assert failures.keys() == {"fast", "broken"}
    assert "already undersampled" in failures["fast"]
    assert dict(result.measurements[["case", "subject"]].to_numpy()) == {
        "scan0": "scan0",
        "scan1": "scan1",
        "scan2": "scan0",
    }
    psnr = result.measurements.groupby("method")["value"].mean()
    assert (psnr[["sense", "l1_wavelet", "tv"]] > psnr["zero_filled"] + 3).all()
    record = json.loads((tmp_path / "run/run.json").read_text())
    assert "measured k-space, with its own coils" in record["conditions"]["R2"]["description"]
    assert "root sum of squares" in record["methods"]["reference"]["description"]
    for path in filter(lambda path: path.is_file(), (tmp_path / "run").rglob("*")):
        assert SECRET.encode() not in path.read_bytes()
        assert b"id-one" not in path.read_bytes()


def test_the_methods_text_says_when_coils_are_simulated():
    protocol = load_protocol(STUDY | {"conditions": {"R2": {"mask": "random", "fraction": 0.5, "coils": 8}}})
    assert "8 simulated coils" in protocol.describe("R2").description


def test_undersampled_and_mixed_cohorts_are_refused_before_computing(tmp_path):
    fastmri(tmp_path / "raw/fast.h5", mask=MASK)
    with pytest.raises(InputError, match="cannot be a reference"):
        load_protocol(STUDY, data=tmp_path / "raw").open_cohort()
    save_h5(tmp_path / "raw/image.h5", reconstruction=rss(coil_images()))
    with pytest.raises(InputError, match="others are images"):
        cases(tmp_path / "raw")


def test_a_manifest_joins_raw_channels_and_labels(tmp_path):
    images = coil_images(slices=1)
    save_cfl(tmp_path / "a.cfl", transform(images).transpose(2, 3, 0, 1))
    np.save(tmp_path / "b.npy", transform(2 * images))
    nib.save(nib.Nifti1Image(np.ones((40, 48, 1), "u1"), np.diag([-1, -1, 1, 1])), tmp_path / "seg.nii")
    (tmp_path / "manifest.csv").write_text("subject,t1,t2,labels\nP1,a.cfl,b.npy,seg.nii\n")
    (case,) = cases(tmp_path)
    data = case.load()
    assert tmp_path / "a.hdr" in case.files
    assert np.allclose(data.image.slices, [rss(images), 2 * rss(images)], atol=1e-4)
    assert data.scan.kspace.shape == (2, 1, 4, 48, 40)
    assert data.labels["ROI"].all()


def test_a_manifest_may_call_its_column_kspace(tmp_path):
    np.save(tmp_path / "a.npy", transform(images := coil_images()))
    (tmp_path / "manifest.csv").write_text("subject,k-space\nP1,a.npy\n")
    assert np.allclose(cases(tmp_path)[0].load().image["image"].T, rss(images), atol=1e-4)


def test_conditions_keep_measured_samples_and_never_sample_padding(tmp_path):
    scan = cases(fastmri(tmp_path / "a.h5", mask=np.arange(40) < 32))[0].load().scan
    acquired = Undersampling(mask="random", fraction=0.5).undersample(scan)
    assert np.array_equal(acquired.kspace, scan.kspace * acquired.mask)
    assert not acquired.mask[:, 32:].any()
    assert acquired.sampling_fraction == int(acquired.mask[0].sum()) / 32


def test_a_larger_mask_file_pads_the_coil_images(tmp_path):
    data = cases(fastmri(tmp_path / "a.h5"))[0].load()
    np.save(tmp_path / "mask.npy", np.ones((64, 64), bool))
    padded = Undersampling(mask_file=tmp_path / "mask.npy", mask_origin="centre").undersample(data.scan)
    assert padded.kspace.shape[-2:] == (64, 64)
    assert np.allclose(padded.image.data, data.image.data, atol=1e-9)


def test_a_changed_image_reaches_the_kspace(tmp_path):
    data = cases(fastmri(tmp_path / "a.h5"))[0].load()
    slices = data.image.slices.copy()
    slices[0, 1, 20:23, 10:12] *= 1.5
    assert np.allclose(data.with_image(data.image.with_slices(slices)).scan.image.slices, slices, atol=1e-9)


def test_reconstruct_writes_one_image_in_three_formats(cli, tmp_path):
    source, outputs = fastmri(tmp_path / "fast.h5", mask=MASK), [tmp_path / f"out.{s}" for s in ("nii.gz", "h5", "dcm")]
    for out in outputs:
        done = cli("reconstruct", source, "--method", "l1_wavelet", "--out", out)
        assert "2 slices from 4 coils, undersampled to 50.0%" in done.out
    first, *others = map(read_image, outputs)
    assert np.corrcoef(first.slices.ravel(), rss(coil_images())[:, 2:46].ravel())[0, 1] > 0.99
    for other in others:
        assert other.same_grid(first)
        assert np.allclose(other.data, first.data, atol=1e-4 * first.data.max())
    refused = cli("reconstruct", source, "--method", "sense", "--coils", "4", "--out", tmp_path / "b.nii")
    assert (refused.status, "does not apply to measured k-space" in refused.err) == (2, True)


def test_reconstruct_simulates_coils_for_an_image(cli, tmp_path):
    image = cases(fastmri(tmp_path / "a.h5"))[0].load().image
    write_nifti(tmp_path / "full.nii", image)
    options = ("--mask=equispaced", "--fraction=0.6", "--coils=8", "--out", tmp_path / "out.nii")
    assert cli("reconstruct", tmp_path / "full.nii", "--method=sense", *options).status == 0
    assert np.corrcoef(read_image(tmp_path / "out.nii").data.ravel(), image.data.ravel())[0, 1] > 0.99
