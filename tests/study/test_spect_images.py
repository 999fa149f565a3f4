"""Studies of reconstructed scans, on analytic hearts whose defects are known."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import clinrecon
from clinrecon.core.errors import InputError
from clinrecon.io.dicom_writing import SeriesLabel
from clinrecon.io.images import read_image
from clinrecon.io.nifti import write_nifti
from clinrecon.io.nm_writer import write_nm
from clinrecon.measures.cardiac.limits import Normals
from clinrecon.study.normals import build_normals
from clinrecon.study.plan import make_plan
from clinrecon.study.protocol import load_protocol
from clinrecon.study.quantify import quantify
from tests.measures.cardiac.hearts import Heart

MEASURES = ["mbp", "fwhm_mm", "low_uptake_extent", "defect_size", "defect_extent", "sss", "srs", "sds"]
HEADER = "Case;Subject;Image;State;Diagnosis"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Six normal subjects at stress and five at rest, a reversible and a fixed defect, and a scan without a heart.

    The vendor's images have another scale and axis order, and hide the reversible defect.
    """
    folder, rows = tmp_path_factory.mktemp("spect"), [HEADER]

    def add(case, subject, heart, state, diagnosis, *, vendor=None):
        image = heart.image()
        if case.startswith("Smith"):
            write_nm(file := folder / f"{case}.dcm", image, label=SeriesLabel("Smith"), attributes={"state": state})
        else:
            write_nifti(file := folder / f"{case}.nii.gz", image)
        rows.append(f"{case};{subject};{file.name};{state.title() * (file.suffix != '.dcm')};{diagnosis}")
        other = vendor.image() if vendor else image
        other = replace(other, data=37 * other.data.swapaxes(1, 2), affine=other.affine[:, [1, 0, 2, 3]])
        write_nifti(folder / "vendor" / f"{case}.nii.gz", other)

    for number, state in enumerate(["stress"] * 6 + ["rest"] * 5):
        add(f"Jones{number}", f"Jones{number % 6}", Heart(radius=24 + number % 6, seed=number), state, "Negative")
    add("Smith_stress", "Smith", Heart(defect="inferior", seed=20), "stress", "abnormal", vendor=Heart(seed=22))
    add("Smith_rest", "Smith", Heart(seed=21), "rest", "abnormal")
    add("Green", "Green", Heart(defect="apex", seed=23), "stress", "1")
    add("Brown", "Brown", Heart(wall=0, gut=2), "stress", "")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


def study(folder, **changes):
    methods = {"vendor": {"type": "precomputed", "path": folder / "vendor"}}
    content = {"name": "x", "modality": "spect", "cohort": {"path": folder / "manifest.csv"}, "methods": methods}
    return content | {"measures": MEASURES} | changes


def values(result):
    return result.measurements.set_index(["method", "case", "target", "metric"])["value"].sort_index()


@pytest.fixture(scope="module")
def result(folder, tmp_path_factory):
    primary = {"metric": "defect_size", "target": "LV", "stratum": "stress", "margin": 2}
    return clinrecon.run(study(folder, analysis={"primary": primary}), out=tmp_path_factory.mktemp("run"))


@pytest.fixture
def rerun(folder, result, tmp_path, no_report):
    shutil.copytree(result.directory, tmp_path / "run")
    return lambda **changes: clinrecon.run(study(folder, **changes), out=tmp_path / "run")


def test_defects_are_measured_in_each_arm_whatever_its_scale(result):
    value = values(result)
    assert value["reference", "Smith_stress", "LV", "defect_extent"] == pytest.approx(24, abs=3)
    assert value["reference", "Smith_stress", "RCA", "defect_extent"] > 18
    assert value["reference", "Smith_stress", "LV", "sds"] == value["reference", "Smith_stress", "LV", "sss"] >= 12
    assert value["vendor", "Smith_stress", "LV", "defect_extent"] < 2
    pd.testing.assert_series_equal(value["vendor", "Green"], value["reference", "Green"], rtol=1e-3, atol=0.1)
    assert set(result.comparisons["stratum"]) == {"stress", "rest"}


def test_a_study_and_quantify_give_the_same_numbers(folder, result, rerun, tmp_path):
    normal = tmp_path / "normal.csv"
    normal.write_text("subject,image,state\n" + "".join(f"{n},{folder}/Jones{n}.nii.gz,stress\n" for n in range(6)))
    build_normals([], out=tmp_path / "limits.json", source="patients", manifest=normal)
    images = [folder / "Jones0.nii.gz", folder / "Green.nii.gz"]
    alone = quantify(images, out=tmp_path / "q", manifest=folder / "manifest.csv", limits=tmp_path / "limits.json")
    expected = values(alone).loc[:, :, :, MEASURES[:6]]
    from_file = rerun(perfusion={"limits": {"reference": tmp_path / "limits.json"}})
    for each in (result, from_file):
        assert values(each)[expected.index].to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-3, nan_ok=True)
    assert any("reference come from a file" in note for note in from_file.record.notes)

    normals = Normals.load(tmp_path / "limits.json")
    phantoms = [s.model_copy(update={"kind": s.kind.model_copy(update={"simulated": True})}) for s in normals.scans]
    Normals(scans=phantoms).save(tmp_path / "phantoms.json")
    refused = rerun(perfusion={"limits": tmp_path / "phantoms.json"})
    assert set(refused.measurements["metric"]) == set(MEASURES[:3])
    assert any("from phantoms are never applied to patients" in note for note in refused.record.notes)


def test_a_normal_is_never_scored_against_itself(result):
    """Five normal rest scans are enough for another subject's, and one too few for their own."""
    rest = result.measurements.query("metric == 'srs'")
    assert set(rest["case"]) == {"Smith_rest"}
    assert "that match the scan, and there are 4" in result.verdict


def test_a_scan_without_a_ventricle_fails_whole_and_the_others_keep_a_mask(folder, result):
    (failure,) = result.failures.itertuples()
    assert (failure.case, failure.method, failure.stage) == ("Brown", "", "locate")
    assert "no left ventricle was found" in failure.cause
    assert "Brown" not in set(result.measurements["case"])
    assert not (result.directory / "images/Brown/myocardium.nii.gz").exists()
    mask = read_image(result.directory / "images/Smith_rest/myocardium.nii.gz")
    assert mask.same_grid(read_image(folder / "Smith_rest.dcm"))


def test_the_report_shows_groups_accuracy_and_undefined_widths_without_names(result):
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(result.pdf).pages).split())
    for expected in ("Defect case C", "Normal case C", "MBP", "Normalcy rate", "FWHM is undefined in 28 of 28"):
        assert expected in text
    assert not any(name in text + result.html.read_text() for name in ("Smith", "Jones", "Green", "Brown"))
    accuracy = (result.directory / "tables/diagnostic_accuracy_stress.csv").read_text()
    assert "100% (6/6)" in accuracy
    assert "50% (1/2)" in accuracy


def test_a_rerun_locates_only_what_an_override_changes(result, rerun):
    again = rerun(measures=[*MEASURES, "tpd"])
    assert set(again.record.timings) == {"measure"}
    pd.testing.assert_series_equal(values(again)[values(result).index], values(result))

    heart = Heart()
    ends = {"apex": heart.apex.tolist(), "base": heart.base.tolist()}
    line = [heart.turn.apply([x, -15, 0]).tolist() for x in (-5, -50)]
    changed = rerun(perfusion={"overrides": {"Green": ends | {"line": line}}})
    assert 10 < values(changed)["vendor", "Green", "line", "fwhm_mm"] < 20
    assert any("given by the user" in note for note in changed.record.notes)


def test_a_displaced_heart_fails_unless_it_is_registered(rerun, tmp_path):
    moved = Heart(defect="apex", seed=23, centre=(6, 0, -6)).image()
    write_nifti(tmp_path / "moved/Green.nii.gz", moved)
    method = {"type": "precomputed", "path": tmp_path / "moved"}
    failures = rerun(methods={"moved": method}).failures.set_index("case")
    assert "does not lie where the reference's does" in failures.loc["Green", "cause"]
    value = values(rerun(methods={"moved": method | {"registration": True}}))
    key = ("Green", "LV", "low_uptake_extent")
    assert value["moved", *key] == pytest.approx(value["reference", *key], abs=2)


def test_a_measure_of_likeness_brings_back_the_check_of_scale(rerun):
    failures = rerun(measures=["mbp", "psnr"]).failures.query("method == 'vendor'")
    assert failures["cause"].str.contains("another intensity scale").sum() == 14


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"conditions": {"half": {"fraction": 0.5}}}, "cut from projections"),
        ({"methods": {"mlem": {"type": "mlem"}}}, "mlem needs projections"),
        ({"methods": {"z": {"type": "zero_filled"}}}, "is for mri"),
        ({"perfusion": {"overrides": {"Greem": {}}}}, "Did you mean 'Green'"),
        ({"perfusion": {"limits": {"vendr": "x.json"}}}, "Did you mean 'vendor'"),
        ({"perfusion": {"limits": "absent.json"}}, "no such file"),
        ({"analysis": {"abnormal_from": {"mbp": 3}}}, "abnormal_from"),
        ({"modality": "mri"}, "a study of mri cannot measure mbp"),
    ],
)
def test_what_cannot_work_is_refused_before_any_computing(folder, changes, message):
    with pytest.raises(InputError, match=message):
        make_plan(load_protocol(study(folder, **changes)))


@pytest.mark.parametrize(
    ("cells", "message"),
    [("strss,normal,", "Did you mean 'stress'"), (",ischaemia,", "Write normal or defect"), (",defect,y", "marked")],
)
def test_a_manifests_doubtful_terms_are_refused(folder, tmp_path, cells, message):
    (tmp_path / "manifest.csv").write_text(f"subject,image,state,diagnosis,normal\na,{folder}/Green.nii.gz,{cells}")
    with pytest.raises(InputError, match=message):
        make_plan(load_protocol("spect_patients", data=tmp_path))


@pytest.mark.real_data
def test_the_bundled_protocol_measures_real_scans_without_limits(cli, data, tmp_path):
    done = cli("run", "spect_patients", "--data", data / "spect/patients", "--out", tmp_path)
    assert done.status == 0
    assert "No normal limits apply" in done.out
    table = pd.read_csv(tmp_path / "measurements.csv")
    assert set(table["metric"]) == set(MEASURES[:3])
    mbp = table.query("metric == 'mbp'")["value"]
    assert len(mbp) == 6 * 4
    assert set(pd.read_csv(tmp_path / "comparisons.csv")["verdict"]) == {"withheld"}
    assert np.all((mbp > 1.5) & (mbp < 5))
    low = table.query("metric == 'low_uptake_extent' and target == 'LV'")
    assert low.loc[low["value"].idxmax(), "case"] == "mps11"
