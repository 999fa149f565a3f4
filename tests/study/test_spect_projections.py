"""Studies of phantoms and of the user's own counts, on a coarse copy of the bundled scanner."""

from collections import Counter
from functools import partial

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.parser import parse_model
from scipy import sparse

import clinrecon
from clinrecon.cohorts import FIRST_TRAINING_SEED, CohortSettings
from clinrecon.cohorts.torso import Simulation, torso_cohort
from clinrecon.core.errors import InputError
from clinrecon.io.images import read_image
from clinrecon.spect import acquisition
from clinrecon.spect.matrix import system_matrix
from clinrecon.spect.mlem import MlemSettings, mlem
from clinrecon.spect.phantom import torso_phantom
from clinrecon.spect.scanner import load_scanner
from clinrecon.spect.simulate import simulate
from clinrecon.study.plan import make_plan
from clinrecon.study.protocol import load_protocol

IDENTITY = """
<ir_version: 8, opset_import: ["" : 17]>
same (float[N, 1, H, W] x) => (float[N, 1, H, W] y) { y = Identity(x) }
"""
MLEM = {"type": "mlem", "iterations": 12}


@pytest.fixture(scope="module")
def scanner(coarse_scanner_file):
    return load_scanner(coarse_scanner_file)


@pytest.fixture(scope="module")
def scans(scanner):
    return [simulate(torso_phantom(seed, scanner.grid), scanner) for seed in range(2)]


@pytest.fixture
def counts(scans, tmp_path):
    (tmp_path / "counts").mkdir()
    for name, scan in zip("ab", scans, strict=True):
        np.save(tmp_path / "counts" / f"{name}.npy", scan.counts)
    return tmp_path / "counts"


@pytest.fixture
def study(spect_study):
    return partial(spect_study, methods={"mlem": MLEM, "truth": {"type": "truth"}})


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that MLEM is given."""
    sizes = []

    def counting(scans, *arguments, **options):
        sizes.append(len(scans))
        return mlem(scans, *arguments, **options)

    monkeypatch.setattr(acquisition, "mlem", counting)
    return sizes


def assert_close(path, expected):
    found = read_image(path)
    assert found.same_grid(expected)
    assert np.abs(found.data - expected.data).max() < 1e-4 * expected.data.max()


def test_the_cohort_is_balanced_and_its_attributes_are_true(scanner):
    cases = torso_cohort(CohortSettings(source="phantom"), Simulation(), scanner, seed=3).cases
    assert set(Counter((c.attributes["sex"], c.attributes["diagnosis"]) for c in cases).values()) == {6}
    for case in cases[:4]:
        truth = case.load().truth
        assert (truth.sex, "defect" if truth.defects else "normal") == (
            case.attributes["sex"],
            case.attributes["diagnosis"],
        )
    few = CohortSettings(source="phantom", cases=2)
    pairs = torso_cohort(few, Simulation(rest=True), scanner, seed=3).cases
    assert [case.recipe for case in pairs[::2]] == [case.recipe for case in cases[:2]]
    assert pairs[1].subject == pairs[0].subject
    assert pairs[1].load().truth.state == "rest"
    (training, _) = torso_cohort(few, Simulation(), scanner, seed=3, training=True).cases
    assert cases[0].load.args[0] < FIRST_TRAINING_SEED <= training.load.args[0]


@pytest.mark.parametrize("name", ["spect_fewview", "spect_patients"])
def test_bundled_protocols_have_enough_normals_of_each_kind(name):
    cases = make_plan(load_protocol(name)).cohort.cases
    kinds = Counter((c.attributes["sex"], c.attributes["state"]) for c in cases if c.attributes["normal"] == "yes")
    assert min(kinds.values()) > 6


def test_a_phantom_study_scores_against_the_truth_and_reruns_without_the_matrix(study, tmp_path, batches, monkeypatch):
    content = study(
        cohort={"source": "phantom", "cases": 12},
        simulation={"sex": "male", "defects": {"extent": [15, 25], "severity": [0.8, 0.9]}},
        measures=["psnr", "mbp", "defect_extent", "mbp_error", "defect_extent_error"],
    )
    result = clinrecon.run(content, out=tmp_path)
    assert result.failures.empty
    assert batches == [12, 12]
    assert result.record.conditions["one"].sampling_fraction == 0.5
    table = result.measurements.query("target in ['LV', 'image']")
    wide = table.pivot_table(index="case", columns=["metric", "method"], values="value")
    drawn = [case.load().truth.defect_extent for case in make_plan(load_protocol(content)).cohort.cases]
    assert np.median(abs(wide["defect_extent", "truth"] - drawn)[1::2]) < 4
    assert wide["defect_extent_error", "mlem"].tolist() == pytest.approx(
        abs(wide["defect_extent", "mlem"] - drawn).tolist()
    )
    assert wide["mbp_error", "mlem"].tolist() == pytest.approx((wide["mbp", "truth"] - wide["mbp", "mlem"]).tolist())
    assert list(wide["psnr"]) == ["mlem"]
    assert "Simulated phantoms" in result.html.read_text()
    assert not (tmp_path / "tables/ranking.csv").exists()

    monkeypatch.setattr(acquisition, "system_matrix", None)
    monkeypatch.setattr("clinrecon.study.runner.write_report", lambda *_, **__: result)
    again = clinrecon.run(content, out=tmp_path)
    assert set(again.record.timings) == {"measure"}
    assert batches == [12, 12]
    pd.testing.assert_frame_equal(again.measurements, result.measurements)


def test_own_counts_give_plain_mlem_and_a_bad_file_costs_one_case(study, counts, scans, scanner, batches, no_report):
    (counts / "c.npy").write_bytes(b"broken")
    conditions = {"one": {"angles": 1}, "weak": {"angles": 1, "fraction": 0.1}, "whole": {}}
    result = clinrecon.run(study(conditions=conditions), data=counts, out=counts.parent / "run")
    assert result.failures[["case", "stage"]].to_numpy().tolist() == [["c", "load"]]
    assert (list(result.record.methods), result.record.simulated, batches[0]) == (["reference", "mlem"], False, 2)
    whole, one = mlem([scans[1], scans[1].first(1)], system_matrix(scanner), MlemSettings(iterations=12))
    assert_close(result.directory / "images/b/reference/image.nii.gz", whole)
    assert_close(result.directory / "images/b/one/mlem/image.nii.gz", one)
    weak = read_image(result.directory / "images/b/weak/mlem/image.nii.gz")
    assert weak.data.sum() == pytest.approx(one.data.sum(), rel=0.02)
    psnr = result.measurements.groupby("condition")["value"].mean()
    assert psnr["weak"] < psnr["one"] < 80 < psnr["whole"]


def test_own_matrix_with_a_manifest(study, counts, scans, scanner, no_report):
    matrix = system_matrix(scanner)
    sparse.save_npz(counts / "matrix.npz", 2 * sparse.vstack(matrix.angles), compressed=False)
    content = study(matrix=counts / "matrix.npz", methods={})
    assert len(make_plan(load_protocol(content, data=counts)).cohort.cases) == 2
    (counts / "manifest.csv").write_text("subject,projections,state\np,a.npy,Stress\nq,lost.npy,rest\n")
    result = clinrecon.run(content, data=counts, out=counts.parent / "run")
    assert result.record.cases[0].attributes == {"state": "stress"}
    assert result.failures["case"].tolist() == ["q"]
    (expected,) = mlem(scans[:1], matrix, MlemSettings(iterations=12, keep_rim=True))
    assert_close(result.directory / "images/p/reference/image.nii.gz", expected.with_slices(expected.slices / 2))


def test_own_code_starts_from_one_batch_of_plain_images(study, counts, scans, tmp_path, batches, no_report):
    onnx.save(parse_model(IDENTITY), tmp_path / "same.onnx")
    seen = []

    def from_counts(counts, exposure):
        seen.append((counts.sum(), exposure))
        return np.ones((26, 36, 36))

    methods = {
        "python": {"type": "python", "callable": lambda image: image},
        "onnx": {"type": "onnx", "path": tmp_path / "same.onnx"},
        "mlem": MLEM,
        "smooth": MLEM | {"post_filter": {"type": "gaussian", "fwhm_mm": 20}},
        "raw": {"type": "python", "callable": from_counts, "input": "projections", "intensity": "none"},
    }
    result = clinrecon.run(study(methods=methods), data=counts, out=tmp_path / "run")
    assert result.failures.empty
    assert batches == [2, 2]
    assert seen == [(scan.counts[0].sum(), 1) for scan in scans]
    psnr = result.measurements.groupby("method")["value"].mean()
    assert psnr["python"] == psnr["mlem"] == pytest.approx(psnr["onnx"], abs=0.01)
    assert psnr["smooth"] < psnr["mlem"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"conditions": {"c": {"angles": 3}}}, "asks for 3 angles of a scan that has 2"),
        ({"conditions": {"c": {"angles": 2}}, "simulation": {"angles": 1}}, "a scan that has 1"),
        ({"conditions": {"c": {"mask": "radial"}}}, "unknown key 'mask'"),
        ({"matrix": "matrix.npz"}, "need not match"),
        ({"cohort": {"source": "phantom", "shape": [8, 8, 8]}}, "scanner's grid"),
    ],
)
def test_what_cannot_work_is_refused_before_any_computing(study, changes, message):
    with pytest.raises(InputError, match=message):
        make_plan(load_protocol(study(**changes)))


def test_a_wrong_matrix_and_a_mixed_cohort_are_refused_before_any_computing(study, counts):
    sparse.save_npz(counts / "matrix.npz", sparse.eye_array(5, format="csr"))
    with pytest.raises(InputError, match=r"has shape \(5, 5\)"):
        make_plan(load_protocol(study(matrix=counts / "matrix.npz"), data=counts))
    (counts / "c.nii").touch()
    (counts / "manifest.csv").write_text("subject,file\np,a.npy\nq,c.nii\n")
    with pytest.raises(InputError, match="some cases are projections"):
        make_plan(load_protocol(study(), data=counts))


@pytest.mark.parametrize("name", ["a.nii.gz", "a.dcm"])
def test_the_reconstruct_command(cli, counts, scans, scanner, coarse_scanner_file, name):
    options = ["--scanner", coarse_scanner_file, "--angles", 1, "--set", "iterations=3", "--out", counts / name]
    assert cli("reconstruct", counts / "a.npy", "--method", "mlem", *options).status == 0
    (expected,) = mlem([scans[0].first(1)], system_matrix(scanner), MlemSettings(iterations=3))
    assert_close(counts / name, expected)
    for arguments, message in (
        ([counts / name, "--method", "mlem"], "mlem needs projections"),
        ([counts / name, "--method", "zero_filled", "--angles", 1], "--angles does not apply to an image"),
        ([counts / "a.npy", "--method", "mlem", "--mask", "radial"], "--mask does not apply to projections"),
        ([counts / "a.npy", "--method", "zero_filled"], "does not reconstruct SPECT"),
        ([counts / "a.npy", "--method", "mlem"], "not (angles, 19, 32, 32)"),
    ):
        refused = cli("reconstruct", *arguments, "--out", counts / "other.nii")
        assert (refused.status, message in refused.err) == (2, True)
